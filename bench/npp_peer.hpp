#pragma once

#include <string>
#include <vector>

#include "filter_cases.hpp"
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

/// Returns each route, or sequence of NPP calls, that does the job.
std::vector<Work> npp_routes(const NppJob& job, Size size, int channels, cudaStream_t stream);

/// Returns each of NPP's routes for a filter. `options` holds any maps, in device memory.
std::vector<Work> npp_filter_routes(const FilterCase& item, Size size, Size result,
                                    const pf::RunOptions& options);

std::string npp_version();

}  // namespace bench
