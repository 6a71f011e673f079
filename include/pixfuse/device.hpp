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

  /// Reads "auto", "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view text);

  friend constexpr bool operator==(const Device&, const Device&) = default;
};

/// Works on device memory where it lies. For host memory it takes the CPU, or a GPU that has the
/// run's kernels already and has proved faster. It never starts CUDA for that.
constexpr Device automatic() {
  return {};
}

constexpr Device cpu() {
  return {Device::Kind::cpu, 0};
}

constexpr Device cuda(int index = 0) {
  return {Device::Kind::cuda, index};
}

PIXFUSE_API std::string to_string(Device device);

}  // namespace pixfuse
