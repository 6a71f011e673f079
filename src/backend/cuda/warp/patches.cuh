#pragma once

// Transposition and `remap`, whose reads don't follow the result's rows. A block makes a tile of
// the result in shared memory, and then stores its rows. A warp's lanes cover a small patch of the
// tile, so that the source pixels that they read are close together.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/warp/gather_taps.cuh"

namespace pixfuse::kernels {

/// The block's tile of the result. A thread makes `pixels` pixels of one row, `step` columns apart.
/// A patch is `Spec::patch_rows` tall. In the tile, a pixel of three bytes takes a whole word.
template <class Spec>
class ResultTile {
  using Work = typename Spec::Work;
  static constexpr bool is_word = Work::sample_bytes == 1 && Work::slots >= 3;
  static constexpr int pixel_bytes = is_word ? 4 : Work::element_bytes;
  static constexpr int run_bytes = Spec::length * pixel_bytes;
  static constexpr int patch_columns = warp_lanes / Spec::patch_rows;
  static constexpr int warps = Spec::threads / warp_lanes;
  static constexpr int patches_down = Spec::rows / Spec::patch_rows;

 public:
  static constexpr int span = warp_lanes * Spec::length;
  static constexpr int pitch = span * pixel_bytes + widest_access(run_bytes);
  static constexpr int step = warps / patches_down * patch_columns;
  static constexpr int pixels = span / step;
  static_assert(step > 0 && pixels % Spec::at_once == 0);

  PIXFUSE_INLINE explicit ResultTile(const Arguments& args)
      : left(static_cast<int>(block_index(args) % args.tiles_across) * span),
        top(static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows),
        first(left + warp_index() / patches_down * patch_columns + lane_index() % patch_columns),
        y(lesser(top + own_row(), args.result_height - 1)),
        args_(args) {}

  static PIXFUSE_INLINE u8* row_at(int row) {
    return shared_memory() + warps * Spec::staging_bytes + row * pitch;
  }

  /// Makes the thread's pixels. make(find(x, y)) gives one. The thread calls `find` for
  /// `Spec::at_once` pixels before it calls `make` for any, so that their loads overlap.
  template <class Find, class Make>
  PIXFUSE_INLINE void fill(const Find& find, const Make& make) const {
    PIXFUSE_NO_UNROLL
    for (int done = 0; done < pixels; done += Spec::at_once) {
      decltype(find(0, 0)) found[Spec::at_once];
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::at_once; ++i)
        found[i] = find(lesser(first + (done + i) * step, args_.result_width - 1), y);
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::at_once; ++i) put(done + i, make(found[i]));
    }
  }

  PIXFUSE_INLINE void put(int index, const Pixel<Work>& pixel) const {
    u8* const place = row_at(own_row()) + (first - left + index * step) * pixel_bytes;
    if constexpr (is_word) {
      *reinterpret_cast<u32*>(place) = pixel.bytes();
    } else {
      put_pixel(pixel, place);
    }
  }

  /// The whole block must call this, once it has made its pixels.
  PIXFUSE_INLINE void store() const {
    __syncthreads();
    const RowStore<Spec> store_row(args_, left, lesser(span, args_.result_width - left),
                                   lane_index());
    for (int down = warp_index(); down < lesser(Spec::rows, args_.result_height - top);
         down += warps) {
      u32 words[run_bytes / 4];
      read_words<run_bytes>(row_at(down) + lane_index() * run_bytes, words);
      Run<Work, Spec::length> run;
      PIXFUSE_UNROLL
      for (int w = 0; w < run.plane_words; ++w) {
        if constexpr (pixel_bytes == Work::element_bytes) {
          run.word[0][w] = words[w];
        } else {
          run.word[0][w] = __byte_perm(words[w + w / 3], words[w + w / 3 + 1],
                                       w % 3 == 0   ? 0x4210
                                       : w % 3 == 1 ? 0x5421
                                                    : 0x6542);
        }
      }
      store_row(run, top + down);
    }
  }

  int left;
  int top;
  int first;  ///< The column of the thread's first pixel, and its row.
  int y;

 private:
  static PIXFUSE_INLINE int own_row() {
    return warp_index() % patches_down * Spec::patch_rows + lane_index() / patch_columns;
  }

  const Arguments& args_;
};

template <class Spec>
PIXFUSE_INLINE void transpose(const Arguments& args) {
  using Source = typename Spec::Source;
  const ResultTile<Spec> tile(args);
  tile.fill([&](int column, int row) { return read_pixel<Source>(args, row, column); },
            [&](const Pixel<Source>& pixel) {
              return transform<typename Spec::Load, typename Spec::Work>(args, pixel);
            });
  tile.store();
}

template <class Spec>
PIXFUSE_INLINE void remap(const Arguments& args) {
  const ResultTile<Spec> tile(args);
  tile.fill(
      [&](int x, int y) {
        const auto read = [&](const Plane& map) {
          const u8* const address = map.data + y * map.row_stride + x * map.pixel_stride;
          return math::place_of(Spec::has_aligned_maps ? *reinterpret_cast<const float*>(address)
                                                       : read_unaligned<f32>(address));
        };
        return math::Places{read(args.filter.warp.maps[0]), read(args.filter.warp.maps[1])};
      },
      [&](math::Places places) {
        return Interpolator<Spec>::pixel_of(TapGatherer<Spec>::pixel(args, Spot::at(places)));
      });
  tile.store();
}

}  // namespace pixfuse::kernels
