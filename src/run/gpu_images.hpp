#pragma once

#include <span>
#include <vector>

#include <pixfuse/image.hpp>

#include "backend/cuda/runtime/gpu.hpp"

namespace pixfuse::detail {

struct GpuImages {
  /// Makes interleaved images of these sizes and formats on a GPU, whose context must be current.
  /// Their pixels aren't initialised. It is much quicker than constructing each.
  static std::vector<Image> allocate(cuda::Gpu& gpu, std::span<const View> shapes);
};

}  // namespace pixfuse::detail
