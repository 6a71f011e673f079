// Interpolates a band of a warp's pixels, each in a lane, with the arithmetic of
// `math::interpolate`. The interpolators weight nothing by alpha at first, and find the pixels
// that have translucent taps, which are then made again.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_INTERPOLATORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_INTERPOLATORS_INL
#undef PIXFUSE_CPU_INTERPOLATORS_INL
#else
#define PIXFUSE_CPU_INTERPOLATORS_INL
#endif

#include "backend/cpu/warp/places.hpp"
#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
// NOLINTBEGIN(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// Where a band's taps lie: each pixel's first, and the distance to the next row of them.
struct BandTaps {
  struct Row {
    const std::uint8_t* operator[](int pixel) const { return origin + offsets[pixel]; }

    const std::uint8_t* origin;
    /// GCC would otherwise keep all of them for the next row, in more registers than there are.
    const volatile std::int32_t* offsets;
  };

  [[nodiscard]] HWY_INLINE Row row(int tap) const {
    return {firsts.origin + tap * stride_bytes, firsts.offsets};
  }

  Row firsts;
  std::ptrdiff_t stride_bytes;
  /// The fractions of the band's places, across and then down.
  std::array<const std::int32_t*, 2> fractions;
};

#if HWY_TARGET != HWY_SCALAR

/// For the even lanes and for the odd, sum(multiply) gives a 64-bit sum of products of unsigned
/// columns. Returns the high words of those.
template <class Sum>
HWY_INLINE Column high_words_of(const Sum& sum) {
  const ColumnTag d;
  const hn::RebindToUnsigned<ColumnTag> words;
  const auto even = sum([=](Column a, Column b) HWY_ATTR {
    return hn::MulEven(hn::BitCast(words, a), hn::BitCast(words, b));
  });
  const auto odd = sum([=](Column a, Column b) HWY_ATTR {
    return hn::MulEven(hn::BitCast(words, hn::Shuffle2301(a)),
                       hn::BitCast(words, hn::Shuffle2301(b)));
  });
  return hn::OddEven(hn::BitCast(d, odd), hn::Shuffle2301(hn::BitCast(d, even)));
}

HWY_INLINE Column high_words(Column a, Column b) {
  return high_words_of([=](const auto multiply) HWY_ATTR { return multiply(a, b); });
}

/// The weights of each pixel of a band, along each axis.
template <int Count, int Bits>
class BandWeights {
 public:
  HWY_INLINE explicit BandWeights(const BandTaps& taps) {
    const ColumnTag d;
    HWY_UNROLL(2)
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const Column fractions = hn::Load(d, taps.fractions[axis]);
      if constexpr (Count == 2) {
        constexpr int dropped = math::place_bits - Bits;
        at[axis][1] = hn::ShiftRight<dropped>(hn::Add(fractions, hn::Set(d, 1 << dropped >> 1)));
        at[axis][0] = hn::Sub(hn::Set(d, 1 << Bits), at[axis][1]);
      } else {
        find_cubic(fractions, at[axis]);
      }
    }
  }

  Column at[2][Count];

 private:
  // This is `math::tap_weights`. Its first factors are unsigned, and only the high words of its
  // products count.
  static HWY_INLINE void find_cubic(Column t, Column* weights) {
    const ColumnTag d;
    const auto scaled = [=](Column a, Column b) HWY_ATTR {
      constexpr int shift = 50 - Bits - 32;
      return hn::ShiftRight<shift>(hn::Add(high_words(a, b), hn::Set(d, 1 << shift >> 1)));
    };
    const auto times = [=](Column value, int factor)
                           HWY_ATTR { return hn::Mul(value, hn::Set(d, factor)); };
    const Column one = hn::Set(d, 1 << Bits);
    const Column rest = hn::Sub(hn::Set(d, 1 << math::place_bits), t);
    weights[0] = hn::Neg(scaled(hn::Mul(t, rest), times(rest, 3)));
    weights[3] = hn::Neg(scaled(hn::Mul(t, rest), times(t, 3)));
    weights[1] = hn::Sub(
        one, scaled(hn::Mul(t, t), hn::Sub(hn::Set(d, 9 << math::place_bits), times(t, 5))));
    weights[2] = hn::Sub(hn::Sub(one, weights[0]), hn::Add(weights[1], weights[3]));
  }
};

/// The words of one row of taps.
template <int Bytes>
struct TapWords {
  HWY_INLINE TapWords(const BandTaps& taps, int row) {
    HWY_UNROLL(4)
    for (int i = 0; i < blocks; ++i) columns[i] = load_columns(taps.row(row), i * block_bytes);
  }

  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): callers never index by a weight_slot of -1.
  HWY_INLINE Column operator[](int word) const { return columns[word / 4].at[word % 4]; }

  static constexpr int blocks = (Bytes + block_bytes - 1) / block_bytes;
  FourColumns columns[blocks];
};

// In each of these, `run` stores a band's pixels, and sets flaws[slot] to a column that isn't 0
// where a tap's sample in that slot isn't full scale.

template <int Slots, int Count>
struct ByteInterpolator {
  using Sample = std::uint8_t;
  static constexpr int bits = math::tap_bits<true>;

  static HWY_INLINE void run(const BandTaps& taps, bool /*is_signed*/, Sample* result,
                             Column* flaws) {
    const BandWeights<Count, bits> weights(taps);
    // Each word gets one slot's taps, with the first two in its even bytes.
    alignas(16) static constexpr std::array<std::uint8_t, block_bytes> order = [] {
      std::array<std::uint8_t, block_bytes> bytes{};
      for (int i = 0; i < 4 * Slots; ++i)
        bytes[i] = (i % 2 * 2 + i / 2 % 2) % Count * Slots + i / 4;
      return bytes;
    }();
    const ColumnTag d;
    const Column even = hn::Set(d, 0x00ff00ff);
    const auto pair = [&](int tap) HWY_ATTR {
      return hn::Or(hn::And(weights.at[0][tap], hn::Set(d, 0xffff)),
                    hn::ShiftLeft<16>(weights.at[0][tap + 1]));
    };
    Column sums[Slots];
    for (Column& sum : sums) sum = hn::Set(d, 1 << (2 * bits - 1));
    HWY_UNROLL(4)
    for (int row = 0; row < Count; ++row) {
      const FourColumns words = load_columns(taps.row(row), 0, order.data());
      HWY_UNROLL(4)
      for (int s = 0; s < Slots; ++s) {
        Column line = add_products(d, hn::And(words.at[s], even), pair(0), hn::Zero(d));
        if constexpr (Count == 4)
          line = add_products(d, hn::And(hn::ShiftRight<8>(words.at[s]), even), pair(2), line);
        sums[s] = hn::Add(sums[s], hn::Mul(line, weights.at[1][row]));
        flaws[s] = hn::Or(flaws[s], hn::Not(words.at[s]));
      }
    }
    const hn::Rebind<Sample, ColumnTag> bytes;
    store_slots<Slots>(
        bytes,
        [&](int s) HWY_ATTR { return hn::DemoteTo(bytes, hn::ShiftRight<2 * bits>(sums[s])); },
        result);
  }
};

// Signed samples are raised to be unsigned, and the results lowered.
template <int Slots, int Count>
struct DeepInterpolator {
  using Sample = std::uint16_t;
  static constexpr int bits = math::tap_bits<false>;

  static HWY_INLINE void run(const BandTaps& taps, bool is_signed, Sample* result, Column* flaws) {
    const ColumnTag d;
    const Column signs = hn::Set(d, is_signed ? INT32_MIN + 0x8000 : 0);
    const Column full = hn::Set(d, 0xffff);
    const auto sample_of = [&](const Words& words, int k, int slot) HWY_ATTR {
      const Column word = hn::Xor(words[(k * Slots + slot) / 2], signs);
      const Column sample =
          hn::And((k * Slots + slot) % 2 == 0 ? word : hn::ShiftRight<16>(word), full);
      flaws[slot] = hn::Or(flaws[slot], hn::Xor(sample, full));
      return sample;
    };
    Column levels[Slots];
    if constexpr (Count == 2) {
      sum_linear(taps, sample_of, levels);
    } else {
      sum_cubic(taps, sample_of, levels);
    }
    const hn::Rebind<Sample, ColumnTag> narrow;
    store_slots<Slots>(
        narrow,
        [&](int s) HWY_ATTR {
          return hn::Xor(hn::DemoteTo(narrow, levels[s]), hn::Set(narrow, is_signed ? 0x8000 : 0));
        },
        result);
  }

 private:
  using Words = TapWords<2 * Slots * Count>;

  // No weight is negative, so a row's sum fits an unsigned word.
  template <class SampleOf>
  static HWY_INLINE void sum_linear(const BandTaps& taps, const SampleOf& sample_of,
                                    Column* levels) {
    const BandWeights<Count, bits> weights(taps);
    const Words upper(taps, 0);
    const Words lower(taps, 1);
    HWY_UNROLL(4)
    for (int s = 0; s < Slots; ++s) {
      const auto line = [&](const Words& words) HWY_ATTR {
        const Column left = sample_of(words, 0, s);
        return hn::Add(hn::ShiftLeft<bits>(left),
                       hn::Mul(hn::Sub(sample_of(words, 1, s), left), weights.at[0][1]));
      };
      const Column top = line(upper);
      const Column bottom = line(lower);
      levels[s] = high_words_of([&](const auto multiply) HWY_ATTR {
        return hn::Add(hn::Add(multiply(top, weights.at[1][0]), multiply(bottom, weights.at[1][1])),
                       hn::Set(hn::ScalableTag<std::uint64_t>(), 1U << 31));
      });
    }
  }

  // Doubles hold the sums exactly.
  template <class SampleOf>
  static HWY_INLINE void sum_cubic(const BandTaps& taps, const SampleOf& sample_of,
                                   Column* levels) {
    const BandWeights<Count, bits> weights(taps);
    Doubles across[Count];
    for (int k = 0; k < Count; ++k) across[k] = Doubles::of(weights.at[0][k]);
    Doubles sums[Slots];
    for (Doubles& sum : sums) sum = Doubles::all(0.5);
    for (int row = 0; row < Count; ++row) {
      const Words words(taps, row);
      Doubles down = Doubles::all(0);
      down.add_product(Doubles::of(weights.at[1][row]), Doubles::all(0x1p-32));
      HWY_UNROLL(4)
      for (int s = 0; s < Slots; ++s) {
        Doubles line = Doubles::all(0);
        HWY_UNROLL(4)
        for (int k = 0; k < Count; ++k)
          line.add_product(Doubles::of(sample_of(words, k, s)), across[k]);
        sums[s].add_product(line, down);
      }
    }
    for (int s = 0; s < Slots; ++s) levels[s] = sums[s].floor();
  }
};

template <int Slots, int Count>
struct FloatInterpolator {
  using Sample = float;
  using Tag = hn::ScalableTag<float>;
  static constexpr int bits = math::tap_bits<false>;

  static HWY_INLINE void run(const BandTaps& taps, bool /*is_signed*/, Sample* result,
                             Column* flaws) {
    if (HWY_UNLIKELY(!interpolate_finite(taps, result, flaws))) interpolate_any(taps, -1, result);
  }

  /// Takes any floats. Colour is weighted by the samples in `weight_slot`, unless that is -1.
  static HWY_NOINLINE void interpolate_any(const BandTaps& taps, int weight_slot, Sample* result) {
    const Tag d;
    const BandWeights<Count, bits> weights(taps);
    const Weigher<false> across(taps, weights, 0);
    const auto is_weighted = [=](int slot) { return weight_slot >= 0 && slot != weight_slot; };
    hn::Vec<Tag> lines[Count][Slots];
    for (int row = 0; row < Count; ++row) {
      const TapWords<4 * Slots * Count> words(taps, row);
      const auto sample = [&](int k, int slot)
                              HWY_ATTR { return hn::BitCast(d, words[k * Slots + slot]); };
      for (int s = 0; s < Slots; ++s)
        lines[row][s] = across([&](int k) HWY_ATTR {
          return is_weighted(s) ? weighted_floats(sample(k, s), sample(k, weight_slot))
                                : sample(k, s);
        });
    }
    const Weigher<false> down(taps, weights, 1);
    hn::Vec<Tag> sums[Slots];
    for (int s = 0; s < Slots; ++s)
      sums[s] = hn::Add(down([&](int k) HWY_ATTR { return lines[k][s]; }), hn::Zero(d));
    store_slots<Slots>(
        d,
        [&](int s) HWY_ATTR {
          return is_weighted(s) ? floats_over_alpha(sums[s], sums[weight_slot])
                                : canonical(sums[s]);
        },
        result);
  }

 private:
  // With `IsFinite`, it leaves out what only infinities and NaNs need.
  template <bool IsFinite>
  class Weigher {
   public:
    HWY_INLINE Weigher(const BandTaps& taps, const BandWeights<Count, bits>& weights, int axis)
        : is_early_(hn::RebindMask(Tag(), hn::Lt(hn::Load(ColumnTag(), taps.fractions[axis]),
                                                 hn::Set(ColumnTag(), 1 << 15)))) {
      for (int k = 0; k < Count; ++k)
        shares_[k] = hn::Mul(hn::ConvertTo(Tag(), weights.at[axis][k]), hn::Set(Tag(), 0x1p-16F));
    }

    template <class At>
    HWY_INLINE hn::Vec<Tag> operator()(const At& at) const {
      constexpr int before = Count / 2 - 1;
      const auto nearest = hn::IfThenElse(is_early_, at(before), at(before + 1));
      if constexpr (IsFinite) {
        // The anchor adds nothing, so the two middle taps make one term.
        const auto term = [&](auto share, auto tap)
                              HWY_ATTR { return hn::Mul(share, hn::Sub(tap, nearest)); };
        const auto middle = term(hn::IfThenElse(is_early_, shares_[before + 1], shares_[before]),
                                 hn::IfThenElse(is_early_, at(before + 1), at(before)));
        if constexpr (Count == 2) {
          return hn::Add(nearest, middle);
        } else {
          return hn::Add(
              nearest, hn::Add(hn::Add(term(shares_[0], at(0)), middle), term(shares_[3], at(3))));
        }
      }
      const auto anchor = anchors_of(nearest);
      auto sum = hn::Zero(Tag());
      HWY_UNROLL(4)
      for (int k = 0; k < Count; ++k) {
        sum = hn::IfThenElse(hn::Eq(shares_[k], hn::Zero(Tag())), sum,
                             hn::Add(sum, hn::Mul(shares_[k], hn::Sub(at(k), anchor))));
      }
      return hn::Add(anchor, sum);
    }

   private:
    hn::Mask<Tag> is_early_;
    hn::Vec<Tag> shares_[Count];
  };

  // Returns false if some results may not be finite.
  static HWY_INLINE bool interpolate_finite(const BandTaps& taps, Sample* result, Column* flaws) {
    const Tag d;
    const BandWeights<Count, bits> weights(taps);
    const Weigher<true> across(taps, weights, 0);
    hn::Vec<Tag> lines[Count][Slots];
    HWY_UNROLL(2)
    for (int row = 0; row < Count; ++row) {
      const TapWords<4 * Slots * Count> words(taps, row);
      HWY_UNROLL(4)
      for (int s = 0; s < Slots; ++s) {
        lines[row][s] =
            across([&](int k) HWY_ATTR { return hn::BitCast(d, words[k * Slots + s]); });
        for (int k = 0; k < Count; ++k)
          flaws[s] = hn::Or(flaws[s],
                            hn::Xor(words[k * Slots + s], hn::BitCast(ColumnTag(), hn::Set(d, 1))));
      }
    }
    const Weigher<true> down(taps, weights, 1);
    auto all = hn::Zero(d);
    store_slots<Slots>(
        d,
        [&](int s) HWY_ATTR {
          const auto sample =
              hn::Add(down([&](int k) HWY_ATTR { return lines[k][s]; }), hn::Zero(d));
          all = hn::Add(all, sample);
          return sample;
        },
        result);
    return hn::AllTrue(d, hn::IsFinite(all));
  }
};

/// Stores a band's integer pixels, with colour weighted by alpha, which is the first slot or the
/// last. Returns a column that isn't 0 where a pixel has a translucent tap.
template <class T, int Slots, int Count>
HWY_NOINLINE Column interpolate_weighted(const BandTaps& taps, bool has_alpha_first, T* result) {
  constexpr int size = sizeof(T);
  constexpr int bits = math::tap_bits<false>;
  const ColumnTag d;
  const BandWeights<Count, bits> weights(taps);
  const int alpha_slot = has_alpha_first ? 0 : Slots - 1;
  // A row's sum has more than 32 bits, so its high and low parts are summed down apart.
  LongSums highs[Slots];
  LongSums lows[Slots];
  for (int s = 0; s < Slots; ++s) highs[s] = lows[s] = LongSums::half_of(0);
  Column flaws = hn::Zero(d);
  for (int row = 0; row < Count; ++row) {
    const TapWords<size * Slots * Count> words(taps, row);
    const auto sample = [&](int k, int slot) HWY_ATTR {
      const int byte = (k * Slots + slot) * size;
      const Column top = hn::ShiftLeftSame(words[byte / 4], 32 - 8 * (byte % 4 + size));
      const Column level = hn::ShiftRight<32 - 8 * size>(top);
      return std::is_signed_v<T> ? level : hn::And(level, hn::Set(d, math::Traits<T>::full));
    };
    Column alphas[Count];
    for (int k = 0; k < Count; ++k) {
      alphas[k] = sample(k, alpha_slot);
      flaws = hn::Or(flaws, hn::Xor(alphas[k], hn::Set(d, math::Traits<T>::full)));
    }
    for (int s = 0; s < Slots; ++s) {
      LongSums line = LongSums::half_of(0);
      for (int k = 0; k < Count; ++k)
        line.add_product(s == alpha_slot ? hn::ShiftLeft<math::term_bits<T>>(alphas[k])
                                         : weighted_terms<T>(sample(k, s), alphas[k]),
                         weights.at[0][k]);
      highs[s].add_product(line.shifted(bits), weights.at[1][row]);
      lows[s].add_product(hn::And(line.shifted(0), hn::Set(d, (1 << bits) - 1)),
                          weights.at[1][row]);
    }
  }
  Column means[Slots];
  for (int s = 0; s < Slots; ++s) {
    highs[s].add_product(lows[s].shifted(bits), hn::Set(d, 1));
    means[s] = highs[s].shifted(bits);
  }
  const hn::Rebind<T, ColumnTag> narrow;
  store_slots<Slots>(
      narrow,
      [&](int s) HWY_ATTR {
        return hn::DemoteTo(narrow, s == alpha_slot
                                        ? levels_of<T>(means[s])
                                        : levels_over_alpha<T>(means[s], means[alpha_slot]));
      },
      result);
  return flaws;
}

#endif

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
// NOLINTEND(modernize-avoid-c-arrays)
HWY_AFTER_NAMESPACE();

#endif
