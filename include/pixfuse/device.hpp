#pragma once

#include <string>
#include <string_view>

#include <pixfuse/export.hpp>

namespace pixfuse {

/// Where a pipeline runs. The default is `automatic`.
struct PIXFUSE_API Device {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  int index = 0;  ///< Which GPU, as CUDA numbers them.

  /// Parses "auto", "cpu", "cuda" or "cuda:N", and throws for any other text.
  static Device parse(std::string_view text);

  friend constexpr bool operator==(const Device&, const Device&) = default;
};

/// Lets pixfuse choose the device. Views in GPU memory are processed by the GPU that holds them.
/// Views in host memory are processed by the CPU, unless a GPU already has the run's kernels and
/// has proved faster. CUDA is never started for views in host memory.
constexpr Device automatic() {
  return {};
}

constexpr Device cpu() {
  return {Device::Kind::cpu, 0};
}

constexpr Device cuda(int index = 0) {
  return {Device::Kind::cuda, index};
}

/// Returns "auto", "cpu" or "cuda:N", which `Device::parse` accepts.
PIXFUSE_API std::string to_string(Device device);

}  // namespace pixfuse
