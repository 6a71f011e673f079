#pragma once

// Pixel formats, and pixels in registers. A slot is a sample's place within its pixel.
//
// A kernel is a template over a `Spec`, which `generate_source` writes. The kernel reads the
// surface `Source`, and the program `Load` turns its pixels into the format `Work`. A filter turns
// work pixels into the format `Result`, and the program `Store` turns those into pixels of the
// surface `Target`.
//
// If `has_other`, a second surface, `Other`, is read too: by `Store` in a filter, and otherwise by
// `Load`. Unless `has_source`, `Load` doesn't read `Source`.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

template <class T, int Slots, bool Planar = false>
struct Format {
  using Sample = T;
  static constexpr int sample_bytes = sizeof(T);
  static constexpr int slots = Slots;
  static constexpr bool planar = Planar;
  static constexpr int planes = Planar ? Slots : 1;  // NOLINT(bugprone-branch-clone): for gray.
  static constexpr int plane_slots = Slots / planes;
  /// The bytes that a pixel takes in one plane.
  static constexpr int element_bytes = plane_slots * sample_bytes;
};

/// A format and its layout in memory. A dense surface has no gaps between a row's pixels, and a
/// mirrored one is dense from right to left. In a layered surface, `blockIdx.y` chooses the plane,
/// and each plane is processed as a gray picture.
template <class Pixels, bool Dense, int Alignment, bool Layered, bool IsOther = false,
          bool Mirrored = false>
struct Surface : Pixels {
  static constexpr bool dense = Dense;
  static constexpr bool mirrored = Mirrored;
  static constexpr int alignment = Alignment;
  static constexpr bool layered = Layered;
  static constexpr bool is_texture = false;
  /// Whether one access of 4, 8 or 16 bytes moves a whole pixel.
  static constexpr bool has_vector_pixels =
      Dense && !Pixels::planar && Alignment == 16 && Pixels::element_bytes >= 4 &&
      widest_access(Pixels::element_bytes) == Pixels::element_bytes;

  static PIXFUSE_INLINE const Plane* planes_to_read(const Arguments& args) {
    return IsOther ? args.other : args.source;
  }

  static PIXFUSE_INLINE Plane plane(const Plane* planes, int index) {
    if constexpr (Layered) {
      // Indexing by a variable would copy the arguments to local memory.
      const u32 layer = blockIdx.y;
      return layer == 0 ? planes[0] : layer == 1 ? planes[1] : layer == 2 ? planes[2] : planes[3];
    } else {
      return planes[index];
    }
  }

  static PIXFUSE_INLINE u8* address(const Plane* planes, int index, i64 x, int y) {
    const Plane rows = plane(planes, index);
    return below(rows.data, y, rows.row_stride) +
           x * (Dense && !Mirrored ? Pixels::element_bytes : rows.pixel_stride);
  }

  /// The address that lies `y` rows below another.
  template <class Byte>
  static PIXFUSE_INLINE Byte* below(Byte* address, int y, i64 row_stride) {
    if constexpr (Alignment == 16) {
      return advanced(address, y, static_cast<int>(row_stride));
    } else {
      // A row's number is never negative, and an unsigned product takes one instruction less.
      return address + static_cast<u32>(y) * row_stride;
    }
  }

  static PIXFUSE_INLINE u8* sample_address(const Plane* planes, int slot, int x, int y) {
    return address(planes, slot / Pixels::plane_slots, x, y) +
           slot % Pixels::plane_slots * Pixels::sample_bytes;
  }
};

/// A target that is an OpenGL texture. It has no addresses, and is written a pixel at a time.
template <class Pixels>
struct TextureSurface : Surface<Pixels, true, 16, false> {
  static constexpr bool is_texture = true;
};

template <class Pixels>
struct Pixel {
  math::Wide<typename Pixels::Sample> slot[Pixels::slots];

  /// Packs a pixel of 8-bit samples into a word, with slot `s` in byte `s`.
  [[nodiscard]] PIXFUSE_INLINE u32 bytes() const {
    u32 word = 0;
    PIXFUSE_UNROLL
    for (int s = 0; s < Pixels::slots; ++s)
      word |= static_cast<u32>(math::to_bits(slot[s])) << (8 * s);
    return word;
  }
};

/// Computes `math::mix` on a pixel's packed bytes in two instructions, with a weight for each slot.
PIXFUSE_INLINE int mix_bytes(u32 bytes, u32 w0, u32 w1, u32 w2, u32 w3) {
  return static_cast<int>(dot_bytes(bytes, w0 | w1 << 16, w2 | w3 << 16, 16384) >> 15);
}

/// Computes `math::widen` on one of a pixel's packed bytes, with one instruction fewer for the
/// integer unit. The byte becomes the low bits of 2^23.
PIXFUSE_INLINE float widen_byte(u32 bytes, int slot) {
  return math::from_bits<f32>(static_cast<int>(__byte_perm(bytes, 0x4b000000, 0x7440 + slot))) -
         0x1p23F;
}

/// The pixel that has the sample with these bits in every slot.
template <class Pixels>
PIXFUSE_INLINE Pixel<Pixels> flat_pixel(int bits) {
  Pixel<Pixels> pixel;
  PIXFUSE_UNROLL
  for (int s = 0; s < Pixels::slots; ++s)
    pixel.slot[s] = math::from_bits<typename Pixels::Sample>(bits);
  return pixel;
}

/// Reads an interleaved pixel from an address that is aligned for its samples.
template <class Pixels>
PIXFUSE_INLINE Pixel<Pixels> pixel_in(const u8* memory) {
  Pixel<Pixels> pixel;
  PIXFUSE_UNROLL
  for (int s = 0; s < Pixels::slots; ++s)
    pixel.slot[s] = reinterpret_cast<const typename Pixels::Sample*>(memory)[s];
  return pixel;
}

/// Writes an interleaved pixel to an address that is aligned for its samples.
template <class Pixels>
PIXFUSE_INLINE void put_pixel(const Pixel<Pixels>& pixel, u8* memory) {
  using T = typename Pixels::Sample;
  PIXFUSE_UNROLL
  for (int s = 0; s < Pixels::slots; ++s)
    reinterpret_cast<T*>(memory)[s] = static_cast<T>(pixel.slot[s]);
}

/// Extracts sample `index` from the samples packed into `word`.
template <class T>
PIXFUSE_INLINE math::Wide<T> unpack(u32 word, int index) {
  if constexpr (sizeof(T) == 1) {
    return static_cast<int>(__byte_perm(word, 0, 0x4440 + index));
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<T>(word >> (16 * index));
  } else {
    return math::from_bits<T>(static_cast<int>(word));
  }
}

/// The pixel of 8-bit samples that has slot `s` in byte `s` of a word.
template <class Pixels>
PIXFUSE_INLINE Pixel<Pixels> unpacked(u32 word) {
  Pixel<Pixels> pixel;
  PIXFUSE_UNROLL
  for (int s = 0; s < Pixels::slots; ++s) pixel.slot[s] = unpack<u8>(word, s);
  return pixel;
}

/// Packs the top bytes of up to four sums into a word. Its other bytes are arbitrary.
template <int Count>
PIXFUSE_INLINE u32 top_bytes(const u32 (&sums)[Count]) {
  const u32 low = __byte_perm(sums[0], sums[lesser(1, Count - 1)], 0x73);
  if constexpr (Count == 4) {
    return __byte_perm(low, __byte_perm(sums[2], sums[3], 0x73), 0x5410);
  } else {
    return Count == 3 ? __byte_perm(low, sums[Count - 1], 0x710) : low;
  }
}

/// `Length` neighbouring pixels, packed as each plane has them in memory.
template <class Pixels, int Length>
struct Run {
  using T = typename Pixels::Sample;
  static constexpr int plane_bytes = Length * Pixels::element_bytes;
  static constexpr int plane_words = plane_bytes / 4;
  static constexpr int per_word = 4 / Pixels::sample_bytes;
  static_assert(plane_bytes % 4 == 0);

  u32 word[Pixels::planes][plane_words];

  [[nodiscard]] PIXFUSE_INLINE Pixel<Pixels> pixel(int p) const {
    Pixel<Pixels> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < Pixels::slots; ++s) {
      const int index = p * Pixels::plane_slots + s % Pixels::plane_slots;
      result.slot[s] = unpack<T>(word[s / Pixels::plane_slots][index / per_word], index % per_word);
    }
    return result;
  }

  /// Packs pixel `p` of 8-bit samples into a word, with slot `s` in byte `s`. Bytes past its last
  /// slot are arbitrary.
  [[nodiscard]] PIXFUSE_INLINE u32 bytes(int p) const {
    if constexpr (Pixels::planar) {
      return pixel(p).bytes();
    } else {
      const int first = p * Pixels::element_bytes;
      const int last = first + Pixels::element_bytes - 1;
      return first % 4 == 0 ? word[0][first / 4]
                            : __byte_perm(word[0][first / 4], word[0][last / 4],
                                          0x3210 + 0x1111 * (first % 4));
    }
  }

  /// The run whose pixel `p` is `make(p)`.
  template <class Make>
  static PIXFUSE_INLINE Run of(const Make& make) {
    u32 bits[Pixels::planes][Length * Pixels::plane_slots];
    PIXFUSE_UNROLL
    for (int p = 0; p < Length; ++p) {
      const Pixel<Pixels> made = make(p);
      PIXFUSE_UNROLL
      for (int s = 0; s < Pixels::slots; ++s) {
        bits[s / Pixels::plane_slots][p * Pixels::plane_slots + s % Pixels::plane_slots] =
            math::to_bits(made.slot[s]);
      }
    }
    Run run;
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Pixels::planes; ++plane) {
      PIXFUSE_UNROLL
      for (int w = 0; w < plane_words; ++w) run.word[plane][w] = pack(&bits[plane][w * per_word]);
    }
    return run;
  }

  /// The interleaved run whose sample `i` is `make(i)`. Integers are saturated.
  template <class Make>
  static PIXFUSE_INLINE Run of_samples(const Make& make) {
    Run run;
    PIXFUSE_UNROLL
    for (int w = 0; w < plane_words; ++w) {
      if constexpr (per_word == 4) {
        run.word[0][w] =
            saturated_bytes(make(4 * w), make(4 * w + 1), make(4 * w + 2), make(4 * w + 3));
      } else if constexpr (per_word == 2) {
        run.word[0][w] =
            __byte_perm(math::saturate<T>(make(2 * w)), math::saturate<T>(make(2 * w + 1)), 0x5410);
      } else {
        run.word[0][w] = math::to_bits(make(w));
      }
    }
    return run;
  }

 private:
  static PIXFUSE_INLINE u32 pack(const u32* bits) {
    if constexpr (per_word == 4) {
      return __byte_perm(__byte_perm(bits[0], bits[1], 0x0040),
                         __byte_perm(bits[2], bits[3], 0x0040), 0x5410);
    } else if constexpr (per_word == 2) {
      return __byte_perm(bits[0], bits[1], 0x5410);
    } else {
      return bits[0];
    }
  }
};

/// Runs a pixel program on one pixel. A filter's load program never reads the position, so filters
/// leave out `x` and `y`.
template <class Program, class To, class From>
PIXFUSE_INLINE Pixel<To> transform(const Arguments& args, const Pixel<From>& pixel, int x = 0,
                                   int y = 0) {
  Pixel<To> result;
  Program::apply(args, x, y, pixel.slot, pixel.bytes(), result.slot);
  return result;
}

/// Runs a pixel program on each pixel of a run that starts at column `x` of row `y`.
template <class Program, class To, class From, int Length>
PIXFUSE_INLINE Run<To, Length> transform(const Arguments& args, const Run<From, Length>& run,
                                         int x = 0, int y = 0) {
  if constexpr (Program::is_identity && To::planar == From::planar) {
    Run<To, Length> same;
    PIXFUSE_UNROLL
    for (int plane = 0; plane < To::planes; ++plane) {
      PIXFUSE_UNROLL
      for (int w = 0; w < Run<To, Length>::plane_words; ++w)
        same.word[plane][w] = run.word[plane][w];
    }
    return same;
  } else {
    return Run<To, Length>::of([&](int p) {
      Pixel<To> result;
      Program::apply(args, x + p, y, run.pixel(p).slot, run.bytes(p), result.slot);
      return result;
    });
  }
}

}  // namespace pixfuse::kernels
