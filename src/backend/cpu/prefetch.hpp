#pragma once

#include <cstdint>

#include <hwy/cache_control.h>

namespace pixfuse::detail::cpu {

/// Prefetches the memory some way from an address. The sum is an integer because it may lie past
/// the image, which a prefetch allows and pointer arithmetic doesn't.
inline void prefetch_past(const void* address, std::uintptr_t distance_bytes) {
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(address) + distance_bytes;
  hwy::Prefetch(reinterpret_cast<const char*>(place));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace pixfuse::detail::cpu
