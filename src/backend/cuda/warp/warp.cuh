#pragma once

// Warps and transposition, whose reads don't follow the result's rows. A block makes a tile of the
// result in shared memory, and then stores its rows. A warp's lanes cover a small patch of the
// tile, so that the source pixels that they read are close together.

#include "backend/cuda/kernels/store.cuh"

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
      PIXFUSE_UNROLL
      for (int s = 0; s < Work::slots; ++s)
        reinterpret_cast<typename Work::Sample*>(place)[s] =
            static_cast<typename Work::Sample>(pixel.slot[s]);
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

/// Two rows of two 8-bit pixels, packed as they lie in memory.
template <class Work, int WeightSlot>
struct ByteSquare {
  [[nodiscard]] PIXFUSE_INLINE bool is_opaque() const {
    if constexpr (WeightSlot < 0) {
      return true;
    } else {
      const u32 first = rows[0][0] & rows[1][0];
      const u32 second = Work::slots == 4 ? rows[0][1] & rows[1][1] : first >> 16;
      return ((first & second) >> (8 * WeightSlot) & 255) == 255;
    }
  }

  /// Does the linear case of `math::interpolate` on opaque pixels, with two taps to an instruction.
  /// The fractions have 32 bits. The sum is scaled by four, which puts the result in its top byte.
  [[nodiscard]] PIXFUSE_INLINE Pixel<Work> blend(u32 x_fraction, u32 y_fraction) const {
    constexpr int bits = math::tap_bits<true>;
    const auto second_weight = [](u32 fraction) { return ((fraction >> (31 - bits)) + 1) >> 1; };
    const u32 across = second_weight(x_fraction) * 0xffff + (1 << bits);
    const u32 lower = 4 * second_weight(y_fraction);
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s) {
      const auto along = [&](const u32* row) -> u32 {
        const u32 pairs =
            __byte_perm(row[0], row[1], (s & 2) * 0x1111 + 0x1100 + Work::slots * 0x1010);
        return s % 2 == 0 ? weigh_bytes<false>(across, pairs, 0)
                          : weigh_bytes<true>(across, pairs, 0);
      };
      const u32 sum = along(rows[0]) * ((4 << bits) - lower) + (along(rows[1]) * lower + (1 << 23));
      result.slot[s] = static_cast<int>(sum >> 24);
    }
    return result;
  }

  u32 rows[2][2];
};

template <class Spec>
class Warper {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  using Square = ByteSquare<Work, Spec::weight_slot>;
  static constexpr int taps = Spec::taps;
  // A row's taps are read as whole words if that takes fewer loads than reading each sample.
  static constexpr int tap_words = ceil_div(taps * Source::element_bytes, 4);
  static constexpr bool reads_words =
      Source::dense && !Source::mirrored && !Source::planar && tap_words + 1 < taps * Source::slots;
  static constexpr bool is_whole = Source::alignment >= 4 && Source::element_bytes % 4 == 0;
  static constexpr int margin = reads_words ? ceil_div(8, Source::element_bytes) : 0;
  static constexpr bool blends_words =
      reads_words && taps == 2 && sizeof(T) == 1 && Spec::Load::is_identity;

 public:
  static PIXFUSE_INLINE bool is_inside(const Arguments& args, const math::Places places) {
    return static_cast<u32>(math::first_tap<taps>(places.x) - margin) <
               static_cast<u32>(greater(args.width - taps - 2 * margin + 1, 0)) &&
           static_cast<u32>(math::first_tap<taps>(places.y)) <
               static_cast<u32>(greater(args.height - taps + 1, 0));
  }

  /// Whether every byte of the source lies within 32 bits' reach of the first.
  static PIXFUSE_INLINE bool has_short_offsets(const Arguments& args) {
    const i64 stride = Source::plane(args.source, 0).row_stride;
    return greater(stride, -stride) * (args.height + 1) < (i64{1} << 31);
  }

  /// As `pixel`, for places with 32 bits of fraction. `is_inside` and `has_short_offsets` must
  /// hold.
  static PIXFUSE_INLINE Pixel<Work> inner_pixel(const Arguments& args, const math::Places fine) {
    if constexpr (blends_words) {
      const Square square =
          read_square<true>(args, static_cast<int>(fine.x >> 32), static_cast<int>(fine.y >> 32));
      if (square.is_opaque())
        return square.blend(static_cast<u32>(fine.x), static_cast<u32>(fine.y));
    }
    return pixel<true>(args, {fine.x >> 16, fine.y >> 16});
  }

  /// With `IsInside`, the caller knows that `is_inside` holds.
  template <bool IsInside = false>
  static PIXFUSE_INLINE Pixel<Work> pixel(const Arguments& args, const math::Places places) {
    const int left = math::first_tap<taps>(places.x);
    const int top = math::first_tap<taps>(places.y);
    Pixel<Work> pixels[taps][taps];
    if (IsInside || is_inside(args, places)) {
      if constexpr (blends_words && !IsInside) {
        const Square square = read_square<false>(args, left, top);
        if (square.is_opaque())
          return square.blend(static_cast<u32>(places.x) << 16, static_cast<u32>(places.y) << 16);
      }
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) read_row(args, left, top + row, pixels[row]);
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

  static PIXFUSE_INLINE math::Places places_in_maps(const Arguments& args, int x, int y) {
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
    const u32 skip = reinterpret_cast<u64>(address) % 4;
    read_taps(address - (is_whole ? 0 : skip), skip, taps_words);
  }

  // The taps start `skip` bytes into the word at `aligned`.
  static PIXFUSE_INLINE void read_taps(const u8* aligned, u32 skip, u32* taps_words) {
    if constexpr (is_whole) skip = 0;
    const u32* const words = reinterpret_cast<const u32*>(aligned);
    PIXFUSE_UNROLL
    for (int w = 0; w < tap_words; ++w) {
      // The last word is loaded only by the lanes that need it.
      const bool needs_next =
          w + 1 < tap_words || static_cast<int>(skip) > 4 * (w + 1) - taps * Source::element_bytes;
      taps_words[w] =
          __funnelshift_r(__ldg(words + w), needs_next ? __ldg(words + w + 1) : 0, 8 * skip);
    }
  }

  template <bool HasShortOffsets>
  static PIXFUSE_INLINE Square read_square(const Arguments& args, int left, int top) {
    const Plane plane = Source::plane(args.source, 0);
    Square square = {};
    if constexpr (HasShortOffsets && Source::alignment >= 4) {
      const int stride = static_cast<int>(plane.row_stride);
      const int offset = top * stride + left * Source::element_bytes;
      const u8* const aligned = plane.data + (offset & ~3);
      read_taps(aligned, offset & 3, square.rows[0]);
      read_taps(aligned + stride, offset & 3, square.rows[1]);
    } else {
      const u8* const first = Source::address(args.source, 0, left, top);
      read_taps(first, square.rows[0]);
      read_taps(first + plane.row_stride, square.rows[1]);
    }
    return square;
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

/// Makes a thread's pixels with no test of their own, if both the first and the last read only
/// inside the picture. Returns whether it did.
template <class Spec>
PIXFUSE_INLINE bool warp_inside(const Arguments& args, const ResultTile<Spec>& tile) {
  const math::Mapping& mapping = args.filter.warp.mapping;
  const int last = tile.first + (tile.pixels - 1) * tile.step;
  if (Spec::inside_at_once == 0 || last >= args.result_width ||
      !Warper<Spec>::has_short_offsets(args) ||
      !Warper<Spec>::is_inside(args, math::affine_places(mapping, tile.first, tile.y)) ||
      !Warper<Spec>::is_inside(args, math::affine_places(mapping, last, tile.y)))
    return false;
  constexpr int at_once = greater(lesser(Spec::inside_at_once, ResultTile<Spec>::pixels), 1);
  math::Places fine = math::fine_affine_places(mapping, tile.first, tile.y);
  PIXFUSE_NO_UNROLL
  for (int done = 0; done < tile.pixels; done += at_once) {
    Pixel<typename Spec::Work> made[at_once];
    PIXFUSE_UNROLL
    for (auto& pixel : made) {
      pixel = Warper<Spec>::inner_pixel(args, fine);
      fine = {fine.x + tile.step * mapping.fixed[0], fine.y + tile.step * mapping.fixed[3]};
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < at_once; ++i) tile.put(done + i, made[i]);
  }
  return true;
}

/// Returns a function that gives a pixel's places. The whole block must call this, to find the runs
/// that cross its tile, which follow the tile in shared memory.
template <class Spec>
PIXFUSE_INLINE auto projective_finder(const Arguments& args, const ResultTile<Spec>& tile) {
  using Run = math::ProjectiveRun;
  constexpr int runs_across = ResultTile<Spec>::span / Run::length + 1;
  const math::Mapping& mapping = args.filter.warp.mapping;
  auto* const runs =
      reinterpret_cast<Run*>(tile.row_at(0) + ceil_div(Spec::rows * tile.pitch, 16) * 16);
  const int origin = (tile.left + mapping.origin_x) & -Run::length;
  if (const int i = thread_index(); i < Spec::rows * runs_across) {
    runs[i] = Run(mapping.matrix, Run::middle_of(origin + i % runs_across * Run::length),
                  tile.top + mapping.origin_y + i / runs_across);
  }
  __syncthreads();
  return [&mapping, origin, own = runs + (tile.y - tile.top) * runs_across](int x, int y) {
    x += mapping.origin_x;
    return own[static_cast<u32>(x - origin) / Run::length].at(mapping.matrix, x,
                                                              y + mapping.origin_y);
  };
}

template <class Spec>
PIXFUSE_INLINE void warp(const Arguments& args) {
  using Kind = math::Mapping::Kind;
  const ResultTile<Spec> tile(args);
  const auto make = [&](math::Places places) { return Warper<Spec>::pixel(args, places); };
  if constexpr (static_cast<Kind>(Spec::mapping) == Kind::projective) {
    tile.fill(projective_finder(args, tile), make);
  } else if constexpr (static_cast<Kind>(Spec::mapping) == Kind::maps) {
    tile.fill([&](int x, int y) { return Warper<Spec>::places_in_maps(args, x, y); }, make);
  } else if (!warp_inside(args, tile)) {
    tile.fill([&](int x, int y) { return math::affine_places(args.filter.warp.mapping, x, y); },
              make);
  }
  tile.store();
}

}  // namespace pixfuse::kernels
