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

  static constexpr std::align_val_t alignment{64};

 private:
  struct Release {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, alignment); }
  };

  std::unique_ptr<std::byte, Release> bytes_;
};

/// Lets a container's elements start on a cache line.
template <class T>
struct LineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name.

  LineAllocator() = default;
  template <class Other>
  explicit LineAllocator(const LineAllocator<Other>& /*other*/) {}
  bool operator==(const LineAllocator&) const = default;

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), Buffer::alignment));
  }
  void deallocate(T* elements, std::size_t /*count*/) {
    ::operator delete(elements, Buffer::alignment);
  }
};

}  // namespace pixfuse::detail
