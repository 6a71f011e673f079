#pragma once

// Exact sums of floats, and of their squares. They are kept in integers, because most GPUs are slow
// at doubles.

#include "backend/cuda/measure/gather.cuh"

namespace pixfuse::kernels {

/// Exact sums of the finite floats whose exponents lie in a range of `span` values; other floats
/// are skipped. Each float becomes an integer of 47 bits, which is squared in two halves, so up to
/// 2^14 floats can be added without overflow.
struct FloatWindow {
  static constexpr int span = 24;

  int lowest;  ///< The lowest and the highest exponents that are added.
  int highest;
  i64 sum = 0;
  i64 squares[3] = {};  ///< Parts of the sum of squares, in units of 2^0, 2^25 and 2^48.

  PIXFUSE_INLINE explicit FloatWindow(int top)
      : lowest(top > span ? top - span + 1 : 1), highest(top) {}

  template <bool Squares>
  PIXFUSE_INLINE void add(int bits) {
    const int field = (bits >> 23) & 0xff;
    const auto shift = static_cast<u32>((field != 0 ? field : 1) - lowest);
    const u32 significand = (bits & 0x7fffff) | (field != 0 ? 0x800000 : 0);
    const bool counts = shift <= static_cast<u32>(highest - lowest);
    const auto size = static_cast<i64>(u64{counts ? significand : 0} << (shift & 31));
    sum += bits < 0 ? -size : size;
    if constexpr (Squares) {
      const u64 low = static_cast<u32>(size) & 0xffffff;
      const u64 high = static_cast<u32>(size >> 24);
      squares[0] += static_cast<i64>(low * low);
      squares[1] += static_cast<i64>(low * high);
      squares[2] += static_cast<i64>(high * high);
    }
  }

  [[nodiscard]] PIXFUSE_INLINE i64 sum_share(int index) const {
    return math::cell_share(sum, lowest - 1, index);
  }

  [[nodiscard]] PIXFUSE_INLINE i64 squares_share(int index) const {
    const int position = 2 * (lowest - 1);
    return math::cell_share(squares[0], position, index) +
           math::cell_share(squares[1], position + 25, index) +
           math::cell_share(squares[2], position + 48, index);
  }
};

/// One channel's exact totals of floats over a warp. Lane `i` holds cell `i` of the sum, and cell
/// `i` of the sum of squares. In the two lanes past the sum's last cell, `sum` holds the flags
/// `Cells::rising` and `Cells::falling`.
template <bool Squares>
struct WarpMoments {
  using At = math::Cells<f32>;

  i64 sum = 0;
  i64 squares = 0;

  /// Adds every lane's floats, in rounds. Each round takes the largest floats that are left, as far
  /// down as a `FloatWindow` reaches. A usual tile needs one round.
  template <int Count>
  PIXFUSE_INLINE void add(const int (&bits)[Count]) {
    PIXFUSE_NO_UNROLL
    for (int ceiling = math::infinite_exponent; ceiling > 0;) {
      int top = 0;
      PIXFUSE_UNROLL
      for (int i = 0; i < Count; ++i) {
        const int exponent = math::exponent_of(bits[i]);
        top = greater(top, exponent <= ceiling ? exponent : 0);
      }
      top = static_cast<int>(Highest::over_warp(top));
      if (top == 0) return;
      if (top == math::infinite_exponent) return note_not_finite(bits);
      FloatWindow window(top);
      PIXFUSE_UNROLL
      for (int i = 0; i < Count; ++i) window.add<Squares>(bits[i]);
      window.sum = Add::over_warp(window.sum);
      sum += window.sum_share(lane_index());
      if constexpr (Squares) {
        PIXFUSE_UNROLL
        for (i64& part : window.squares) part = Add::over_warp(part);
        squares += window.squares_share(lane_index());
      }
      ceiling = window.lowest - 1;
    }
  }

  template <int Count>
  PIXFUSE_INLINE void note_not_finite(const int (&bits)[Count]) {
    PIXFUSE_UNROLL
    for (int side = 0; side < 2; ++side) {
      bool found = false;
      PIXFUSE_UNROLL
      for (int i = 0; i < Count; ++i) {
        const float value = math::from_bits<f32>(bits[i]);
        found = found || math::rises(side == 0 ? value : -value);
      }
      if (Highest::over_warp(found ? 1 : 0) != 0 && lane_index() == At::sum_count + side) sum = 1;
    }
  }

  PIXFUSE_INLINE void write(i64* cells) const {
    const int lane = lane_index();
    if (lane < At::sum_count + 2)
      cells[lane < At::sum_count ? At::sum + lane : At::rising + lane - At::sum_count] = sum;
    if (lane < At::squares_count) cells[At::squares + lane] = squares;
  }
};

}  // namespace pixfuse::kernels
