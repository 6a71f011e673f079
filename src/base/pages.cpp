#include "base/pages.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <cstdlib>

namespace pixfuse::detail {

// Faulting in small pages takes longer than most steps do, so a large image asks for huge ones.
std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes) {
#if defined(__linux__)
  constexpr std::size_t huge_page = 2 << 20;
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

}  // namespace pixfuse::detail
