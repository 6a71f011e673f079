#pragma once

// Warps and transposition, whose reads don't follow the result's rows. A block makes a tile of the
// result in shared memory, and then stores its rows. A warp's lanes cover a small patch of the
// tile, so that the source pixels that they read are close together.

#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// Makes and stores the block's tile. make(find(x, y)) gives a pixel of the result. A thread calls
/// `find` for `Spec::at_once` pixels before it calls `make` for any, so that their loads overlap. A
/// patch is `Spec::patch_rows` tall. In the tile, a pixel of three bytes takes a whole word.
template <class Spec, class Find, class Make>
PIXFUSE_INLINE void make_tile(const Arguments& args, const Find& find, const Make& make) {
  using Work = typename Spec::Work;
  constexpr bool is_word = Work::sample_bytes == 1 && Work::slots >= 3;
  constexpr int pixel_bytes = is_word ? 4 : Work::element_bytes;
  constexpr int span = warp_lanes * Spec::length;
  constexpr int run_bytes = Spec::length * pixel_bytes;
  constexpr int pitch = span * pixel_bytes + widest_access(run_bytes);
  constexpr int patch_columns = warp_lanes / Spec::patch_rows;
  constexpr int warps = Spec::threads / warp_lanes;
  constexpr int patches_down = Spec::rows / Spec::patch_rows;
  const int left = static_cast<int>(block_index(args) % args.tiles_across) * span;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows;
  u8* const tile = shared_memory() + warps * Spec::staging_bytes;

  const int y = warp_index() % patches_down * Spec::patch_rows + lane_index() / patch_columns;
  constexpr int step = warps / patches_down * patch_columns;
  static_assert(step > 0 && span % (Spec::at_once * step) == 0);
  const int first = warp_index() / patches_down * patch_columns + lane_index() % patch_columns;
  const int row = lesser(top + y, args.result_height - 1);
  PIXFUSE_NO_UNROLL
  for (int x = first; x < span; x += Spec::at_once * step) {
    decltype(find(0, 0)) found[Spec::at_once];
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::at_once; ++i)
      found[i] = find(lesser(left + x + i * step, args.result_width - 1), row);
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::at_once; ++i) {
      const Pixel<Work> pixel = make(found[i]);
      u8* const place = tile + y * pitch + (x + i * step) * pixel_bytes;
      if constexpr (is_word) {
        *reinterpret_cast<u32*>(place) = pixel.bytes();
      } else {
        PIXFUSE_UNROLL
        for (int s = 0; s < Work::slots; ++s)
          reinterpret_cast<typename Work::Sample*>(place)[s] =
              static_cast<typename Work::Sample>(pixel.slot[s]);
      }
    }
  }
  __syncthreads();

  const RowStore<Spec> store(args, left, lesser(span, args.result_width - left), lane_index());
  for (int down = warp_index(); down < lesser(Spec::rows, args.result_height - top);
       down += warps) {
    u32 words[run_bytes / 4];
    read_words<run_bytes>(tile + down * pitch + lane_index() * run_bytes, words);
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
    store(run, top + down);
  }
}

template <class Spec>
PIXFUSE_INLINE void transpose(const Arguments& args) {
  using Source = typename Spec::Source;
  make_tile<Spec>(
      args, [&](int column, int row) { return read_pixel<Source>(args, row, column); },
      [&](const Pixel<Source>& pixel) {
        return transform<typename Spec::Load, typename Spec::Work>(args, pixel);
      });
}

template <class Spec>
class Warper {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  using Kind = math::Mapping::Kind;
  static constexpr int taps = Spec::taps;
  // A row's taps are read as whole words if that takes fewer loads than reading each sample.
  static constexpr int tap_words = ceil_div(taps * Source::element_bytes, 4);
  static constexpr bool reads_words =
      Source::dense && !Source::mirrored && !Source::planar && tap_words + 1 < taps * Source::slots;
  static constexpr int margin = reads_words ? ceil_div(8, Source::element_bytes) : 0;
  static constexpr bool blends_words = reads_words && taps == 2 && sizeof(T) == 1 &&
                                       Spec::Load::is_identity && Spec::weight_slot < 0;

 public:
  static PIXFUSE_INLINE Pixel<Work> pixel(const Arguments& args, const math::Places places) {
    const int left = math::first_tap<taps>(places.x);
    const int top = math::first_tap<taps>(places.y);
    Pixel<Work> pixels[taps][taps];
    if (static_cast<u32>(left - margin) <
            static_cast<u32>(greater(args.width - taps - 2 * margin + 1, 0)) &&
        static_cast<u32>(top) < static_cast<u32>(greater(args.height - taps + 1, 0))) {
      if constexpr (blends_words) {
        return blend_words(args, left, top, places);
      } else {
        PIXFUSE_UNROLL
        for (int row = 0; row < taps; ++row) read_row(args, left, top + row, pixels[row]);
      }
    } else if (args.border == math::Edge::constant &&
               (left <= -taps || top <= -taps || left >= args.width || top >= args.height) &&
               (taps == 1 || (sizeof(T) == 1 && Spec::weight_slot < 0))) {
      return fill(args);
    } else {
      int columns[taps];
      PIXFUSE_UNROLL
      for (int i = 0; i < taps; ++i)
        columns[i] = math::border_index(left + i, args.width, args.border);
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) {
        const int shown = math::border_index(top + row, args.height, args.border);
        PIXFUSE_UNROLL
        for (int i = 0; i < taps; ++i)
          pixels[row][i] = load_pixel<Spec>(args, columns[i], shown, fill(args));
      }
    }
    if constexpr (taps == 1) {
      return pixels[0][0];
    } else {
      const auto get = [&](int column, int row, math::Wide<T>* out) {
        PIXFUSE_UNROLL
        for (int s = 0; s < Work::slots; ++s) out[s] = pixels[row][column].slot[s];
      };
      Pixel<Work> result;
      math::interpolate<T, (sizeof(T) == 1 && Spec::weight_slot < 0), taps>(
          static_cast<int>(places.x & 0xffff), static_cast<int>(places.y & 0xffff), Work::slots,
          Spec::weight_slot, get, result.slot);
      return result;
    }
  }

  static PIXFUSE_INLINE math::Places places_of(const Arguments& args, int x, int y) {
    constexpr auto kind = static_cast<Kind>(Spec::mapping);
    if constexpr (kind == Kind::affine) return math::affine_places(args.filter.warp.mapping, x, y);
    if constexpr (kind == Kind::projective)
      return math::projective_places(args.filter.warp.mapping, x, y);
    const auto read = [&](const Plane& map) {
      const u8* const address = map.data + y * map.row_stride + x * map.pixel_stride;
      return math::place_of(Spec::has_aligned_maps ? *reinterpret_cast<const float*>(address)
                                                   : read_unaligned<f32>(address));
    };
    return {read(args.filter.warp.maps[0]), read(args.filter.warp.maps[1])};
  }

 private:
  // A constant border's pixel. If all its slots are equal, reading only one takes fewer registers.
  static PIXFUSE_INLINE Pixel<Work> fill(const Arguments& args) {
    return Spec::has_flat_fill ? flat_pixel<Work>(args.filter.warp.fill[0])
                               : fill_pixel<Work>(args.filter.warp.fill);
  }

  static PIXFUSE_INLINE void read_taps(const u8* address, u32* taps_words) {
    constexpr bool is_whole = Source::alignment >= 4 && Source::element_bytes % 4 == 0;
    const u32 skip = is_whole ? 0 : reinterpret_cast<u64>(address) % 4;
    const u32* const words = reinterpret_cast<const u32*>(address - skip);
    PIXFUSE_UNROLL
    for (int w = 0; w < tap_words; ++w) {
      // The last word is loaded only by the lanes that need it.
      const bool needs_next =
          w + 1 < tap_words || 4 * (w + 1) < static_cast<int>(skip) + taps * Source::element_bytes;
      taps_words[w] =
          __funnelshift_r(__ldg(words + w), needs_next ? __ldg(words + w + 1) : 0, 8 * skip);
    }
  }

  // Does the linear case of `math::interpolate`, with two taps to an instruction. The sum is scaled
  // by four, which puts the result in its top byte.
  static PIXFUSE_INLINE Pixel<Work> blend_words(const Arguments& args, int left, int top,
                                                math::Places places) {
    constexpr int bits = math::tap_bits<true>;
    const auto second_weight = [](i64 place) {
      return ((static_cast<u32>(place) & 0xffff) + (1 << (15 - bits))) >> (16 - bits);
    };
    const u32 across = second_weight(places.x) * 0xffff + (1 << bits);
    const u32 lower = 4 * second_weight(places.y);
    const u8* const first = Source::address(args.source, 0, left, top);
    u32 rows[2][2] = {};
    read_taps(first, rows[0]);
    read_taps(first + args.source[0].row_stride, rows[1]);
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s) {
      const auto along = [&](const u32* row) -> u32 {
        const u32 pairs =
            __byte_perm(row[0], row[1], (s & 2) * 0x1111 + 0x1100 + Work::slots * 0x1010);
        return s % 2 == 0 ? weigh_bytes<false>(across, pairs, 0)
                          : weigh_bytes<true>(across, pairs, 0);
      };
      result.slot[s] = static_cast<int>(
          (along(rows[0]) * ((4 << bits) - lower) + (along(rows[1]) * lower + (1 << 23))) >> 24);
    }
    return result;
  }

  static PIXFUSE_INLINE void read_row(const Arguments& args, int x, int y, Pixel<Work>* pixels) {
    if constexpr (reads_words) {
      Run<Source, 4> run = {};
      read_taps(Source::address(args.source, 0, x, y), run.word[0]);
      PIXFUSE_UNROLL
      for (int i = 0; i < taps; ++i)
        pixels[i] = transform<typename Spec::Load, Work>(args, run.pixel(i));
    } else {
      PIXFUSE_UNROLL
      for (int i = 0; i < taps; ++i)
        pixels[i] = transform<typename Spec::Load, Work>(args, read_pixel<Source>(args, x + i, y));
    }
  }
};

template <class Spec>
PIXFUSE_INLINE void warp(const Arguments& args) {
  make_tile<Spec>(
      args, [&](int x, int y) { return Warper<Spec>::places_of(args, x, y); },
      [&](math::Places places) { return Warper<Spec>::pixel(args, places); });
}

}  // namespace pixfuse::kernels
