#pragma once

#include <string>
#include <vector>

#include <pixfuse/device.hpp>
#include <pixfuse/export.hpp>

namespace pixfuse {

/// Such as "0.1.0".
PIXFUSE_API std::string version();

/// One thing that pixfuse looked for on this machine.
struct Finding {
  std::string subject;  ///< "simd", "driver", "gpu", "nvrtc" or "cache".
  bool ok = false;
  std::string detail;
  std::string advice;  ///< What to install or change, if it isn't ok.
};

/// Looks for everything that pixfuse can use. Starts the CUDA driver, if there is one.
PIXFUSE_API std::vector<Finding> diagnose();

/// The GPUs that are new enough to use, or none without a driver. Starts the driver, but no GPU.
PIXFUSE_API std::vector<Device> usable_gpus();

}  // namespace pixfuse
