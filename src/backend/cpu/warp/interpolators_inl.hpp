// Interpolates a band of a warp's pixels, each in a lane, with the arithmetic of
// `math::interpolate`. Alpha weights nothing here, so each interpolator also finds the pixels that
// have translucent taps.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_INTERPOLATORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_INTERPOLATORS_INL
#undef PIXFUSE_CPU_INTERPOLATORS_INL
#else
#define PIXFUSE_CPU_INTERPOLATORS_INL
#endif

#include "backend/cpu/bands_inl.hpp"
#include "backend/cpu/warp/places.hpp"

HWY_BEFORE_NAMESPACE();
// NOLINTBEGIN(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// Where a band's taps lie: each pixel's first, and the distance to the next row of them.
struct BandTaps {
  struct Row {
    const std::uint8_t* operator[](int pixel) const { return origin + offsets[pixel]; }

    const std::uint8_t* origin;
    const std::ptrdiff_t* offsets;
  };

  [[nodiscard]] HWY_INLINE Row row(int tap) const {
    return {firsts.origin + tap * stride_bytes, firsts.offsets};
  }

  Row firsts;
  std::ptrdiff_t stride_bytes;
  int first_pixel;  ///< In the tile's row.
};

/// The weights of each pixel of a tile's row, along each axis.
template <int Count, int Bits>
class TileWeights {
 public:
  explicit TileWeights(const std::array<Taps, 2>& taps) : taps_(taps) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (int i = 0; i < warp_tile_width; ++i) {
        std::array<int, Count> own;
        math::tap_weights<Count, Bits>(taps[axis].fractions[i], own.data());
        for (int k = 0; k < Count; ++k) weights_[axis][k][i] = own[k];
      }
    }
  }

  [[nodiscard]] HWY_INLINE Column at(int axis, int tap, int pixel) const {
    return hn::Load(ColumnTag(), &weights_[axis][tap][pixel]);
  }
  [[nodiscard]] HWY_INLINE Column fractions(int axis, int pixel) const {
    return hn::Load(ColumnTag(), &taps_[axis].fractions[pixel]);
  }

 private:
  const std::array<Taps, 2>& taps_;
  std::array<std::array<TileRow<std::int32_t>, Count>, 2> weights_;
};

/// The words of one row of taps.
template <int Bytes>
struct TapWords {
  HWY_INLINE TapWords(const BandTaps& taps, int row) {
    HWY_UNROLL(4)
    for (int i = 0; i < blocks; ++i) columns[i] = load_columns(taps.row(row), i * block_bytes);
  }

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

  static HWY_INLINE void run(const BandTaps& taps, const TileWeights<Count, bits>& weights,
                             bool /*is_signed*/, Sample* result, Column* flaws) {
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
      return hn::Or(hn::And(weights.at(0, tap, taps.first_pixel), hn::Set(d, 0xffff)),
                    hn::ShiftLeft<16>(weights.at(0, tap + 1, taps.first_pixel)));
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
        sums[s] = hn::Add(sums[s], hn::Mul(line, weights.at(1, row, taps.first_pixel)));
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

// Doubles hold the sums exactly. Signed samples are raised to be unsigned, and the results lowered.
template <int Slots, int Count>
struct DeepInterpolator {
  using Sample = std::uint16_t;
  static constexpr int bits = math::tap_bits<false>;

  static HWY_INLINE void run(const BandTaps& taps, const TileWeights<Count, bits>& weights,
                             bool is_signed, Sample* result, Column* flaws) {
    const ColumnTag d;
    const Column signs = hn::Set(d, is_signed ? INT32_MIN + 0x8000 : 0);
    const Column full = hn::Set(d, 0xffff);
    Doubles across[Count];
    for (int k = 0; k < Count; ++k) across[k] = Doubles::of(weights.at(0, k, taps.first_pixel));
    Doubles sums[Slots];
    for (Doubles& sum : sums) sum = Doubles::all(0.5);
    for (int row = 0; row < Count; ++row) {
      const TapWords<2 * Slots * Count> words(taps, row);
      Doubles down = Doubles::all(0);
      down.add_product(Doubles::of(weights.at(1, row, taps.first_pixel)), Doubles::all(0x1p-32));
      HWY_UNROLL(4)
      for (int s = 0; s < Slots; ++s) {
        Doubles line = Doubles::all(0);
        HWY_UNROLL(4)
        for (int k = 0; k < Count; ++k) {
          const Column word = hn::Xor(words[(k * Slots + s) / 2], signs);
          const Column sample =
              hn::And((k * Slots + s) % 2 == 0 ? word : hn::ShiftRight<16>(word), full);
          line.add_product(Doubles::of(sample), across[k]);
          flaws[s] = hn::Or(flaws[s], hn::Xor(sample, full));
        }
        sums[s].add_product(line, down);
      }
    }
    const hn::Rebind<Sample, ColumnTag> narrow;
    store_slots<Slots>(
        narrow,
        [&](int s) HWY_ATTR {
          return hn::Xor(hn::DemoteTo(narrow, sums[s].floor()),
                         hn::Set(narrow, is_signed ? 0x8000 : 0));
        },
        result);
  }
};

template <int Slots, int Count>
struct FloatInterpolator {
  using Sample = float;
  using Tag = hn::ScalableTag<float>;
  static constexpr int bits = math::tap_bits<false>;

  class Weigher {
   public:
    HWY_INLINE Weigher(const TileWeights<Count, bits>& weights, int axis, int pixel)
        : is_early_(hn::RebindMask(
              Tag(), hn::Lt(weights.fractions(axis, pixel), hn::Set(ColumnTag(), 1 << 15)))) {
      for (int k = 0; k < Count; ++k)
        shares_[k] =
            hn::Mul(hn::ConvertTo(Tag(), weights.at(axis, k, pixel)), hn::Set(Tag(), 0x1p-16F));
    }

    template <class At>
    HWY_INLINE hn::Vec<Tag> operator()(const At& at) const {
      const auto anchor = anchors_of(hn::IfThenElse(is_early_, at(Count / 2 - 1), at(Count / 2)));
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

  static HWY_INLINE void run(const BandTaps& taps, const TileWeights<Count, bits>& weights,
                             bool /*is_signed*/, Sample* result, Column* flaws) {
    const Tag d;
    const Weigher across(weights, 0, taps.first_pixel);
    hn::Vec<Tag> lines[Count][Slots];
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
    const Weigher down(weights, 1, taps.first_pixel);
    store_slots<Slots>(
        d,
        [&](int s) HWY_ATTR {
          return canonical(hn::Add(down([&](int k) HWY_ATTR { return lines[k][s]; }), hn::Zero(d)));
        },
        result);
  }
};

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
// NOLINTEND(modernize-avoid-c-arrays)
HWY_AFTER_NAMESPACE();

#endif
