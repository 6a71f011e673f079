#pragma once

#include <cstddef>
#include <memory>

namespace pixfuse::detail {

/// Host memory that reads as zeros, and costs nothing until it is written. Null if there is none.
std::shared_ptr<void> allocate_zeroed_pages(std::size_t size_bytes);

}  // namespace pixfuse::detail
