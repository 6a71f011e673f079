#include "base/pages.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <cstdlib>

namespace pixfuse::detail {

// The last huge page is worth having only if the block fills at least half of it.
void* in_huge_pages(void* memory, std::size_t size_bytes) {
  std::size_t space = size_bytes + huge_page_slack;
  void* const start = std::align(huge_page, size_bytes, memory, space);
#if defined(__linux__)
  ::madvise(start, (size_bytes + huge_page / 2) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return start;
}

std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes) {
  if (!is_worth_huge_pages(size_bytes)) return {std::calloc(size_bytes, 1), std::free};
  std::shared_ptr<void> block(std::calloc(size_bytes + huge_page_slack, 1), std::free);
  if (!block) return block;
  return {block, in_huge_pages(block.get(), size_bytes)};
}

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size_bytes) {
#if defined(__linux__)
  // The allocator reuses the memory of smaller blocks, whose pages are then there already.
  constexpr std::size_t least_bytes = 32 << 20;
  if (size_bytes >= least_bytes && std::align(huge_page, huge_page, start, size_bytes) != nullptr)
    ::madvise(start, size_bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace pixfuse::detail
