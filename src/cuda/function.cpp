#include "cuda/function.hpp"

#include "cuda/kernel_spec.hpp"
#include "cuda/tuning.hpp"

namespace pixfuse::detail::cuda {
namespace {

// Earlier drivers can't capture such a launch in a graph.
constexpr int early_start_version = 12030;

}  // namespace

Function::Function(Handle module, std::string_view entry, const Chip& chip) {
  const Driver& cu = *driver_;
  cu.check(cu.cuModuleGetFunction(&handle_, module, entry_symbol(entry).c_str()), "find a kernel");
  cu.check(cu.cuFuncSetAttribute(handle_, FunctionAttribute::most_shared_bytes, chip.shared_bytes),
           "give a kernel its shared memory");
  // Only code that was compiled for Hopper or later has the wait in `follow_last_launch`.
  int architecture = 0;
  cu.check(cu.cuFuncGetAttribute(&architecture, FunctionAttribute::compiled_architecture, handle_),
           "describe a kernel");
  starts_early_ =
      architecture >= 90 && cu.version >= early_start_version && cu.cuLaunchKernelEx != nullptr;
}

void Function::launch(const Grid& grid, Handle stream, kernels::LongArguments& arguments) const {
  const Driver& cu = *driver_;
  const auto blocks = static_cast<unsigned>(grid.blocks);
  const auto layers = static_cast<unsigned>(grid.layers);
  const auto threads = static_cast<unsigned>(grid.threads);
  const auto shared_bytes = static_cast<unsigned>(grid.shared_bytes);
  void* parameter = &arguments;
  if (starts_early_ && tune("pdl", 1)) {
    EarlyStart early_start;
    const LaunchSettings settings{
        {blocks, layers, 1}, {threads, 1, 1}, shared_bytes, stream, &early_start, 1};
    cu.check(cu.cuLaunchKernelEx(&settings, handle_, &parameter, nullptr), "launch a kernel");
  } else {
    cu.check(cu.cuLaunchKernel(handle_, blocks, layers, 1, threads, 1, 1, shared_bytes, stream,
                               &parameter, nullptr),
             "launch a kernel");
  }
}

}  // namespace pixfuse::detail::cuda
