#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace pixfuse::detail {

/// Host memory that starts on a cache line and isn't initialised.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size_bytes)
      : bytes_(static_cast<std::byte*>(::operator new(size_bytes, alignment))) {}

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(bytes_.get());
  }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Release {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, alignment); }
  };

  std::unique_ptr<std::byte, Release> bytes_;
};

}  // namespace pixfuse::detail
