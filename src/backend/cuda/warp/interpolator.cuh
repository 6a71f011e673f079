#pragma once

// Gives the results of `math::interpolate`, by quicker arithmetic where the taps allow it.

#include "backend/cuda/kernels/load.cuh"

namespace pixfuse::kernels {

/// A place in the source, split into a pixel and 16 bits of fraction.
struct Spot {
  static PIXFUSE_INLINE Spot at(const math::Places places) {
    return {static_cast<int>(places.x >> 16), static_cast<int>(places.y >> 16),
            static_cast<int>(places.x & 0xffff), static_cast<int>(places.y & 0xffff)};
  }

  /// The column and the row of the first of 1, 2 or 4 taps.
  template <int Taps>
  [[nodiscard]] PIXFUSE_INLINE int left() const {
    return column + math::first_tap<Taps>(x_fraction);
  }
  template <int Taps>
  [[nodiscard]] PIXFUSE_INLINE int top() const {
    return row + math::first_tap<Taps>(y_fraction);
  }

  int column;
  int row;
  int x_fraction;
  int y_fraction;
};

template <class Spec>
class Interpolator {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  static constexpr int taps = Spec::taps;
  static constexpr int slots = Work::slots;

 public:
  /// Whether taps and results are kept packed, with slot `s` in byte `s` of a word.
  static constexpr bool has_word_taps = sizeof(T) == 1 && slots >= 3;
  using Tap = typename Choose<has_word_taps, u32, Pixel<Work>>::Type;
  using Taps = Tap[taps][taps];

  static PIXFUSE_INLINE Tap tap_of(const Pixel<Work>& pixel) {
    if constexpr (has_word_taps) {
      return pixel.bytes();
    } else {
      return pixel;
    }
  }

  static PIXFUSE_INLINE Pixel<Work> pixel_of(const Tap& tap) {
    if constexpr (has_word_taps) {
      return unpacked<Work>(tap);
    } else {
      return tap;
    }
  }

  /// A constant border's pixel. If all its slots are equal, reading only one takes fewer registers.
  static PIXFUSE_INLINE Pixel<Work> fill(const Arguments& args) {
    return Spec::has_flat_fill ? flat_pixel<Work>(args.filter.warp.fill[0])
                               : fill_pixel<Work>(args.filter.warp.fill);
  }

  /// Whether taps that all lie past the picture give `blank`, whatever their weights. Floats may
  /// not, if they aren't finite, and nor may colour that is partly transparent.
  static PIXFUSE_INLINE bool has_blank_border(const Arguments& args) {
    if (args.border != math::Edge::constant || (taps > 1 && math::Traits<T>::is_float))
      return false;
    if constexpr (Spec::weight_slot >= 0) {
      const auto alpha = fill(args).slot[Spec::weight_slot];
      return alpha == 0 || alpha == math::Traits<T>::full;
    } else {
      return true;
    }
  }

  static PIXFUSE_INLINE Tap blank(const Arguments& args) {
    if constexpr (Spec::weight_slot >= 0) {
      if (fill(args).slot[Spec::weight_slot] == 0) return {};
    }
    return tap_of(fill(args));
  }

  static PIXFUSE_INLINE Tap pixel(const Taps& all, const Spot spot) {
    if constexpr (taps == 1) {
      return all[0][0];
    } else if constexpr (Spec::weight_slot < 0) {
      return plain(all, spot);
    } else {
      if (has_alpha(all, math::Traits<T>::full)) return plain(all, spot);
      if (has_alpha(all, 0)) return {};
      return tap_of(general<false>(all, spot, Spec::weight_slot));
    }
  }

 private:
  // Whether every tap has this alpha.
  static PIXFUSE_INLINE bool has_alpha(const Taps& all, math::Wide<T> alpha) {
    constexpr int shift = has_word_taps ? 8 * Spec::weight_slot : 0;
    u32 differences = 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < taps * taps; ++i) {
      const Tap& tap = all[i / taps][i % taps];
      if constexpr (has_word_taps) {
        differences |= tap ^ static_cast<u32>(alpha) << shift;
      } else {
        differences |= math::to_bits(tap.slot[Spec::weight_slot]) ^ math::to_bits(alpha);
      }
    }
    return (has_word_taps ? differences & 255U << shift : differences) == 0;
  }

  template <bool IsNarrow>
  static PIXFUSE_INLINE Pixel<Work> general(const Taps& all, const Spot spot, int weight_slot) {
    const auto get = [&](int column, int row, math::Wide<T>* out) {
      const Pixel<Work> pixel = pixel_of(all[row][column]);
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s) out[s] = pixel.slot[s];
    };
    Pixel<Work> result;
    math::interpolate<T, IsNarrow, taps>(spot.x_fraction, spot.y_fraction, slots, weight_slot, get,
                                         result.slot);
    return result;
  }

  // Interpolates taps that alpha doesn't weight, or that are all opaque.
  static PIXFUSE_INLINE Tap plain(const Taps& all, const Spot spot) {
    if constexpr (has_word_taps) {
      return of_words(all, spot);
    } else if constexpr (sizeof(T) == 2) {
      return of_shorts(all, spot);
    } else if constexpr (sizeof(T) == 1 && taps == 2) {
      return of_bytes(all, spot);
    } else if constexpr (sizeof(T) == 4 && taps == 2) {
      return of_floats(all, spot);
    } else {
      return general<sizeof(T) == 1>(all, spot, -1);
    }
  }

  // Weighs two taps with each instruction. A linear sum is scaled by four, which puts the result in
  // its top byte.
  static PIXFUSE_INLINE u32 of_words(const Taps& all, const Spot spot) {
    constexpr int bits = math::tap_bits<true>;
    constexpr int scale = taps == 2 ? 4 : 1;
    int across[taps];
    int down[taps];
    math::tap_weights<taps, bits>(spot.x_fraction, across);
    math::tap_weights<taps, bits>(spot.y_fraction, down);
    u32 weights_down[taps];
    PIXFUSE_UNROLL
    for (int row = 0; row < taps; ++row) weights_down[row] = opaque(scale * down[row]);
    u32 sums[slots];
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      u32& sum = sums[s] = scale << (2 * bits - 1);
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) {
        int along = 0;
        PIXFUSE_UNROLL
        for (int k = 0; k < taps; k += 2) {
          const u32 weights = taps == 2 ? across[1] * 0xffff + (1 << bits)
                                        : __byte_perm(across[k], across[k + 1], 0x5410);
          const u32 pairs = __byte_perm(all[row][k], all[row][k + 1], s < 2 ? 0x5140 : 0x7362);
          along = s % 2 == 0 ? weigh_bytes<false>(weights, pairs, along)
                             : weigh_bytes<true>(weights, pairs, along);
        }
        sum += static_cast<u32>(along) * weights_down[row];
      }
    }
    const auto whole = [&](int s) {
      return static_cast<int>(sums[lesser(s, slots - 1)]) >> 2 * bits;
    };
    return taps == 2 ? top_bytes(sums) : saturated_bytes(whole(0), whole(1), whole(2), whole(3));
  }

  // A linear sum needs no saturation.
  static PIXFUSE_INLINE Pixel<Work> of_bytes(const Taps& all, const Spot spot) {
    constexpr int bits = math::tap_bits<true>;
    const auto between = [](int before, int after, int fraction) {
      int weights[2];
      math::tap_weights<2, bits>(fraction, weights);
      return before * weights[0] + after * weights[1];
    };
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      const auto along = [&](const Tap* row) {
        return between(row[0].slot[s], row[1].slot[s], spot.x_fraction);
      };
      result.slot[s] =
          math::rounded_shift(between(along(all[0]), along(all[1]), spot.y_fraction), 2 * bits);
    }
    return result;
  }

  // Weighs the samples, not their terms. A linear sum along a row then fits 32 bits.
  static PIXFUSE_INLINE Pixel<Work> of_shorts(const Taps& all, const Spot spot) {
    using Along = typename Choose<(math::Traits<T>::lowest < 0), int, u32>::Type;
    int across[taps];
    int down[taps];
    math::tap_weights<taps, math::tap_bits<false>>(spot.x_fraction, across);
    math::tap_weights<taps, math::tap_bits<false>>(spot.y_fraction, down);
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      i64 sum = i64{1} << 31;
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) {
        if constexpr (taps == 2) {
          const Along along =
              static_cast<Along>(across[0]) * static_cast<Along>(all[row][0].slot[s]) +
              static_cast<Along>(across[1]) * static_cast<Along>(all[row][1].slot[s]);
          sum += i64{along} * static_cast<Along>(down[row]);
        } else {
          i64 along = 0;
          PIXFUSE_UNROLL
          for (int k = 0; k < taps; ++k)
            along = math::add_wide_product(along, across[k], all[row][k].slot[s]);
          sum += along * down[row];
        }
      }
      const auto whole = static_cast<int>(sum >> 32);
      result.slot[s] = taps == 2 ? whole : math::saturate<T>(whole);
    }
    return result;
  }

  // Steps from the nearer tap towards the other. That is the general sum, if the result is finite.
  static PIXFUSE_INLINE Pixel<Work> of_floats(const Taps& all, const Spot spot) {
    const auto between = [](float before, float after, int fraction) {
      const bool is_near = fraction < 0x8000;
      const float step =
          math::from_bits<f32>(0x3f800000 + (fraction << 7)) - (is_near ? 1.0F : 2.0F);
      return select(is_near, before, after) + step * (after - before);
    };
    Pixel<Work> result;
    bool is_finite = true;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      const auto along = [&](const Tap* row) {
        return between(row[0].slot[s], row[1].slot[s], spot.x_fraction);
      };
      // Adding 0 makes -0 into 0.
      result.slot[s] = between(along(all[0]), along(all[1]), spot.y_fraction) + 0.0F;
      is_finite = is_finite && math::is_finite(result.slot[s]);
    }
    return is_finite ? result : general<false>(all, spot, -1);
  }
};

}  // namespace pixfuse::kernels
