#pragma once

#include <string>
#include <vector>

#include "rig.hpp"

namespace bench {

/// The steps that NPP is asked for, in this order, on packed 8-bit pixels.
struct NppJob {
  bool gray = false;
  int radius = 0;
  bool threshold = false;
  bool mean = false;
  bool histogram = false;
};

/// Each way that NPP has to do the job.
std::vector<Work> npp_routes(const NppJob& job, Size size, int channels, cudaStream_t stream);

std::string npp_version();

}  // namespace bench
