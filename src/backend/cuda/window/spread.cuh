#pragma once

// Convolution, morphology and the bilateral filter, over a window of any size. The first launch,
// `spread`, writes the work pixels and their border to scratch memory, so that later launches
// needn't deal with edges or layouts. In those, a thread owns one pixel, or for morphology as many
// as fill a word. `math::Weighing` says why a convolution's sums can't overflow.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/window/word_extremes.cuh"
#include "math/edge.hpp"
#include "math/rank.hpp"

namespace pixfuse::kernels {

/// A work pixel in scratch memory, padded to a power of two bytes.
template <class Spec>
struct alignas(Spec::spread_bytes) Spread {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  static constexpr int bytes = Spec::spread_bytes;

  typename Choose<bytes == 1, u8, typename Choose<bytes == 2, u16, u32>::Type>::Type
      part[ceil_div(bytes, 4)];

  /// The first pixel of picture `index` in scratch memory. All those pictures have the same size.
  static PIXFUSE_INLINE Spread* picture(const Arguments& args, int index) {
    return reinterpret_cast<Spread*>(args.scratch + index * args.filter.spread.picture_bytes);
  }

  [[nodiscard]] PIXFUSE_INLINE Pixel<Work> pixel() const {
    const Spread whole = *this;
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s)
      result.slot[s] = unpack<T>(whole.part[s * sizeof(T) / 4], s % (4 / sizeof(T)));
    return result;
  }

  PIXFUSE_INLINE void set(const Pixel<Work>& pixel) {
    Spread whole{};
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s) {
      const u32 bits = math::to_bits(pixel.slot[s]) & 0xffffffff >> (32 - 8 * sizeof(T));
      whole.part[s * sizeof(T) / 4] |= bits << 8 * (s * sizeof(T) % 4);
    }
    *this = whole;
  }
};

/// The first of the `pixels` pixels that this thread owns. Each warp of a block has its own row.
struct BlockPixel {
  PIXFUSE_INLINE explicit BlockPixel(const Arguments& args, int pixels = 1)
      : x((static_cast<int>(block_index(args) % args.tiles_across) * warp_lanes + lane_index()) *
          pixels),
        y(static_cast<int>(block_index(args) / args.tiles_across * (blockDim.x / warp_lanes)) +
          warp_index()),
        index(y * args.filter.spread.width + x) {}

  [[nodiscard]] PIXFUSE_INLINE bool is_in(i64 width, i64 height) const {
    return x < width && y < height;
  }

  int x;
  int y;
  /// The index of (x, y) in a spread picture. For a result, that is its window's top left corner.
  i64 index;
};

template <class Spec>
PIXFUSE_INLINE void spread(const Arguments& args) {
  const BlockPixel own(args);
  if (!own.is_in(args.filter.spread.width, args.filter.spread.height)) return;
  Spread<Spec>::picture(args, 0)[own.index].set(
      load_pixel<Spec>(args, math::border_index(own.x - args.radius_x, args.width, args.border),
                       math::border_index(own.y - args.radius_y, args.height, args.border)));
}

/// Reads the words that morphology compares: one pixel, or as many small pixels as fill a word.
template <class Spec>
struct SpreadExtremes {
  static constexpr int words = ceil_div(Spec::spread_bytes, 4);
  static constexpr int pixels = greater(4 / Spec::spread_bytes, 1);
  using Best = WordExtremes<Spec, words>;

  static PIXFUSE_INLINE Best at(const Spread<Spec>* first) {
    const auto* const address = reinterpret_cast<const u8*>(first);
    if constexpr (pixels == 1) {
      return Best::at(address);
    } else {
      const u32 skip = reinterpret_cast<u64>(address) % 4;
      const u32* const aligned = reinterpret_cast<const u32*>(address - skip);
      const u32 word = __funnelshift_r(aligned[0], aligned[1], 8 * skip);
      return Best(&word);
    }
  }
};

/// Makes picture `level` from the one before it. Picture n has the extreme of each run of 2^n
/// pixels along a row.
template <class Spec>
PIXFUSE_INLINE void spread_double(const Arguments& args) {
  using Extremes = SpreadExtremes<Spec>;
  const BlockPixel own(args, Extremes::pixels);
  const int level = args.filter.spread.level;
  if (!own.is_in(args.filter.spread.width, args.filter.spread.height)) return;
  const Spread<Spec>* const halves = Spread<Spec>::picture(args, level - 1) + own.index;
  auto best = Extremes::Best::at(reinterpret_cast<const u8*>(halves));
  // Runs that pass the row's end are written too, since a word that is read later may include them.
  if (own.x <= args.width + 2 * args.radius_x - (1 << level))
    best.take(Extremes::at(halves + (1 << (level - 1))));
  best.write(reinterpret_cast<u8*>(Spread<Spec>::picture(args, level) + own.index));
}

/// Makes the results of morphology. Two runs of one length, which may overlap, cover each row of
/// the shape.
template <class Spec>
PIXFUSE_INLINE void spread_morphology(const Arguments& args) {
  using Extremes = SpreadExtremes<Spec>;
  constexpr int pixels = Extremes::pixels;
  const BlockPixel own(args, pixels);
  if (!own.is_in(args.width, args.height)) return;
  const i64 pitch = args.filter.spread.width;
  const i64 centre = own.index + args.radius_y * pitch + args.radius_x;
  auto best = Extremes::at(Spread<Spec>::picture(args, 0) + centre);
  int level = args.filter.spread.level;
  for (int down = 0; down <= args.radius_y; ++down) {
    const int reach = __ldg(args.tables[0] + down);
    while (1 << level > 2 * reach + 1) --level;
    const Spread<Spec>* const runs = Spread<Spec>::picture(args, level) + centre;
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i)
      best.take(Extremes::at(runs + ((i < 2 ? down : -down) * pitch +
                                     (i % 2 == 0 ? -reach : reach + 1 - (1 << level)))));
  }
  Spread<Spec> results[pixels];
  u32 words[Extremes::words];
  best.get(words);
  memcpy(results, words, sizeof words);
  PIXFUSE_UNROLL
  for (int p = 0; p < pixels; ++p) {
    if (own.x + p < args.width) store_pixel<Spec>(args, results[p].pixel(), own.x + p, own.y);
  }
}

template <class Spec>
PIXFUSE_INLINE void spread_convolve(const Arguments& args) {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  using How = math::Weighing<T, Spec::is_narrow != 0>;
  const BlockPixel own(args);
  if (!own.is_in(args.width, args.height)) return;
  typename How::Sum sums[Work::slots] = {};
  const int* weights = args.tables[0];
  for (int y = 0; y <= 2 * args.radius_y; ++y) {
    const Spread<Spec>* const row =
        Spread<Spec>::picture(args, 0) + own.index + y * args.filter.spread.width;
    PIXFUSE_UNROLL_BY(4)
    for (int x = 0; x <= 2 * args.radius_x; ++x) {
      const auto weight = math::from_bits<T>(__ldg(weights++));
      const Pixel<Work> pixel = row[x].pixel();
      PIXFUSE_UNROLL
      for (int s = 0; s < Work::slots; ++s)
        sums[s] = How::add(sums[s], weight, How::term(pixel.slot[s]), 0);
    }
  }
  PIXFUSE_UNROLL
  for (int s = 0; s < Work::slots; ++s) sums[s] = How::within_an_int(sums[s], args.scaling);
  Pixel<typename Spec::Result> result;
  How::template samples<typename Spec::Result::Sample>(sums, Work::slots, -1, args.scaling,
                                                       result.slot);
  store_pixel<Spec>(args, result, own.x, own.y);
}

template <class Spec>
PIXFUSE_INLINE void spread_bilateral(const Arguments& args) {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  const BlockPixel own(args);
  if (!own.is_in(args.width, args.height)) return;
  const i64 pitch = args.filter.spread.width;
  const Spread<Spec>* const middle =
      Spread<Spec>::picture(args, 0) + own.index + args.radius_y * pitch + args.radius_x;
  const auto read = [&](i64 offset, float* levels) {
    const Pixel<Work> pixel = middle[offset].pixel();
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s) {
      if constexpr (math::Traits<T>::is_float) {
        levels[s] = pixel.slot[s];
      } else {
        levels[s] = math::widen(pixel.slot[s]);
      }
    }
  };
  float centre[Work::slots];
  read(0, centre);
  math::BilateralSums<Spec::colors, (Spec::colors < Work::slots), (Spec::weight_slot >= 0)> sums{};
  PIXFUSE_UNROLL_BY(4)
  for (int i = 0; i < args.filter.spread.count; ++i) {
    const int* const tap = args.tables[0] + 3 * i;
    float levels[Work::slots];
    read(__ldg(tap + 1) * pitch + __ldg(tap), levels);
    sums.add(centre, levels, args.filter.spread.color_rate, math::from_bits<f32>(__ldg(tap + 2)),
             1.0F / math::Traits<T>::full);
  }
  Pixel<Work> result;
  PIXFUSE_UNROLL
  for (int s = 0; s < Work::slots; ++s)
    result.slot[s] = math::sample_of_level<T>(sums.mean(centre, s));
  store_pixel<Spec>(args, result, own.x, own.y);
}

}  // namespace pixfuse::kernels
