#pragma once

// Loads a block's part of the source, with its halo, into shared memory.

#include "backend/cuda/kernels/launch_order.cuh"
#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/opacity.cuh"

namespace pixfuse::kernels {

/// A block's `Spec::span` by `Spec::rows` work pixels in shared memory, with a halo of
/// `Spec::radius_x` columns and `Spec::radius_y` rows on each side. Loading deals with the source's
/// layout, its alignment, the load program and the borders, so that a filter sees none of them.
///
/// A row has room for `Spec::pad` pixels on each side of the span. That is a multiple of
/// `Spec::granule`, the fewest pixels that fill whole vectors. Pixels of the pad that lie beyond
/// the halo are left undefined.
template <class Spec>
class Tile {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using T = typename Work::Sample;

 public:
  static constexpr int pixel_bytes = Work::element_bytes;
  static constexpr int pitch = (Spec::span + 2 * Spec::pad) * pixel_bytes;
  static constexpr int loaded_rows = Spec::rows + 2 * Spec::radius_y;
  static constexpr int bytes = loaded_rows * pitch + ceil_div(loaded_rows, 4) * 16;

  /// The tile of this block, where tiles cover the picture in rows of `args.tiles_across`.
  PIXFUSE_INLINE explicit Tile(const Arguments& args)
      : left(static_cast<int>(block_index(args) % args.tiles_across) * Spec::span),
        top(static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows),
        width(lesser(Spec::span, args.width - left)),
        height(lesser(Spec::rows, args.height - top)),
        args_(args) {}

  /// A tile that the kernel places itself, of any size that fits. `x` is a multiple of the granule.
  PIXFUSE_INLINE Tile(const Arguments& args, int x, int y, int columns, int rows)
      : left(x), top(y), width(columns), height(rows), args_(args), is_placed_(true) {}

  /// The address of a pixel of the tile. `x` and `y` are negative in the left and upper halos.
  static PIXFUSE_INLINE u8* at(int x, int y) {
    return shared_memory() + (y + Spec::radius_y) * pitch + (x + Spec::pad) * pixel_bytes;
  }

  /// Fills the tile. The whole block must call this, and it ends with a barrier. Pixels near and
  /// past the picture's sides are read singly, `Batch` at a time for each thread. `is_first` says
  /// whether to stagger the load, as a block's first tile may.
  template <int Batch = Source::alignment == 16 ? 2 : 4>
  PIXFUSE_INLINE void load(bool is_first = true) const {
    if (is_first) stagger_first_blocks(args_, loaded_rows * pitch);
    // Columns from `begin` to `end` can be read as vectors. A thread loads one unit of them from
    // each of its rows.
    constexpr int margin = UnitLoad::margin == 0 ? 0 : ceil_div(16, Source::element_bytes);
    constexpr int begin = ceil_div(margin, Spec::granule) * Spec::granule;
    const int end = Source::dense ? (args_.width - margin) / Spec::granule * Spec::granule : 0;
    const int first_row = thread_index() / units;
    const int unit = first_unit + thread_index() % units;
    const i64 byte = i64{left - Spec::pad} * pixel_bytes + unit * unit_bytes;
    const bool has_unit =
        Source::dense && first_row < rows_at_once && byte >= begin * pixel_bytes &&
        byte < i64{is_placed_ ? lesser(end, left + ceil_div(width, Spec::granule) * Spec::granule)
                              : end} *
                   pixel_bytes;
    const i64 x = copies ? byte : left - Spec::pad + unit * Spec::granule;
    u8* const column = shared_memory() + unit * unit_bytes;

    const bool is_inner =
        top >= Spec::radius_y && top + Spec::rows + Spec::radius_y <= args_.height;
    if (is_async && is_inner && has_unit) copy_inner_rows(x, first_row, column);
    PIXFUSE_NO_UNROLL
    for (int row = thread_index(); row < loaded_rows; row += Spec::threads) {
      source_rows()[row] =
          math::border_index(top - Spec::radius_y + row, args_.height, args_.border);
    }
    __syncthreads();
    if (!(is_async && is_inner) && has_unit) load_rows(x, first_row, column);
    load_single_pixels<Batch>(begin, end);
    finish_copies();
    __syncthreads();
    if constexpr (Spec::watched_slot >= 0) watch_alpha<Spec>(args_, common_bits());
  }

  int left;
  int top;
  int width;
  int height;

 private:
  // A unit is what a thread loads from one row: 16 bytes if the pixels are copied unchanged, and
  // otherwise a granule of pixels.
  static constexpr bool copies = Spec::Load::is_identity && !Source::planar && !Source::mirrored;
  static constexpr int unit_bytes = copies ? 16 : Spec::granule * pixel_bytes;
  using Bytes = Surface<Format<u8, 1>, true, Source::alignment, Source::layered>;
  using UnitLoad =
      typename Choose<copies, RunLoad<Bytes, 16>, RunLoad<Source, Spec::granule>>::Type;
  static constexpr bool is_async = has_async_copy && copies && Source::alignment == 16;
  static constexpr int first_unit = (Spec::pad - Spec::radius_x) * pixel_bytes / unit_bytes;
  static constexpr int units =
      ceil_div((Spec::pad + Spec::span + Spec::radius_x) * pixel_bytes, unit_bytes) - first_unit;
  static constexpr int rows_at_once = Spec::threads / units;
  static constexpr int rounds = ceil_div(loaded_rows, rows_at_once);
  static constexpr int unrolled_rounds = rounds <= 16 ? rounds : 4;

  // The bits that are set in all words of the thread's share of the tile's 8-bit pixels. Only
  // alpha's are meaningful.
  [[nodiscard]] PIXFUSE_INLINE u32 common_bits() const {
    constexpr int per_vector = 16 / pixel_bytes;
    const int vectors = width / per_vector;
    const int rows = height + 2 * Spec::radius_y;
    u32 common = ~0U;
    constexpr int most_vectors = Spec::span / per_vector;
    PIXFUSE_UNROLL_BY(4)
    for (int i = thread_index(); i < rows * most_vectors; i += Spec::threads) {
      u32 words[4];
      read_words<16>(at(i % most_vectors * per_vector, i / most_vectors - Spec::radius_y), words);
      if (i % most_vectors < vectors) common &= words[0] & words[1] & words[2] & words[3];
    }
    u32 alpha = 255;
    for (int y = thread_index() - Spec::radius_y; y < rows - Spec::radius_y; y += Spec::threads) {
      for (int x = -Spec::radius_x; x < 0; ++x) alpha &= at(x, y)[Spec::watched_slot];
      for (int x = vectors * per_vector; x < width + Spec::radius_x; ++x)
        alpha &= at(x, y)[Spec::watched_slot];
    }
    return common & alpha * 0x01010101;
  }

  // For each row of the tile, the source row that it shows, or `math::outside`.
  static PIXFUSE_INLINE int* source_rows() {
    return reinterpret_cast<int*>(shared_memory() + loaded_rows * pitch);
  }

  // Copies a tile that crosses neither the top nor the bottom of the picture. Most tiles take this
  // path, which spends three instructions on each vector.
  PIXFUSE_INLINE void copy_inner_rows(i64 x, int first_row, u8* column) const {
    const u8* from = Bytes::address(args_.source, 0, x, top - Spec::radius_y + first_row);
    const i64 step = rows_at_once * Bytes::plane(args_.source, 0).row_stride;
    PIXFUSE_UNROLL_BY(unrolled_rounds)
    for (int round = 0; round < rounds; ++round, from += step) {
      const int row = first_row + round * rows_at_once;
      start_copy(from, column + row * pitch,
                 is_placed_ ? row < height : round + 1 < rounds || row < loaded_rows);
    }
  }

  PIXFUSE_INLINE void load_rows(i64 x, int first_row, u8* column) const {
    const int rows = height + 2 * Spec::radius_y;
    constexpr int most_in_flight =
        is_async ? 1 : greater(Spec::load_registers / UnitLoad::registers, 1);
    constexpr int batch = ceil_div(rounds, ceil_div(rounds, most_in_flight));
    // Each group of loads is free of branches, since the compiler would move the loads into them.
    // So a group repeats the thread's last row to fill up, and reads row 0 in place of a constant
    // border.
    const int last_row = first_row + (rows - 1 - first_row) / rows_at_once * rows_at_once;
    PIXFUSE_NO_UNROLL
    for (int first = first_row; first < rows; first += batch * rows_at_once) {
      const auto row = [&](int i) { return lesser(first + i * rows_at_once, last_row); };
      UnitLoad loads[batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int y = source_rows()[row(i)];
        if constexpr (is_async) {
          if (y != math::outside)
            start_copy(Bytes::address(args_.source, 0, x, y), column + row(i) * pitch);
        } else {
          loads[i].start(args_, x, greater(y, 0));
        }
      }
      if constexpr (!is_async) {
        PIXFUSE_UNROLL
        for (int i = 0; i < batch; ++i) put_unit(loads[i], column + row(i) * pitch);
      }
    }
    if (args_.border == math::Edge::constant) fill_constant_rows(first_row, rows, column);
  }

  PIXFUSE_INLINE void put_unit(UnitLoad& load, u8* to) const {
    if constexpr (copies) {
      write_words<unit_bytes>(load.finish().word[0], to);
    } else {
      write_words<unit_bytes>(transform<typename Spec::Load, Work>(args_, load.finish()).word[0],
                              to);
    }
  }

  PIXFUSE_INLINE void fill_constant_rows(int first_row, int rows, u8* column) const {
    using Samples = Format<T, 1>;
    const auto constant = Run<Samples, unit_bytes / Samples::sample_bytes>::of(
        [&](int /*p*/) { return flat_pixel<Samples>(args_.border_value); });
    PIXFUSE_NO_UNROLL
    for (int row = first_row; row < rows; row += rows_at_once) {
      if (source_rows()[row] == math::outside)
        write_words<unit_bytes>(constant.word[0], column + row * pitch);
    }
  }

  // Loads the tile's columns before `begin` and from `end` on, pixel by pixel. They are the
  // borders, and the few columns beside them that can't be read as vectors.
  template <int Batch>
  PIXFUSE_INLINE void load_single_pixels(int begin, int end) const {
    const int first = left - Spec::radius_x;
    const int last = left + width + Spec::radius_x;
    const int before = lesser(greater(begin, first), last) - first;
    const int after = greater(last - greater(end, first + before), 0);
    const int columns = before + after;
    const int count = columns * (height + 2 * Spec::radius_y);
    PIXFUSE_NO_UNROLL
    for (int item = thread_index(); item < count; item += Batch * Spec::threads) {
      Pixel<Source> pixels[Batch];
      T* places[Batch];
      bool is_constant[Batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        const u32 own = item + i * Spec::threads < count ? item + i * Spec::threads : item;
        const int row = static_cast<int>(own / columns);
        const int column = static_cast<int>(own % columns);
        const int x = column < before ? first + column : last - columns + column;
        const int source_x = math::border_index(x, args_.width, args_.border);
        const int source_y = source_rows()[row];
        pixels[i] = read_pixel<Source>(args_, greater(source_x, 0), greater(source_y, 0));
        places[i] = reinterpret_cast<T*>(at(x - left, row - Spec::radius_y));
        is_constant[i] = source_x == math::outside || source_y == math::outside;
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        const Pixel<Work> loaded = transform<typename Spec::Load, Work>(args_, pixels[i]);
        PIXFUSE_UNROLL
        for (int s = 0; s < Work::slots; ++s) {
          const auto sample = loaded.slot[s];
          places[i][s] =
              static_cast<T>(is_constant[i] ? math::from_bits<T>(args_.border_value) : sample);
        }
      }
    }
  }

  const Arguments& args_;
  bool is_placed_ = false;
};

}  // namespace pixfuse::kernels
