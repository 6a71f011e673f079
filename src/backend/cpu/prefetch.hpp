#pragma once

#include <array>
#include <cstdint>

#include <hwy/cache_control.h>

namespace pixfuse::detail::cpu {

/// An address to prefetch. The sum is an integer because it may lie past the image, which a
/// prefetch allows and pointer arithmetic doesn't.
inline const char* address_past(const void* address, std::uintptr_t distance_bytes) {
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(address) + distance_bytes;
  return reinterpret_cast<const char*>(place);  // NOLINT(performance-no-int-to-ptr)
}

inline void prefetch_past(const void* address, std::uintptr_t distance_bytes) {
  hwy::Prefetch(address_past(address, distance_bytes));
}

/// Prefetches `Bytes` bytes of a row, from an offset on.
template <std::uintptr_t Bytes>
inline void prefetch_part(const void* row, std::uintptr_t offset_bytes) {
  for (std::uintptr_t i = 0; i < Bytes; i += 64) prefetch_past(row, offset_bytes + i);
}

/// The rows that a filter will read and write next. A loop over the present row prefetches the same
/// part of them, since memory would otherwise be idle for all but the first of a row's passes.
struct Upcoming {
  [[nodiscard]] Upcoming past(std::uintptr_t distance_bytes) const {
    return {address_past(input, distance_bytes), address_past(output, distance_bytes)};
  }

  const void* input = nullptr;
  const void* output = nullptr;
};

/// Two rows for such a loop to prefetch, which may be the same.
using NextRows = std::array<const void*, 2>;

}  // namespace pixfuse::detail::cpu
