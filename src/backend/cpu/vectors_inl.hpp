// Loops shared by the Highway code. Included once for each SIMD target, so it has Highway's
// toggling guard.
#if defined(PIXFUSE_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_VECTORS_INL
#undef PIXFUSE_CPU_VECTORS_INL
#else
#define PIXFUSE_CPU_VECTORS_INL
#endif

#include <cstddef>
#include <cstdint>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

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

#if HWY_TARGET != HWY_SCALAR
/// Adds to each 32-bit lane the two products of the 16-bit halves of `a` and `b` there.
template <class D, class A, class B>
HWY_INLINE hn::Vec<D> add_products(D d, A a, B b, hn::Vec<D> sum) {
  const hn::Repartition<std::int16_t, D> halves;
  auto more = hn::Zero(d);
  const auto some = hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                  hn::Zero(d), more);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, more));
}
#endif

/// Sets result[i] to compute(i) in a plain loop, which the compiler vectorises for this target.
template <class T, class Compute>
HWY_INLINE void generate(T* result, std::size_t begin, std::size_t end, const Compute compute) {
  for (std::size_t i = begin; i < end; ++i) result[i] = static_cast<T>(compute(i));
}

/// Prefetches `vectors` vectors, starting `distance_bytes` past `reading`. The processor's own
/// prefetching falls behind while the rest of a program works on a block. The address is computed
/// as an integer because it may lie past the image, which a prefetch allows and pointer arithmetic
/// doesn't.
template <class D, class T>
HWY_INLINE void fetch_ahead(D d, const T* reading, std::size_t vectors,
                            std::size_t distance_bytes = 4096) {
  for (std::size_t offset = 0; offset < vectors * hn::Lanes(d) * sizeof(T); offset += 64) {
    const std::uintptr_t address =
        reinterpret_cast<std::uintptr_t>(reading) + distance_bytes + offset;
    hwy::Prefetch(reinterpret_cast<const T*>(address));  // NOLINT(performance-no-int-to-ptr)
  }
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

/// The memory that the next row will read and write, to be prefetched while this row is computed.
struct Upcoming {
  const std::uint8_t* input;
  const std::uint8_t* output;
};

/// Fills whole vectors of `bytes` from the low byte of each lane of make(d, i), whose lanes are T.
/// Meanwhile it prefetches as many bytes from `upcoming`. Returns how many bytes it filled.
template <class T, class Make>
HWY_INLINE std::size_t generate_bytes([[maybe_unused]] std::size_t count,
                                      [[maybe_unused]] std::uint8_t* bytes,
                                      [[maybe_unused]] Upcoming upcoming,
                                      [[maybe_unused]] const Make make) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<T> d;
  const hn::Repartition<std::uint16_t, decltype(d)> d16;
  const hn::Repartition<std::uint8_t, decltype(d)> d8;
  const auto make_16_bit = [=](std::size_t first) HWY_ATTR {
    const auto low = hn::BitCast(d16, make(d, first));
    if constexpr (sizeof(T) == 2) {
      return hn::BitCast(d8, low);
    } else {
      return hn::BitCast(d8,
                         hn::ConcatEven(d16, hn::BitCast(d16, make(d, first + hn::Lanes(d))), low));
    }
  };
  for (; i + hn::Lanes(d8) <= count; i += hn::Lanes(d8)) {
    hwy::Prefetch(upcoming.input + i);
    hwy::Prefetch(upcoming.output + i);
    const auto low = make_16_bit(i);
    hn::StoreU(hn::ConcatEven(d8, make_16_bit(i + hn::Lanes(d16)), low), d8, bytes + i);
  }
#endif
  return i;
}

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
