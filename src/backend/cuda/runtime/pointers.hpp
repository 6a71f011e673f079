#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <pixfuse/view.hpp>

#include "backend/cuda/runtime/driver_api.hpp"

namespace pixfuse::detail::cuda {

/// What CUDA knows of an allocation. All is zero for memory that it doesn't know.
struct Allocation {
  MemoryType type = MemoryType::unknown;
  unsigned is_managed = 0;
  int gpu = 0;
  std::uintptr_t begin = 0;
  std::size_t size_bytes = 0;
};

/// Throws unless the view's memory is of the kind that it claims, and its allocation holds every
/// pixel. Returns the GPU that device memory lies on. Starts CUDA. `allocation` is the one
/// last found, in which the next view often lies too.
std::optional<int> locate(const View& view, std::string_view role, Allocation& allocation);

inline std::optional<int> locate(const View& view, std::string_view role) {
  Allocation allocation;
  return locate(view, role, allocation);
}

/// Throws if the CPU would fault on the view because it is a GPU's memory. Starts nothing.
void check_not_on_gpu(const View& view, std::string_view role);

}  // namespace pixfuse::detail::cuda
