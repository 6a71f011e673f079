// The wide sums of math/weighted.hpp, and its weighting by alpha, on vectors.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_WEIGHING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_WEIGHING_INL
#undef PIXFUSE_CPU_WEIGHING_INL
#else
#define PIXFUSE_CPU_WEIGHING_INL
#endif

#include <type_traits>

#include "backend/cpu/bands_inl.hpp"
#include "math/weighted.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// A 64-bit sum for each lane of a column.
class LongSums {
 public:
  /// Sums that start as half of 2^bits, so that `shifted` rounds them.
  static HWY_INLINE LongSums half_of(int bits) {
    LongSums sums;
    sums.even_ = sums.odd_ = hn::Set(Tag(), std::int64_t{1} << bits >> 1);
    return sums;
  }

#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void add_product(Column a, Column b) {
    even_.raw += std::int64_t{a.raw} * b.raw;
  }
  [[nodiscard]] HWY_INLINE Column shifted(int bits) const {
    return hn::Set(ColumnTag(), static_cast<std::int32_t>(even_.raw >> bits));
  }
#else
  HWY_INLINE void add_product(Column a, Column b) {
    const auto odd_lanes = [](Column both) HWY_ATTR { return hn::Shuffle2301(both); };
    even_ = hn::Add(even_, hn::MulEven(a, b));
    odd_ = hn::Add(odd_, hn::MulEven(odd_lanes(a), odd_lanes(b)));
  }

  /// Shifts the sums right. The results must fit 32 bits.
  [[nodiscard]] HWY_INLINE Column shifted(int bits) const {
    const ColumnTag d;
    if (bits >= 32)
      return hn::ShiftRightSame(
          hn::OddEven(hn::BitCast(d, odd_), hn::Shuffle2301(hn::BitCast(d, even_))), bits - 32);
    const auto even = hn::ShiftRightSame(hn::BitCast(hn::RebindToUnsigned<Tag>(), even_), bits);
    return hn::OddEven(hn::BitCast(d, hn::ShiftLeftSame(odd_, 32 - bits)), hn::BitCast(d, even));
  }
#endif

 private:
  using Tag = hn::ScalableTag<std::int64_t>;

  hn::Vec<Tag> even_;
  hn::Vec<Tag> odd_;
};

#if HWY_TARGET != HWY_SCALAR

/// Where alpha lies among a vector's 32-bit samples. Each 16-byte block holds whole pixels.
class AlphaLanes {
 public:
  HWY_INLINE AlphaLanes(int slots, int alpha_slot) {
    const ColumnTag d;
    const Column lane = hn::And(hn::Iota(d, 0), hn::Set(d, 3));
    const Column alpha = hn::Add(hn::AndNot(hn::Set(d, slots - 1), lane), hn::Set(d, alpha_slot));
    bytes_ = hn::Add(hn::Mul(alpha, hn::Set(d, 0x04040404)), hn::Set(d, 0x03020100));
    is_alpha_ = hn::Eq(lane, alpha);
  }

  /// Puts each pixel's alpha in all its lanes.
  template <class V>
  [[nodiscard]] HWY_INLINE V spread(V values) const {
    return hn::BitCast(hn::DFromV<V>(),
                       hn::TableLookupBytes(hn::BitCast(ColumnTag(), values), bytes_));
  }
  template <class V>
  [[nodiscard]] HWY_INLINE V merge(V colors, V alphas) const {
    return hn::IfThenElse(hn::RebindMask(hn::DFromV<V>(), is_alpha_), alphas, colors);
  }

 private:
  Column bytes_;
  hn::Mask<ColumnTag> is_alpha_;
};

/// Does as `math::weighted_term`.
template <class V>
HWY_INLINE V weighted_floats(V color, V alpha) {
  return hn::IfThenZeroElse(hn::Eq(alpha, hn::Zero(hn::DFromV<V>())), hn::Mul(color, alpha));
}

/// Does as `math::unpremultiply`.
template <class V>
HWY_INLINE V floats_over_alpha(V color, V alpha) {
  return hn::IfThenZeroElse(hn::Le(alpha, hn::Zero(hn::DFromV<V>())),
                            canonical(hn::Div(color, alpha)));
}

/// Does as `math::Weighing::term`, for colour that alpha weights.
template <class T>
HWY_INLINE Column weighted_terms(Column color, Column alpha) {
  const ColumnTag d;
  if constexpr (sizeof(T) == 1) {
    const Column product = hn::Mul(color, hn::Mul(alpha, hn::Set(d, 8224)));
    return hn::Add(product, hn::ShiftRight<16>(hn::Add(product, hn::Set(d, 1 << 15))));
  } else {
    constexpr int bits = std::is_signed_v<T> ? 30 : 32;
    constexpr int shift = bits - math::term_bits<T>;
    const hn::Rebind<std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>,
                     ColumnTag>
        products;
    const hn::ScalableTag<std::uint64_t> wide;
    const auto scaled = [=](auto product) HWY_ATTR {
      const auto whole =
          hn::MulEven(hn::BitCast(products, product),
                      hn::Set(products, ((math::i64{1} << bits) - 1) / math::Traits<T>::full));
      return hn::Add(hn::BitCast(wide, whole), hn::Set(wide, 1 << shift >> 1));
    };
    const Column product = hn::Mul(color, alpha);
    const auto even = hn::ShiftRight<shift>(scaled(product));
    const auto odd =
        hn::ShiftLeft<32 - shift>(scaled(hn::ShiftRight<32>(hn::BitCast(wide, product))));
    return hn::OddEven(hn::BitCast(d, odd), hn::BitCast(d, even));
  }
}

/// The level of an average of terms. It is still to be saturated.
template <class T>
HWY_INLINE Column levels_of(Column terms) {
  return hn::ShiftRight<math::term_bits<T>>(
      hn::Add(terms, hn::Set(ColumnTag(), 1 << math::term_bits<T> >> 1)));
}

/// Divides an average of weighted colour by that of alpha. The levels are still to be saturated.
/// The remainder fits 32 bits, even if the products that it comes from overflow.
template <class T>
HWY_INLINE Column levels_over_alpha(Column color, Column alpha) {
  constexpr int full = math::Traits<T>::full;
  const ColumnTag d;
  const hn::Rebind<float, ColumnTag> reals;
  const auto real = [=](Column whole) HWY_ATTR { return hn::ConvertTo(reals, whole); };
  const Column weight = hn::Max(alpha, hn::Set(d, 1));
  const Column half = hn::ShiftRight<1>(weight);
  const auto estimate =
      hn::Div(hn::MulAdd(real(color), hn::Set(reals, full), real(half)), real(weight));
  const Column nearest =
      hn::NearestInt(hn::Clamp(estimate, hn::Set(reals, -2 * full), hn::Set(reals, 2 * full)));
  const Column remainder =
      hn::Sub(hn::Add(hn::Mul(color, hn::Set(d, full)), half), hn::Mul(nearest, weight));
  return hn::IfThenElseZero(hn::Gt(alpha, hn::Zero(d)),
                            hn::Add(nearest, hn::ShiftRight<31>(remainder)));
}

#endif

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
