// Picks 32-bit lanes from several vectors, for which Highway has no operation.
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

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
