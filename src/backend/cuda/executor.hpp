#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/graphics.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "backend/cuda/tuning.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::cuda {

struct Request {
  std::optional<int> gpu;  ///< By default, the one that holds the views.
  std::optional<void*> stream;
  bool waits;  ///< Whether the result must be complete on return.
  Timing* timing;
  std::optional<TextureTarget> texture = {};
  int threads = 0;  ///< For compiling, and for copying host pixels.
  std::int64_t least_strip_bytes = tuning::least_strip_bytes;
};

/// The GPU that holds the views, which must be `chosen` if there is one; or else the first.
int choose_gpu(const Binding& binding, std::optional<int> chosen);
/// The same for one of many runs, with `allocations` as `locate` has them for each picture.
std::optional<int> find_gpu(const Binding& binding, std::optional<int> chosen,
                            std::vector<Allocation>& allocations);

/// Runs a plan on checked views, which may overlap. Those in host memory must be dense.
void run(const Binding& binding, const Request& request);

/// Starts a GPU, and loads the kernels and tables that `run` would. The views' memory needn't
/// exist.
void prepare(const Binding& binding, const Request& request);

/// The GPU that last loaded a kernel, if this process can use CUDA. Starts nothing, and never
/// waits.
std::optional<int> warm_gpu();

/// Whether that GPU is the request's, hasn't been reset, and has the kernels that `run` needs.
bool is_prepared(const Binding& binding, const Request& request);

/// Waits for a stream's work, if the process has started CUDA.
void wait_for(void* stream);

/// How a stage is run, for `explain`. Needs no GPU.
std::string describe(const BoundStage& bound);

}  // namespace pixfuse::detail::cuda
