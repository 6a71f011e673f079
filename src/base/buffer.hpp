#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace pixfuse::detail {

/// Host memory that starts on a cache line and isn't initialised.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::uint64_t size_bytes) {
    if (size_bytes > PTRDIFF_MAX) throw std::bad_alloc();
    bytes_.reset(
        static_cast<std::byte*>(::operator new(static_cast<std::size_t>(size_bytes), alignment)));
  }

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
