#pragma once

// What a caller does with CUDA itself, on whichever driver the process finds.

#include <cstddef>
#include <memory>
#include <string>

#include "support/pictures.hpp"

namespace test {

/// Why no test can use a GPU, or nothing if they can.
std::string why_no_gpu();

bool gpu_is_fake();

/// Bytes in any kind of memory.
class Buffer {
 public:
  Buffer(const Bytes& bytes, pf::Memory memory, int gpu = 0);
  /// Device memory as cudaMallocAsync gives it, not initialised.
  static Buffer from_pool(std::size_t size);

  [[nodiscard]] std::uint8_t* data() const { return static_cast<std::uint8_t*>(bytes_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Bytes read() const;

 private:
  Buffer() = default;

  std::shared_ptr<void> bytes_;
  std::size_t size_ = 0;
  pf::Memory memory_ = pf::Memory::cuda;
  int gpu_ = 0;
};

/// A stream that the null stream doesn't wait for.
class Stream {
 public:
  explicit Stream(int gpu = 0);

  [[nodiscard]] void* get() const { return stream_.get(); }
  void wait() const;

 private:
  std::shared_ptr<void> stream_;
};

/// One of the driver's functions that pixfuse doesn't use. Throws if it has none of that name.
void* driver_function(const char* name);

template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(driver_function(name))(arguments...);
}

/// As cudaDeviceReset.
void reset_gpu();

}  // namespace test
