#pragma once

#include <cstddef>
#include <memory>

namespace pixfuse::detail {

/// Allocates host memory that reads as zeros, and costs nothing until it is written. Returns null
/// if the allocation fails.
std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes);

/// Asks the system to back a large block with huge pages, which fault in many times as fast.
void prefer_huge_pages(void* start, std::size_t size_bytes);

}  // namespace pixfuse::detail
