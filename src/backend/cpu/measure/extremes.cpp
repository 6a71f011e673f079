// Finds the least or the greatest samples of a block, or both.

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "backend/cpu/measure/block_totals.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/measure/extremes.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using math::Statistic;
using std::size_t;

// The least and the greatest of the integers in each of a vector's lanes.
template <Statistic Which, class T>
class IntegerCandidates {
  using Tag = hn::ScalableTag<T>;

 public:
  static constexpr size_t kinds = Which == Statistic::range ? 2 : 1;

  HWY_INLINE void start(const T* samples) { least_ = most_ = hn::LoadU(Tag(), samples); }

  HWY_INLINE void add(const T* samples) {
    if constexpr (Which != Statistic::max) least_ = hn::Min(least_, hn::LoadU(Tag(), samples));
    if constexpr (Which != Statistic::min) most_ = hn::Max(most_, hn::LoadU(Tag(), samples));
  }

  /// Stores each kind of candidate, `pitch` samples after the one before.
  HWY_INLINE void store(T* to, size_t pitch) const {
    hn::StoreU(Which == Statistic::max ? most_ : least_, Tag(), to);
    if constexpr (kinds == 2) hn::StoreU(most_, Tag(), to + pitch);
  }

 private:
  hn::Vec<Tag> least_;
  hn::Vec<Tag> most_;
};

// Three floats for each lane, among which are its least, its greatest, and a NaN if it has any.
// Floats that aren't negative sort as their bits do, and the others in reverse, so the three are
// extremes of the bits, with and without a sign.
template <bool OnlyFinite>
class FloatCandidates {
  using Signed = hn::ScalableTag<std::int32_t>;
  using Unsigned = hn::ScalableTag<std::uint32_t>;

 public:
  static constexpr size_t kinds = 3;

  // With `OnlyFinite`, each starts as a NaN that any finite float of the sign it stands for beats.
  HWY_INLINE void start(const float* samples) {
    least_ = OnlyFinite ? hn::Set(Signed(), INT32_MAX) : load_bytes(Signed(), samples);
    most_ = OnlyFinite ? hn::Set(Signed(), -1) : least_;
    most_unsigned_ = hn::BitCast(Unsigned(), least_);
  }

  HWY_INLINE void add(const float* samples) {
    const auto bits = load_bytes(Signed(), samples);
    const auto is_finite = hn::Lt(hn::And(bits, hn::Set(Signed(), INT32_MAX)),
                                  hn::Set(Signed(), math::float_infinity_bits));
    const auto bits_or = [&](auto known) HWY_ATTR {
      const hn::DFromV<decltype(known)> d;
      return OnlyFinite ? hn::IfThenElse(hn::RebindMask(d, is_finite), hn::BitCast(d, bits), known)
                        : hn::BitCast(d, bits);
    };
    least_ = hn::Min(least_, bits_or(least_));
    most_ = hn::Max(most_, bits_or(most_));
    most_unsigned_ = hn::Max(most_unsigned_, bits_or(most_unsigned_));
  }

  HWY_INLINE void store(float* to, size_t pitch) const {
    store_bytes(least_, Signed(), to);
    store_bytes(most_, Signed(), to + pitch);
    store_bytes(most_unsigned_, Unsigned(), to + 2 * pitch);
  }

 private:
  hn::Vec<Signed> least_;
  hn::Vec<Signed> most_;
  hn::Vec<Unsigned> most_unsigned_;
};

// Raises the totals of some places to the ranks of their samples. Returns whether all are finite.
template <Statistic Which, class T>
HWY_NOINLINE bool rank_samples(const T* samples, size_t count, PlaceTotals& to) {
  int infinite = 0;
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<T, float>) infinite += std::isfinite(samples[i]) ? 0 : 1;
    to.totals[i] = std::max<i64>(to.totals[i], math::rank_at<T>(samples[i], Which, 0));
    if constexpr (Which == Statistic::range)
      to.squares[i] = std::max<i64>(to.squares[i], math::rank_at<T>(samples[i], Which, 1));
  }
  return infinite == 0;
}

// Returns whether each candidate that it found was finite.
template <Statistic Which, class Candidates, class T>
bool add_candidates(const T* samples, size_t count, PlaceTotals& to) {
  constexpr size_t lanes = HWY_LANES(T);
  // Three vectors hold whole pixels, unless they have only one lane.
  constexpr size_t vectors = lanes == 1 ? 12 : 3;
  constexpr size_t stride = vectors * lanes;
  bool are_finite = rank_samples<Which>(samples + count / stride * stride, count % stride, to);
  if (count < stride) return are_finite;
  Candidates best[vectors];  // NOLINT(modernize-avoid-c-arrays)
  HWY_UNROLL(3)
  for (size_t v = 0; v < vectors; ++v) best[v].start(samples + v * lanes);
  for (size_t done = 0; done + stride <= count; done += stride) {
    HWY_UNROLL(3)
    for (size_t v = 0; v < vectors; ++v) best[v].add(samples + done + v * lanes);
  }
  std::array<T, Candidates::kinds * stride> found;
  HWY_UNROLL(3)
  for (size_t v = 0; v < vectors; ++v) best[v].store(&found[v * lanes], stride);
  for (size_t first = 0; first < found.size(); first += stride)
    are_finite = rank_samples<Which>(&found[first], stride, to) && are_finite;
  return are_finite;
}

template <Statistic Which, class T>
void add_extremes(const T* samples, size_t count, PlaceTotals& to) {
  if constexpr (std::is_integral_v<T>) {
    add_candidates<Which, IntegerCandidates<Which, T>>(samples, count, to);
  } else if constexpr (Which != Statistic::range) {
    add_candidates<Which, FloatCandidates<false>>(samples, count, to);
  } else {
    // A float that isn't finite may hide a range's end. Its piece is then read again, from the
    // cache.
    constexpr size_t piece = PlaceTotals::period << 9;
    for (size_t first = 0; first < count; first += piece) {
      const size_t length = std::min(piece, count - first);
      if (!add_candidates<Which, FloatCandidates<false>>(samples + first, length, to))
        add_candidates<Which, FloatCandidates<true>>(samples + first, length, to);
    }
  }
}

void rank_block(Statistic statistic, Sample type, const std::byte* bytes, size_t count,
                PlaceTotals& to) {
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    const auto add = statistic == Statistic::min   ? add_extremes<Statistic::min, T>
                     : statistic == Statistic::max ? add_extremes<Statistic::max, T>
                                                   : add_extremes<Statistic::range, T>;
    add(reinterpret_cast<const T*>(bytes), count, to);
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(rank_block);

void PlaceTotals::add_extremes(math::Statistic statistic, Sample type, const std::byte* samples,
                               std::size_t count) {
  HWY_DYNAMIC_DISPATCH(rank_block)(statistic, type, samples, count, *this);
}

}  // namespace pixfuse::detail::cpu
#endif
