#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "base/pages.hpp"

namespace pixfuse::detail {

/// Host memory that starts on a cache line and isn't initialised.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::uint64_t size_bytes) {
    if (size_bytes > PTRDIFF_MAX) throw std::bad_alloc();
    const auto size = static_cast<std::size_t>(size_bytes);
    const bool is_huge = is_worth_huge_pages(size);
    memory_.reset(::operator new(is_huge ? size + huge_page_slack : size, alignment));
    start_ = is_huge ? in_huge_pages(memory_.get(), size) : memory_.get();
  }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_ ? start_ : nullptr);
  }

  static constexpr std::align_val_t alignment{64};

 private:
  struct Release {
    void operator()(void* bytes) const { ::operator delete(bytes, alignment); }
  };

  std::unique_ptr<void, Release> memory_;
  void* start_ = nullptr;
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
