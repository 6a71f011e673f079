#pragma once

// What the fake driver does with compiled kernels.

#include <cstddef>

#include "backend/cuda/kernels/arguments.hpp"

namespace fake_cuda {

struct Grid {
  unsigned blocks;
  unsigned layers;
  unsigned threads;
  std::size_t shared_bytes;
};

// These two return null if they fail.
void* load_module(const void* image);
void* find_kernel(void* module, const char* name);

void run_kernel(void* kernel, const Grid& grid, const pixfuse::kernels::LongArguments& arguments);

}  // namespace fake_cuda
