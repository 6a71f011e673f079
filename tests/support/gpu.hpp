#pragma once

// Lets tests use CUDA directly, as a caller's program does: memory, streams and driver calls. All
// of it works on whichever driver the process finds, real or fake.

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "support/pictures.hpp"

namespace test {

/// Returns the reason why no GPU can be used, or an empty string if one can. Throws the reason
/// instead if PIXFUSE_TEST_NEEDS_GPU is set, so that tests fail rather than skip.
std::string why_no_gpu();

bool gpu_is_fake();

/// Calls `work`, and returns the entries of the kernels that pixfuse launched meanwhile on any
/// thread, such as "box_small". `why_no_gpu` must have been called before any kernel was loaded.
std::set<std::string> kernels_launched_by(const std::function<void()>& work);

/// A block of host, pinned or device memory. Copies of a buffer share the block.
class Buffer {
 public:
  Buffer(const Bytes& bytes, pf::Memory memory, int gpu = 0);
  /// Allocates uninitialised device memory from a pool, as cudaMallocAsync does.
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

/// A non-blocking CUDA stream: the null stream doesn't wait for it.
class Stream {
 public:
  explicit Stream(int gpu = 0);

  [[nodiscard]] void* get() const { return stream_.get(); }
  void wait() const;

 private:
  std::shared_ptr<void> stream_;
};

/// Looks up a function in the driver's library, so that a test can call one that pixfuse doesn't
/// bind. Throws if the driver has no function of that name.
void* driver_function(const char* name);

template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(driver_function(name))(arguments...);
}

/// Resets the first GPU's primary context, as cudaDeviceReset does.
void reset_gpu();

}  // namespace test
