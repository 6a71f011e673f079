// Loops shared by the Highway code. Included once for each SIMD target, so it has Highway's
// toggling guard.
#if defined(PIXFUSE_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_VECTORS_INL
#undef PIXFUSE_CPU_VECTORS_INL
#else
#define PIXFUSE_CPU_VECTORS_INL
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "backend/cpu/prefetch.hpp"
#include "math/real.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls body(d, i) to cover `count` lanes of T: whole vectors, then single lanes. The body must
/// capture by value, or the compiler reloads its pointers after every store of bytes.
template <class T, class Body>
HWY_INLINE void for_each_vector(std::size_t count, const Body body) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  std::size_t i = 0;
  HWY_UNROLL(2)
  for (; i + lanes <= count; i += lanes) body(d, i);
  for (; i < count; ++i) body(hn::CappedTag<T, 1>(), i);
}

/// Calls body(i) to cover `count` items with groups of `size`. The last group moves back to end
/// with the last item, and may repeat some, so the body must not write what it reads. If there are
/// fewer items than a group, the arrays need slack.
template <class Body>
HWY_INLINE void for_each_group(std::size_t count, std::size_t size, const Body body) {
  const std::size_t last = count > size ? count - size : 0;
  for (std::size_t i = 0; i < count; i += size) body(i < last ? i : last);
}

/// Does as `for_each_group`. Each group but the first and the last starts where `row` is aligned,
/// since a load or a store that straddles two cache lines takes twice as long.
template <class T, class Body>
HWY_INLINE void for_each_aligned_group(const T* row, std::size_t count, std::size_t size,
                                       const Body body) {
  const std::size_t last = count > size ? count - size : 0;
  const std::size_t late_bytes =
      reinterpret_cast<std::uintptr_t>(row) % HWY_MIN(size * sizeof(T), 64);
  for (std::size_t i = 0, next = size - late_bytes / sizeof(T);; next += size) {
    body(i);
    if (i == last) return;
    i = next < last ? next : last;
  }
}

/// Adds to each 32-bit lane the two products of the 16-bit halves of `a` and `b` there.
template <class D, class A, class B>
HWY_INLINE hn::Vec<D> add_products(D d, A a, B b, hn::Vec<D> sum) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, sum.raw + static_cast<std::int16_t>(a.raw) * static_cast<std::int16_t>(b.raw) +
                        (a.raw >> 16) * (b.raw >> 16));
#else
  const hn::Repartition<std::int16_t, D> halves;
  auto more = hn::Zero(d);
  const auto some = hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                  hn::Zero(d), more);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, more));
#endif
}

/// Does as `math::float_order`.
template <class V>
HWY_INLINE V float_order(V bits) {
  return hn::Xor(bits, hn::And(hn::ShiftRight<31>(bits), hn::Set(hn::DFromV<V>(), INT32_MAX)));
}

/// Does as `math::times_plus`.
template <class V>
HWY_INLINE V times_plus(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  const hn::DFromV<V> d;
  std::array<std::array<float, hn::MaxLanes(d)>, 3> lanes;
  hn::StoreU(a, d, lanes[0].data());
  hn::StoreU(b, d, lanes[1].data());
  hn::StoreU(c, d, lanes[2].data());
  for (std::size_t i = 0; i < lanes[0].size(); ++i)
    lanes[0][i] = math::times_plus(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::LoadU(d, lanes[0].data());
#endif
}

/// Does as `math::canonical`.
template <class V>
HWY_INLINE V canonical(V floats) {
  const hn::DFromV<V> d;
  return hn::IfThenElse(hn::IsNaN(floats),
                        hn::BitCast(d, hn::Set(hn::RebindToSigned<decltype(d)>(), 0x7fc00000)),
                        floats);
}

/// Does as `math::Weighing::anchor`, which gives 0 for a float that isn't finite.
template <class V>
HWY_INLINE V anchors_of(V floats) {
  return hn::IfThenElseZero(hn::Lt(hn::Abs(floats), hn::Inf(hn::DFromV<V>())), floats);
}

/// Sets result[i] to compute(i) in a plain loop, which the compiler vectorises for this target.
template <class T, class Compute>
HWY_INLINE void generate(T* result, std::size_t begin, std::size_t end, const Compute compute) {
  for (std::size_t i = begin; i < end; ++i) result[i] = static_cast<T>(compute(i));
}

/// Prefetches `vectors` vectors, starting `distance_bytes` past `reading`. The processor's own
/// prefetching falls behind while the rest of a program works on a block.
template <class D, class T>
HWY_INLINE void fetch_ahead(D d, const T* reading, std::size_t vectors,
                            std::size_t distance_bytes = 4096) {
  for (std::size_t offset = 0; offset < vectors * hn::Lanes(d) * sizeof(T); offset += 64)
    prefetch_past(reading, distance_bytes + offset);
}

/// Loads samples into lanes that are at least as wide as the samples.
template <class D, class T>
HWY_INLINE auto load_wide(D d, const T* samples) {
  if constexpr (sizeof(T) == sizeof(hn::TFromD<D>)) {
    return hn::BitCast(d, hn::LoadU(hn::Rebind<T, D>(), samples));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), samples));
  }
}

/// Interleaves the vectors that get(slot) gives.
template <int Slots, class D, class Get>
HWY_INLINE void store_slots(D d, const Get& get, hn::TFromD<D>* to) {
  if constexpr (Slots == 1) hn::StoreU(get(0), d, to);
  if constexpr (Slots == 2) hn::StoreInterleaved2(get(0), get(1), d, to);
  if constexpr (Slots == 3) hn::StoreInterleaved3(get(0), get(1), get(2), d, to);
  if constexpr (Slots == 4) hn::StoreInterleaved4(get(0), get(1), get(2), get(3), d, to);
}

/// Loads a vector from bytes of any alignment.
template <class D>
HWY_INLINE hn::Vec<D> load_bytes(D d, const void* bytes) {
#if HWY_TARGET == HWY_SCALAR
  hn::TFromD<D> lane;
  std::memcpy(&lane, bytes, sizeof lane);
  return hn::Set(d, lane);
#else
  return hn::BitCast(
      d, hn::LoadU(hn::Repartition<std::uint8_t, D>(), static_cast<const std::uint8_t*>(bytes)));
#endif
}

template <class D>
HWY_INLINE void store_bytes(hn::Vec<D> vector, [[maybe_unused]] D d, void* bytes) {
#if HWY_TARGET == HWY_SCALAR
  std::memcpy(bytes, &vector.raw, sizeof vector.raw);
#else
  const hn::Repartition<std::uint8_t, D> narrow;
  hn::StoreU(hn::BitCast(narrow, vector), narrow, static_cast<std::uint8_t*>(bytes));
#endif
}

/// Stores the low half of each lane of two vectors.
template <class V, class T>
HWY_INLINE void store_low_halves(V early, V late, T* to) {
#if HWY_TARGET == HWY_SCALAR
  to[0] = static_cast<T>(early.raw);
  to[1] = static_cast<T>(late.raw);
#else
  const hn::Repartition<T, hn::DFromV<V> > d;
  hn::StoreU(hn::ConcatEven(d, hn::BitCast(d, late), hn::BitCast(d, early)), d, to);
#endif
}

/// Fills whole vectors of `bytes` from the low byte of each lane of make(d, i), whose lanes have 32
/// bits. Meanwhile it prefetches as many bytes from `upcoming`. Returns how many bytes it filled.
template <class Make>
HWY_INLINE std::size_t generate_bytes([[maybe_unused]] std::size_t count,
                                      [[maybe_unused]] std::uint8_t* bytes,
                                      [[maybe_unused]] Upcoming upcoming,
                                      [[maybe_unused]] const Make make) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::int32_t> d;
  const hn::Repartition<std::uint16_t, decltype(d)> d16;
  const hn::Repartition<std::uint8_t, decltype(d)> d8;
  const auto make_16_bit = [=](std::size_t first) HWY_ATTR {
    const auto low = hn::BitCast(d16, make(d, first));
    return hn::BitCast(d8,
                       hn::ConcatEven(d16, hn::BitCast(d16, make(d, first + hn::Lanes(d))), low));
  };
  for (; i + hn::Lanes(d8) <= count; i += hn::Lanes(d8)) {
    prefetch_past(upcoming.input, i);
    prefetch_past(upcoming.output, i);
    const auto low = make_16_bit(i);
    hn::StoreU(hn::ConcatEven(d8, make_16_bit(i + hn::Lanes(d16)), low), d8, bytes + i);
  }
#endif
  return i;
}

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
