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

/// Where and how a binding is to run on a GPU.
struct Request {
  std::optional<int> gpu;  ///< By default, the one that holds the views.
  std::optional<void*> stream;
  bool waits;  ///< Whether the result must be complete on return.
  Timing* timing;
  std::optional<TextureTarget> texture = {};
  int threads = 0;  ///< The host threads for compiling, and for copying host pixels.
  std::int64_t least_strip_bytes = tuning::least_strip_bytes;
};

/// Returns the GPU that holds the views, or else `chosen`, or else GPU 0. Throws if the views lie
/// on several GPUs, or on another than `chosen`.
int choose_gpu(const Binding& binding, std::optional<int> chosen);
/// Works as `choose_gpu` does, but returns nothing in place of the default GPU. `allocations`
/// remembers where each view was found, which speeds up the search for a batch's next item.
std::optional<int> find_gpu(const Binding& binding, std::optional<int> chosen,
                            std::vector<Allocation>& allocations);

/// Runs a plan on checked views, which may overlap. Views in host memory must be dense.
void run(const Binding& binding, const Request& request);

/// Starts a GPU, and loads the kernels and tables that `run` would. The views' memory needn't
/// exist.
void prepare(const Binding& binding, const Request& request);

/// The GPU that last loaded a kernel, if this process can use CUDA. Starts nothing, and never
/// waits.
std::optional<int> warm_gpu();

/// Whether the request's GPU is `warm_gpu()`, hasn't been reset, and has loaded the kernels that
/// `run` needs.
bool is_prepared(const Binding& binding, const Request& request);

/// Waits for a stream's work, if the process has started CUDA.
void wait_for(void* stream);

/// Describes how a GPU runs a stage, for `explain`. Needs no GPU.
std::string describe(const BoundStage& bound);

}  // namespace pixfuse::detail::cuda
