#pragma once

#include "cuda/kernels/load.cuh"

namespace pixfuse::kernels {

/// A block's `Spec::span` by `Spec::rows` pixels in shared memory, as work pixels, with
/// `Spec::radius` more on every side. Loading deals with the source's layout, its alignment, the
/// load program and the borders, so that a filter sees none of them.
///
/// A row has `Spec::pad` pixels on each side of the span, a multiple of `Spec::granule`, the fewest
/// pixels that fill whole vectors. Those further out than the radius are left undefined.
template <class Spec>
class Tile {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using T = typename Work::Sample;

 public:
  static constexpr int pixel_bytes = Work::element_bytes;
  static constexpr int pitch = (Spec::span + 2 * Spec::pad) * pixel_bytes;
  static constexpr int loaded_rows = Spec::rows + 2 * Spec::radius;
  static constexpr int bytes = loaded_rows * pitch + ceil_div(loaded_rows, 4) * 16;

  PIXFUSE_INLINE explicit Tile(const Arguments& args)
      : left(static_cast<int>(blockIdx.x % args.tiles_across) * Spec::span),
        top(static_cast<int>(blockIdx.x / args.tiles_across) * Spec::rows),
        width(lesser(Spec::span, args.width - left)),
        height(lesser(Spec::rows, args.height - top)),
        args_(args) {}

  /// `x` and `y` count from the first pixel that the block stores.
  static PIXFUSE_INLINE u8* at(int x, int y) {
    return shared_memory() + (y + Spec::radius) * pitch + (x + Spec::pad) * pixel_bytes;
  }

  /// The whole block calls this. It ends with a barrier.
  PIXFUSE_INLINE void load() const {
    static_assert(loaded_rows <= Spec::threads);
    if (thread_index() < loaded_rows) {
      source_rows()[thread_index()] =
          math::border_index(top - Spec::radius + thread_index(), args_.height, args_.border);
    }
    __syncthreads();
    // The columns that can be read as vectors.
    constexpr int margin = UnitLoad::margin == 0 ? 0 : ceil_div(16, Source::element_bytes);
    constexpr int begin = ceil_div(margin, Spec::granule) * Spec::granule;
    const int end = Source::dense ? (args_.width - margin) / Spec::granule * Spec::granule : 0;
    if constexpr (Source::dense) load_units(begin, end);
    load_single_pixels(begin, end);
    finish_copies();
    __syncthreads();
  }

  int left;
  int top;
  int width;
  int height;

 private:
  // A unit is what a thread loads from a row: any 16 bytes if they need no change, else a granule.
  static constexpr bool copies = Spec::Load::is_identity && !Source::planar;
  static constexpr int unit_bytes = copies ? 16 : Spec::granule * pixel_bytes;
  using Bytes = Surface<Format<u8, 1>, true, Source::alignment, Source::layered>;
  using UnitLoad = typename Choose<copies, RunLoad<Bytes, 16>, RunLoad<Source, Spec::granule>>::Type;
  static constexpr int first_unit = (Spec::pad - Spec::radius) * pixel_bytes / unit_bytes;
  static constexpr int units =
      ceil_div((Spec::pad + Spec::span + Spec::radius) * pixel_bytes, unit_bytes) - first_unit;
  static constexpr int rows_at_once = Spec::threads / units;
  static constexpr int rounds = ceil_div(loaded_rows, rows_at_once);

  static PIXFUSE_INLINE int* source_rows() {
    return reinterpret_cast<int*>(shared_memory() + loaded_rows * pitch);
  }

  PIXFUSE_INLINE void load_units(int begin, int end) const {
    const int first_row = thread_index() / units;
    const int unit = first_unit + thread_index() % units;
    const i64 byte = i64{left - Spec::pad} * pixel_bytes + unit * unit_bytes;
    if (first_row >= rows_at_once || byte < begin * pixel_bytes || byte >= i64{end} * pixel_bytes) return;
    const i64 x = copies ? byte : left - Spec::pad + unit * Spec::granule;
    const int rows = height + 2 * Spec::radius;
    constexpr bool is_async = has_async_copy && copies && Source::alignment == 16;
    constexpr int most_in_flight = is_async ? rounds : greater(48 / UnitLoad::registers, 1);
    constexpr int batch = ceil_div(rounds, ceil_div(rounds, most_in_flight));

    PIXFUSE_NO_UNROLL
    for (int round = 0; round < rounds; round += batch) {
      UnitLoad loads[batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int row = first_row + (round + i) * rows_at_once;
        const int y = row < rows ? source_rows()[row] : math::outside;
        if (y == math::outside) continue;
        if constexpr (is_async) {
          start_copy(Bytes::address(args_.source, 0, x, y), shared_memory() + row * pitch + unit * unit_bytes);
        } else {
          loads[i].start(args_, x, y);
        }
      }
      if constexpr (!is_async) {
        PIXFUSE_UNROLL
        for (int i = 0; i < batch; ++i) {
          const int row = first_row + (round + i) * rows_at_once;
          if (row < rows) put_unit(loads[i], shared_memory() + row * pitch + unit * unit_bytes);
        }
      }
    }
    if (args_.border == math::Edge::constant) fill_constant_rows(unit, first_row, rows);
  }

  PIXFUSE_INLINE void put_unit(UnitLoad& load, u8* to) const {
    if constexpr (copies) {
      write_words<unit_bytes>(load.finish().word[0], to);
    } else {
      write_words<unit_bytes>(transform<typename Spec::Load, Work>(args_, load.finish()).word[0], to);
    }
  }

  PIXFUSE_INLINE void fill_constant_rows(int unit, int first_row, int rows) const {
    using Samples = Format<T, 1>;
    const auto constant = Run<Samples, unit_bytes / Samples::sample_bytes>::of(
        [&](int /*p*/) { return flat_pixel<Samples>(args_.border_value); });
    PIXFUSE_NO_UNROLL
    for (int row = first_row; row < rows; row += rows_at_once) {
      if (source_rows()[row] != math::outside) continue;
      write_words<unit_bytes>(constant.word[0], shared_memory() + row * pitch + unit * unit_bytes);
    }
  }

  // The needed columns before `begin` and from `end` on: the borders and a few beside them.
  PIXFUSE_INLINE void load_single_pixels(int begin, int end) const {
    const int first = left - Spec::radius;
    const int last = left + width + Spec::radius;
    const int before = lesser(greater(begin, first), last) - first;
    const int after = greater(last - greater(end, first + before), 0);
    const int columns = before + after;
    const int count = columns * (height + 2 * Spec::radius);
    PIXFUSE_NO_UNROLL
    for (int i = thread_index(); i < count; i += Spec::threads) {
      const int row = i / columns;
      const int column = i % columns;
      const int x = column < before ? first + column : last - columns + column;
      const Pixel<Work> pixel =
          load_pixel<Spec>(args_, math::border_index(x, args_.width, args_.border), source_rows()[row]);
      T* const samples = reinterpret_cast<T*>(at(x - left, row - Spec::radius));
      PIXFUSE_UNROLL
      for (int s = 0; s < Work::slots; ++s) samples[s] = static_cast<T>(pixel.slot[s]);
    }
  }

  const Arguments& args_;
};

}  // namespace pixfuse::kernels
