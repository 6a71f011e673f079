#pragma once

#include <cstdint>
#include <vector>

#include "backend/cuda/runtime/transfer_slots.hpp"

namespace pixfuse::detail::cuda {

/// Host memory for copies: a slot's pinned buffer, or ordinary memory if that can't be had.
class Staging {
 public:
  Staging(StagingBuffer& buffer, std::int64_t size_bytes)
      : data_(static_cast<unsigned char*>(
            size_bytes <= StagingBuffer::most_bytes ? buffer.reserve(size_bytes) : nullptr)) {
    if (data_ != nullptr) return;
    unpinned_.resize(size_bytes);
    data_ = unpinned_.data();
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  [[nodiscard]] unsigned char* data() const { return data_; }

 private:
  std::vector<unsigned char> unpinned_;
  unsigned char* data_;
};

}  // namespace pixfuse::detail::cuda
