// Loops shared by the Highway code. Included once for each SIMD target, so it has Highway's
// toggling guard.
#if defined(PIXFUSE_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_VECTORS_INL
#undef PIXFUSE_CPU_VECTORS_INL
#else
#define PIXFUSE_CPU_VECTORS_INL
#endif

#include <cstddef>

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

/// Loads samples into lanes at least as wide.
template <class D, class T>
HWY_INLINE auto load_wide(D d, const T* samples) {
  if constexpr (sizeof(T) == sizeof(hn::TFromD<D>)) {
    return hn::BitCast(d, hn::LoadU(hn::Rebind<T, D>(), samples));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), samples));
  }
}

/// Stores signed lanes as narrower samples, saturating.
template <class D, class T>
HWY_INLINE void store_narrow(hn::Vec<D> values, D /*d*/, T* samples) {
  const hn::Rebind<T, D> narrow;
  hn::StoreU(hn::DemoteTo(narrow, values), narrow, samples);
}

/// Writes the sum of each `window` values that lie `step` apart, `count` sums in all, in the order
/// that `BoxFilter` fixes. Each pass turns runs into runs four times as long, in place, so
/// `values` is overwritten.
template <class T>
void window_sums(T* values, std::size_t count, std::size_t window, std::size_t step, T* sums) {
  for (std::size_t length = 1; length <= window; length *= 4) {
    const std::size_t gap = length * step;
    const T* const runs = values + window % length * step;
    const auto add_runs = [=](auto with_single_run) HWY_ATTR {
      const auto pair = [=](auto d, std::size_t i) HWY_ATTR {
        return hn::Add(hn::LoadU(d, runs + i), hn::LoadU(d, runs + i + gap));
      };
      switch (window / length % 4) {
        case 1:
          return for_each_vector<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
            hn::StoreU(with_single_run(d, i), d, sums + i);
          });
        case 2:
          return for_each_vector<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
            hn::StoreU(hn::Add(hn::LoadU(d, sums + i), pair(d, i)), d, sums + i);
          });
        case 3:
          return for_each_vector<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
            hn::StoreU(hn::Add(with_single_run(d, i), pair(d, i + gap)), d, sums + i);
          });
        default: return;
      }
    };
    if (length == 1) {
      // The window is odd, so its first run is a single value.
      add_runs([=](auto d, std::size_t i) HWY_ATTR { return hn::LoadU(d, runs + i); });
    } else {
      add_runs([=](auto d, std::size_t i)
                   HWY_ATTR { return hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, runs + i)); });
    }
    if (4 * length > window) break;
    for_each_vector<T>(count + (window - 4 * length) * step, [=](auto d, std::size_t i) HWY_ATTR {
      const T* const first = values + i;
      hn::StoreU(hn::Add(hn::Add(hn::LoadU(d, first), hn::LoadU(d, first + gap)),
                         hn::Add(hn::LoadU(d, first + 2 * gap), hn::LoadU(d, first + 3 * gap))),
                 d, values + i);
    });
  }
}

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
