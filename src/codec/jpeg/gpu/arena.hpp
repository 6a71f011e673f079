#pragma once

#include <cstdint>
#include <utility>

#include "base/integers.hpp"

namespace pixfuse::detail::io::jpeg {

/// Lays out arrays one after another, in memory that is allocated once their total size is known.
class Arena {
 public:
  /// An array's place, which can be found in the device's memory or in a host copy of it.
  template <class T>
  struct Place {
    [[nodiscard]] T* in(unsigned char* memory) const {
      return reinterpret_cast<T*>(memory + offset);
    }

    std::int64_t offset = 0;
  };

  template <class T>
  Place<T> add(std::int64_t count) {
    return {
        std::exchange(size_bytes_, size_bytes_ + round_up(count * std::int64_t{sizeof(T)}, 16))};
  }

  [[nodiscard]] std::int64_t size_bytes() const { return size_bytes_; }

 private:
  std::int64_t size_bytes_ = 0;
};

}  // namespace pixfuse::detail::io::jpeg
