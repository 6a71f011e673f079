#pragma once

#include <cstddef>
#include <memory>

namespace pixfuse::detail {

inline constexpr std::size_t huge_page = 2 << 20;
/// How much more than a block's size must be allocated for `in_huge_pages`.
inline constexpr std::size_t huge_page_slack = huge_page + huge_page / 2;

/// Faulting in small pages takes longer than most steps do, so a large block asks for huge ones.
constexpr bool is_worth_huge_pages([[maybe_unused]] std::size_t size_bytes) {
#if defined(__linux__)
  return size_bytes >= huge_page - huge_page / 4;
#else
  return false;
#endif
}

/// Returns the start of a block within some memory, which the system is asked to back with huge
/// pages.
void* in_huge_pages(void* memory, std::size_t size_bytes);

/// Allocates host memory that reads as zeros, and costs nothing until it is written. Returns null
/// if the allocation fails.
std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes);

/// Asks the system to back a very large block with huge pages, where it lies.
void prefer_huge_pages(void* start, std::size_t size_bytes);

}  // namespace pixfuse::detail
