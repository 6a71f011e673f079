#include "base/pages.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <cstdlib>

namespace pixfuse::detail {

[[maybe_unused]] constexpr std::size_t huge_page = 2 << 20;

// Faulting in small pages takes longer than most steps do, so a large image asks for huge ones.
std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes) {
#if defined(__linux__)
  // The last huge page is worth having only if the image fills at least three quarters of it.
  const std::size_t huge_bytes = (size_bytes + huge_page / 4) / huge_page * huge_page;
  std::size_t space = huge_bytes == 0 ? size_bytes : size_bytes + huge_page + huge_page / 4;
  std::shared_ptr<void> block(std::calloc(space, 1), std::free);
  void* start = block.get();
  if (start == nullptr || huge_bytes == 0) return block;
  ::madvise(std::align(huge_page, size_bytes, start, space), huge_bytes, MADV_HUGEPAGE);
  return {block, start};
#else
  return {std::calloc(size_bytes, 1), std::free};
#endif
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
