#pragma once

// Reads the source, a pixel or a run at a time. No load touches a byte outside the view's own rows.

#include "backend/cuda/kernels/pixels.cuh"

namespace pixfuse::kernels {

template <class T>
PIXFUSE_INLINE math::Wide<T> read_unaligned(const u8* address) {
  u32 word = 0;
  PIXFUSE_UNROLL
  for (u32 b = 0; b < sizeof(T); ++b) word |= u32{address[b]} << (8 * b);
  return unpack<T>(word, 0);
}

template <class Source>
PIXFUSE_INLINE Pixel<Source> read_pixel(const Arguments& args, int x, int y) {
  using T = typename Source::Sample;
  if constexpr (Source::has_vector_pixels) {
    Run<Source, 1> whole;
    read_words<Source::element_bytes>(Source::address(Source::planes_to_read(args), 0, x, y),
                                      whole.word[0]);
    return whole.pixel(0);
  } else {
    Pixel<Source> pixel;
    PIXFUSE_UNROLL
    for (int s = 0; s < Source::slots; ++s) {
      const u8* const address = Source::sample_address(Source::planes_to_read(args), s, x, y);
      if constexpr (Source::alignment >= Source::sample_bytes) {
        pixel.slot[s] = *reinterpret_cast<const T*>(address);
      } else {
        pixel.slot[s] = read_unaligned<T>(address);
      }
    }
    return pixel;
  }
}

/// Reads `Bytes` bytes that start `skip` bytes into the word at `aligned`. It loads only the words
/// that hold some of them, which may reach up to three bytes past them on either side.
template <int Bytes>
PIXFUSE_INLINE void read_shifted(const u8* aligned, u32 skip, u32* shifted) {
  constexpr int count = ceil_div(Bytes, 4);
  const u32* const words = reinterpret_cast<const u32*>(aligned);
  PIXFUSE_UNROLL
  for (int w = 0; w < count; ++w) {
    const bool needs_next = w + 1 < count || static_cast<int>(skip) > 4 * count - Bytes;
    shifted[w] = __funnelshift_r(__ldg(words + w), needs_next ? __ldg(words + w + 1) : 0, 8 * skip);
  }
}

/// As the other `read_shifted`, from any address in a surface where a pixel starts.
template <class Source, int Bytes>
PIXFUSE_INLINE void read_shifted(const u8* address, u32* shifted) {
  constexpr bool is_whole = Source::alignment >= 4 && Source::element_bytes % 4 == 0;
  const u32 skip = is_whole ? 0 : reinterpret_cast<u64>(address) % 4;
  read_shifted<Bytes>(address - skip, skip, shifted);
}

/// The pixel of a constant border that has a value for each slot, given as bits in `fill`.
template <class Work>
PIXFUSE_INLINE Pixel<Work> fill_pixel(const int* fill) {
  Pixel<Work> pixel;
  PIXFUSE_UNROLL
  for (int s = 0; s < Work::slots; ++s)
    pixel.slot[s] = math::from_bits<typename Work::Sample>(fill[s]);
  return pixel;
}

/// Reads a source pixel and runs the load program on it. `x` and `y` come from `border_index`; if
/// either is `outside`, the result is `constant`.
template <class Spec>
PIXFUSE_INLINE Pixel<typename Spec::Work> load_pixel(const Arguments& args, int x, int y,
                                                     const Pixel<typename Spec::Work>& constant) {
  using Work = typename Spec::Work;
  Pixel<Work> pixel = transform<typename Spec::Load, Work>(
      args, read_pixel<typename Spec::Source>(args, greater(x, 0), greater(y, 0)));
  PIXFUSE_UNROLL
  for (int s = 0; s < Work::slots; ++s)
    pixel.slot[s] = select((x | y) < 0, constant.slot[s], pixel.slot[s]);
  return pixel;
}

/// Loads a work pixel, where a constant border has `args.border_value` in every slot.
template <class Spec>
PIXFUSE_INLINE Pixel<typename Spec::Work> load_pixel(const Arguments& args, int x, int y) {
  return load_pixel<Spec>(args, x, y, flat_pixel<typename Spec::Work>(args.border_value));
}

/// A run of pixels that is being loaded. Nothing waits for the loads before `finish`, so a thread
/// can have several runs in flight. An unaligned run is read as aligned vectors, one more than it
/// fills, and shifted into place in registers.
template <class Source, int Length>
class RunLoad {
  using Result = Run<Source, Length>;
  static constexpr int access = widest_access(Result::plane_bytes);
  static constexpr bool shifted = Source::alignment < access;
  static constexpr int bytes = Result::plane_bytes + (shifted ? access : 0);

 public:
  static constexpr int registers = Source::planes * bytes / 4;
  /// The pixels that the row must have on each side of a run before `start` may load it.
  static constexpr int margin = shifted ? ceil_div(access, Source::element_bytes) : 0;

  static PIXFUSE_INLINE bool can_start(int x, int width) {
    return Source::dense && x >= margin && x + Length + margin <= width;
  }

  /// Starts loading the run at column `x`. For an aligned source, `x` is a multiple of `Length`.
  PIXFUSE_INLINE void start(const Arguments& args, i64 x, int y) {
    start([&](int plane) {
      return Source::address(Source::planes_to_read(args), plane,
                             Source::mirrored ? x + Length - 1 : x, y);
    });
  }

  template <class AddressOf>
  PIXFUSE_INLINE void start(const AddressOf& address_of) {
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Source::planes; ++plane) {
      const u8* const address = address_of(plane);
      skip_[plane] = shifted ? reinterpret_cast<u64>(address) % access : 0;
      read_words<bytes, access>(address - skip_[plane], word_[plane]);
    }
  }

  /// Loads the run pixel by pixel instead, taking pixel `p` from column `column_of(p)`.
  template <class ColumnOf>
  PIXFUSE_INLINE void gather(const Arguments& args, const ColumnOf& column_of, int y) {
    const Result run =
        Result::of([&](int p) { return read_pixel<Source>(args, column_of(in_memory(p)), y); });
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Source::planes; ++plane) {
      skip_[plane] = 0;
      PIXFUSE_UNROLL
      for (int w = 0; w < Result::plane_words; ++w) word_[plane][w] = run.word[plane][w];
    }
  }

  /// Starts loading any run that begins inside a row of `width` pixels. The run's pixels past the
  /// row's end are arbitrary.
  PIXFUSE_INLINE void start_within(const Arguments& args, int x, int y, int width) {
    if (can_start(x, width)) {
      start(args, x, y);
    } else if (x < width) {
      gather(
          args, [&](int p) { return lesser(x + p, width - 1); }, y);
    }
  }

  /// Returns the loaded run. Call it once, since it shifts the words in place.
  PIXFUSE_INLINE Result finish() {
    Result run;
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Source::planes; ++plane) {
      if constexpr (shifted)
        drop_leading_bytes<Result::plane_bytes, access>(word_[plane], skip_[plane]);
      PIXFUSE_UNROLL
      for (int w = 0; w < Result::plane_words; ++w) run.word[plane][w] = word_[plane][w];
    }
    if constexpr (Source::mirrored)
      return Result::of([&](int p) { return run.pixel(in_memory(p)); });
    return run;
  }

 private:
  static constexpr int in_memory(int p) { return Source::mirrored ? Length - 1 - p : p; }

  u32 word_[Source::planes][bytes / 4] = {};
  u32 skip_[Source::planes] = {};
};

}  // namespace pixfuse::kernels
