#pragma once

// The rectangle of the source that a tile of a warp reads, in shared memory.

#include "backend/cuda/kernels/launch_order.cuh"
#include "backend/cuda/warp/interpolator.cuh"

namespace pixfuse::kernels {

/// The first and last columns and rows in which a tile's places lie.
struct Bounds {
  int left;
  int top;
  int right;
  int bottom;
};

/// Holds work pixels as `Interpolator`'s taps, with the border filled in. Shared memory has room
/// for `box_rows` rows of `box_pitch` bytes. A thread loads a run of `Spec::length` pixels from
/// each of its rows.
template <class Spec>
class SourceBox {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using How = Interpolator<Spec>;
  using Load = RunLoad<Source, Spec::length>;
  using WorkRun = Run<Work, Spec::length>;
  static constexpr int taps = Spec::taps;
  static constexpr int tap_bytes = How::has_word_taps ? 4 : Work::element_bytes;
  static constexpr int run_bytes = Spec::length * tap_bytes;
  static constexpr int reach = taps == 4 ? 1 : 0;

 public:
  PIXFUSE_INLINE SourceBox(const Arguments& args, const Bounds bounds, u8* memory)
      : args_(args),
        memory_(memory),
        left_((bounds.left - reach) & -Spec::length),
        top_(bounds.top - reach),
        runs_(static_cast<int>(static_cast<u32>(bounds.right + 1 + reach - left_) / Spec::length) +
              1),
        rows_(bounds.bottom + 2 + reach - top_) {}

  [[nodiscard]] PIXFUSE_INLINE int left() const { return left_; }
  [[nodiscard]] PIXFUSE_INLINE int top() const { return top_; }

  [[nodiscard]] PIXFUSE_INLINE bool fits() const {
    return runs_ <= lesser<int>(static_cast<u32>(args_.filter.warp.box_pitch) / run_bytes,
                                Spec::threads) &&
           rows_ <= args_.filter.warp.box_rows;
  }

  /// Whether every pixel of the tile is `Interpolator::blank`.
  [[nodiscard]] PIXFUSE_INLINE bool is_blank() const {
    return How::has_blank_border(args_) && (left_ >= args_.width || top_ >= args_.height ||
                                            left_ + runs_ * Spec::length <= 0 || top_ + rows_ <= 0);
  }

  /// The whole block must call this, and it ends with a barrier.
  PIXFUSE_INLINE void load() const {
    // Smaller pixels take longer to interpolate than to load.
    if constexpr (Work::element_bytes >= 4)
      stagger_first_blocks(args_, Spec::span * args_.filter.warp.rows * Work::element_bytes);
    // Each dividend's half keeps its quotient well clear of whole numbers.
    const float inverse = approximate_reciprocal(static_cast<float>(runs_));
    const auto first = static_cast<int>((static_cast<float>(thread_index()) + 0.5F) * inverse);
    const auto step = static_cast<int>((Spec::threads + 0.5F) * inverse);
    const int run = thread_index() - first * runs_;
    const int x = left_ + run * Spec::length;
    if (first < step) {
      u8* const column = memory_ + run * run_bytes;
      if (Load::can_start(x, args_.width) && top_ >= 0 && top_ + rows_ <= args_.height) {
        load_inside(x, first, step, column);
      } else {
        load_bordered(x, first, step, column);
      }
    }
    __syncthreads();
  }

  /// `spot` counts from the box's corner.
  [[nodiscard]] PIXFUSE_INLINE typename How::Tap pixel(const Spot spot) const {
    const u32 pitch = args_.filter.warp.box_pitch;
    const u8* const first =
        memory_ + (opaque(spot.top<taps>()) * pitch + opaque(spot.left<taps>()) * tap_bytes);
    typename How::Taps all;
    PIXFUSE_UNROLL
    for (int i = 0; i < taps * taps; ++i)
      all[i / taps][i % taps] = tap_at(first + i / taps * pitch + i % taps * tap_bytes);
    return How::pixel(all, spot);
  }

 private:
  static PIXFUSE_INLINE typename How::Tap tap_at(const u8* address) {
    if constexpr (How::has_word_taps) {
      return *reinterpret_cast<const u32*>(address);
    } else if constexpr (tap_bytes >= 4 && widest_access(tap_bytes) == tap_bytes) {
      Run<Work, 1> whole;
      read_words<tap_bytes>(address, whole.word[0]);
      return whole.pixel(0);
    } else {
      return pixel_in<Work>(address);
    }
  }

  PIXFUSE_INLINE void put(const WorkRun& run, u8* column, int row) const {
    u32 words[run_bytes / 4];
    PIXFUSE_UNROLL
    for (int w = 0; w < run_bytes / 4; ++w)
      words[w] = How::has_word_taps ? run.bytes(w) : run.word[0][w];
    write_words<run_bytes>(words, column + row * args_.filter.warp.box_pitch);
  }

  PIXFUSE_INLINE void load_inside(int x, int first, int step, u8* column) const {
    constexpr int batch = greater(lesser(Spec::load_registers / Load::registers, 6), 1);
    // A batch repeats its first row to fill up, since the compiler would move loads into branches.
    const auto row = [&](int i) { return first + i * step < rows_ ? first + i * step : first; };
    PIXFUSE_NO_UNROLL
    for (; first < rows_; first += batch * step) {
      Load loads[batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) loads[i].start(args_, x, top_ + row(i));
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i)
        put(transform<typename Spec::Load, Work>(args_, loads[i].finish()), column, row(i));
    }
  }

  PIXFUSE_INLINE void load_bordered(int x, int first, int step, u8* column) const {
    int columns[Spec::length];
    PIXFUSE_UNROLL
    for (int p = 0; p < Spec::length; ++p)
      columns[p] = math::border_index(x + p, args_.width, args_.border);
    PIXFUSE_NO_UNROLL
    for (int row = first; row < rows_; row += step) {
      const int y = math::border_index(top_ + row, args_.height, args_.border);
      put(WorkRun::of(
              [&](int p) { return load_pixel<Spec>(args_, columns[p], y, How::fill(args_)); }),
          column, row);
    }
  }

  const Arguments& args_;
  u8* memory_;
  int left_;
  int top_;
  int runs_;
  int rows_;
};

}  // namespace pixfuse::kernels
