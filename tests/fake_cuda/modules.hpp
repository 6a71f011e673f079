#pragma once

// What the fake driver does with compiled kernels.

#include <cstddef>
#include <functional>

namespace fake_cuda {

struct Grid {
  unsigned blocks;
  unsigned layers;
  unsigned threads;
  std::size_t shared_bytes;
};

// `load_module` and `find_kernel` return null if they fail.
void* load_module(const void* image);
void* find_kernel(void* module, const char* name);

/// Copies the kernel's one parameter, as a launch does, and returns the work of running the grid.
std::function<void()> prepare_launch(void* kernel, const Grid& grid, const void* parameter);

}  // namespace fake_cuda
