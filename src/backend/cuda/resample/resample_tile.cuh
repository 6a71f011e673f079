#pragma once

// Weighted averages down and then across, for any sample type, with at most `Spec::down_taps` and
// `Spec::across_taps` taps. A block loads the tile that its results need, and a warp takes one row
// of results at a time. Each lane sums groups of four samples down, and leaves the terms in the
// warp's own shared memory. Then it sums across for one pixel in each of `Spec::strips` strips of
// 32 columns, whose weights stay in its registers.

#include "backend/cuda/kernels/pixel_store.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

/// One result's weights along an axis. Those past its last are 0.
template <int Taps>
struct TapWeights {
  PIXFUSE_INLINE void read(const Arguments& args, int axis, int result) {
    const AxisLine line(args, axis, result);
    const int last = args.filter.resample.taps[axis] - 1;
    first = line.first;
    anchor = line.anchor();
    PIXFUSE_UNROLL
    for (int k = 0; k < Taps; ++k) values[k] = k + 1 < Taps || k == last ? line.weight(k) : 0;
  }

  int first;
  int anchor;
  int values[Taps];
};

template <class Spec>
class TileResampler {
  using Sums = Resampler<Spec>;
  using How = typename Sums::How;
  using T = typename Sums::T;
  using Term = typename How::Term;
  using Sum = typename How::Sum;
  using Terms = typename Sums::Terms;
  using Group = Run<Format<T, 1>, 4>;
  static constexpr int slots = Sums::slots;
  static constexpr int warps = Spec::threads / warp_lanes;
  static constexpr int pitch = Tile<Spec>::pitch;
  static constexpr int terms_bytes = 4 * slots * Spec::span;

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const int left =
        static_cast<int>(block_index(args) % args.tiles_across) * args.filter.resample.span;
    const int top =
        static_cast<int>(block_index(args) / args.tiles_across) * args.filter.resample.rows;
    const int right = lesser(left + args.filter.resample.span, args.result_width);
    const int bottom = lesser(top + args.filter.resample.rows, args.result_height);
    const int first_column = AxisLine(args, 1, left).first;
    const int origin = first_column & -Spec::granule;
    const int columns = AxisLine(args, 1, right - 1).first + Spec::across_taps - origin;
    const int first_row = AxisLine(args, 0, top).first;
    const Tile<Spec> tile(args, origin, first_row, columns,
                          AxisLine(args, 0, bottom - 1).first + Spec::down_taps - first_row);
    TapWeights<Spec::across_taps> across[Spec::strips];
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::strips; ++i)
      across[i].read(args, 1, lesser(left + i * warp_lanes + lane_index(), right - 1));
    tile.load();

    u8* const terms = shared_memory() + Tile<Spec>::bytes + warp_index() * terms_bytes;
    const PixelStore<Spec> store(args, shared_memory() + Tile<Spec>::bytes + warps * terms_bytes,
                                 left, right);
    const int first_sample = ((first_column - origin) * slots & -4) + 4 * lane_index();
    const Columns all{across, terms, origin, first_sample, columns * slots};
    int y = top + uniform_warp_index();
    if constexpr (may_hurry) {
      PIXFUSE_NO_UNROLL
      while (y < bottom && make_row<true>(args, all, store, first_row, y)) y += warps;
    }
    PIXFUSE_NO_UNROLL
    for (; y < bottom; y += warps) make_row<false>(args, all, store, first_row, y);
  }

 private:
  static constexpr math::Scaling scaling() {
    return {Spec::down_bits, Spec::fraction_bits, Spec::last_bits, 0, 0};
  }

  // Integers that alpha doesn't weight are summed without the low bits of their terms, which are 0.
  static constexpr bool is_unscaled = !How::is_float && Spec::weight_slot < 0;
  static constexpr bool rounds_columns = Spec::fraction_bits < math::term_bits<T>;

  // Floats that alpha doesn't weight take a shorter, hasty formula, which is right if its result is
  // finite. From the first row where it isn't, a warp takes the full formula.
  static constexpr bool may_hurry = How::is_float && Spec::weight_slot < 0;

  // What a lane needs for each of its rows.
  struct Columns {
    const TapWeights<Spec::across_taps>* across;  // One for each strip.
    u8* terms;
    int origin;        // The source column at which the tile starts.
    int first_sample;  // The first that the lane sums down.
    int end_sample;
  };

  // Returns false, having stored nothing, if a hasty result isn't finite.
  template <bool IsHasty>
  static PIXFUSE_INLINE bool make_row(const Arguments& args, const Columns& columns,
                                      const PixelStore<Spec>& store, int first_row, int y) {
    TapWeights<Spec::down_taps> down;
    down.read(args, 0, y);
    const u8* const row = Tile<Spec>::at(0, down.first - first_row);
    PIXFUSE_NO_UNROLL
    for (int i = columns.first_sample; i < columns.end_sample; i += 4 * warp_lanes)
      sum_down<IsHasty>(down, row + i * sizeof(T), columns.terms + 4 * i);
    __syncwarp();
    order_memory_accesses();
    const auto* const terms = reinterpret_cast<const Terms*>(columns.terms);
    Pixel<typename Spec::Result> pixels[Spec::strips];
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::strips; ++i)
      pixels[i] = sum_across<IsHasty>(columns.across[i],
                                      terms + (columns.across[i].first - columns.origin));
    bool is_right = true;
    if constexpr (IsHasty) is_right = are_all_finite(pixels);
    if (is_right) {
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::strips; ++i) store(pixels[i], y, i);
    }
    __syncwarp();
    return is_right;
  }

  template <int Taps, class At>
  static PIXFUSE_INLINE float hasty_sum(const TapWeights<Taps>& weights, const At& at) {
    const float anchor = at(weights.anchor);
    float sum = math::from_bits<f32>(weights.values[0]) * (at(0) - anchor);
    PIXFUSE_UNROLL
    for (int k = 1; k < Taps; ++k)
      sum += math::from_bits<f32>(weights.values[k]) * (at(k) - anchor);
    return anchor + sum;
  }

  // Whether the results of all the warp's lanes are finite.
  static PIXFUSE_INLINE bool are_all_finite(const Pixel<typename Spec::Result>* pixels) {
    bool is_finite = true;
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::strips * slots; ++i)
      is_finite = is_finite && math::is_finite(pixels[i / slots].slot[i % slots]);
    return __all_sync(all_lanes, is_finite ? 1 : 0) != 0;
  }

  static PIXFUSE_INLINE Group group_at(const u8* samples) {
    Group group;
    read_words<Group::plane_bytes>(samples, group.word[0]);
    return group;
  }

  // Where alpha weights colour, a group holds whole pixels.
  static PIXFUSE_INLINE void terms_of(const Group& group, Term* terms) {
    math::Wide<T> samples[4];
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) terms[i] = samples[i] = group.pixel(i).slot[0];
    if constexpr (Spec::weight_slot >= 0) {
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; i += slots)
        How::terms(samples + i, slots, Spec::weight_slot, terms + i);
    }
  }

  template <bool IsHasty>
  static PIXFUSE_INLINE void sum_down(const TapWeights<Spec::down_taps>& weights, const u8* samples,
                                      u8* out) {
    constexpr int shift = Spec::down_bits - Spec::fraction_bits;
    constexpr auto half =
        static_cast<Sum>(is_unscaled && rounds_columns ? i64{1} << shift >> 1 : 0);
    Sum sums[4] = {half, half, half, half};
    if constexpr (IsHasty) {
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i)
        sums[i] = hasty_sum(weights,
                            [&](int k) { return group_at(samples + k * pitch).pixel(i).slot[0]; });
    } else {
      Term anchors[4] = {};
      if constexpr (Spec::has_anchors)
        terms_of(group_at(samples + weights.anchor * pitch), anchors);
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::down_taps; ++k) {
        Term terms[4];
        terms_of(group_at(samples + k * pitch), terms);
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i)
          sums[i] = How::add(sums[i], math::from_bits<T>(weights.values[k]), terms[i],
                             How::anchor(anchors[i]));
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] = How::total(sums[i], How::anchor(anchors[i]));
    }
    Term terms[4];
    u32 words[4];
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (is_unscaled) {
        terms[i] = static_cast<int>(sums[i] >> shift);
      } else if constexpr (How::is_float) {
        terms[i] = sums[i];
      } else if (i % slots == 0) {
        How::column_terms(sums + i, slots, Spec::weight_slot, scaling(), terms + i);
      }
      words[i] = math::to_bits(terms[i]);
    }
    write_words<16>(words, out);
  }

  template <bool IsHasty>
  static PIXFUSE_INLINE Pixel<typename Spec::Result> sum_across(
      const TapWeights<Spec::across_taps>& weights, const Terms* terms) {
    constexpr int shift = Spec::fraction_bits + Spec::last_bits;
    Terms anchors = {};
    if constexpr (Spec::has_anchors) anchors = Sums::anchors_of(terms[weights.anchor]);
    Sum sums[slots];
    PIXFUSE_UNROLL
    for (Sum& sum : sums) sum = static_cast<Sum>(is_unscaled ? i64{1} << shift >> 1 : 0);
    PIXFUSE_UNROLL
    for (int k = 0; k < Spec::across_taps; ++k)
      Sums::add(sums, weights.values[k], terms[k], anchors);
    Pixel<typename Spec::Result> pixel;
    if constexpr (is_unscaled) {
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s)
        pixel.slot[s] = math::saturate<T>(static_cast<int>(sums[s] >> shift));
    } else if constexpr (IsHasty) {
      // Adding 0 makes -0 into 0.
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s)
        pixel.slot[s] = hasty_sum(weights, [&](int k) { return Terms(terms[k]).slot[s]; }) + 0.0F;
    } else {
      Sums::add_anchors(sums, anchors);
      How::template samples<T>(sums, slots, Spec::weight_slot, scaling(), pixel.slot);
    }
    return pixel;
  }
};

template <class Spec>
PIXFUSE_INLINE void resample_tile(const Arguments& args) {
  TileResampler<Spec>::run(args);
}

}  // namespace pixfuse::kernels
