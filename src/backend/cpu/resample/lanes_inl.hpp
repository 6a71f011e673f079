// What the resamplers do to the 32-bit lanes of a vector, where Highway has no operation for it.
//
// Included once for each SIMD target, so it has Highway's toggling guard.
#if defined(PIXFUSE_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_LANES_INL
#undef PIXFUSE_CPU_LANES_INL
#else
#define PIXFUSE_CPU_LANES_INL
#endif

#include "backend/cpu/bands_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// Picks each lane's word from so many vectors.
template <int Vectors>
class LanePicker {
 public:
  HWY_INLINE explicit LanePicker(const std::int32_t* places)
      : places_(hn::LoadU(ColumnTag(), places)) {}

  /// source(i) gives each of the vectors.
  template <class Source>
  [[nodiscard]] HWY_INLINE Column from(const Source& source) const {
    const ColumnTag d;
    constexpr int at_once = HWY_TARGET == HWY_AVX3 && Vectors > 1 ? 2 : 1;
    const auto among = [&](int first) HWY_ATTR -> Column {
#if HWY_TARGET == HWY_AVX3
      if (first + 1 < Vectors)
        return {_mm512_permutex2var_epi32(source(first).raw, places_.raw, source(first + 1).raw)};
#endif
      return hn::TableLookupLanes(
          source(first), hn::IndicesFromVec(d, hn::And(places_, hn::Set(d, band_rows - 1))));
    };
    Column picked = among(0);
    HWY_UNROLL(4)
    for (int v = at_once; v < Vectors; v += at_once)
      picked = hn::IfThenElse(hn::Gt(places_, hn::Set(d, v * band_rows - 1)), among(v), picked);
    return picked;
  }

  HWY_INLINE Column operator()(const std::int32_t* words) const {
    return from([=](std::ptrdiff_t v)
                    HWY_ATTR { return hn::LoadU(ColumnTag(), words + v * band_rows); });
  }

 private:
  Column places_;
};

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

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
