#pragma once

// What the long tests of a real GPU share. On the fake driver they are much shorter.

#include <cstddef>
#include <cstdlib>
#include <stdexcept>

#include "backend/cuda/runtime/gpu.hpp"
#include "support/backend.hpp"

namespace test {

/// A test that runs only if PIXFUSE_TEST_ENDURANCE is set.
class EnduranceTest : public BackendTest {
 protected:
  void SetUp() override {
    if (std::getenv("PIXFUSE_TEST_ENDURANCE") == nullptr)
      GTEST_SKIP() << "skipped: set PIXFUSE_TEST_ENDURANCE";
    BackendTest::SetUp();
  }

  static bool is_fake() { return is_cuda() && gpu_is_fake(); }
};

inline pf::detail::cuda::ContextScope first_gpu_made_current() {
  return pf::detail::cuda::ContextScope(pf::detail::cuda::Gpu::get(0).context());
}

inline std::size_t free_gpu_bytes() {
  const auto scope = first_gpu_made_current();
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  if (call_driver("cuMemGetInfo_v2", &free_bytes, &all_bytes) != 0)
    throw std::runtime_error("cuMemGetInfo failed");
  return free_bytes;
}

/// Copies between the host and the first GPU, in either direction, after the stream's earlier work.
inline void copy_and_wait(void* to, const void* from, std::size_t size_bytes,
                          void* stream = nullptr) {
  const pf::detail::cuda::Driver& cu = pf::detail::cuda::driver();
  const auto scope = first_gpu_made_current();
  cu.check(cu.cuMemcpyAsync(to, from, size_bytes, stream), "copy");
  cu.check(cu.cuStreamSynchronize(stream), "finish the stream's work");
}

}  // namespace test
