#include "backend/cuda/runtime/compiler/module.hpp"

#include <algorithm>

#include "backend/cuda/kernel_spec.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cuda {
namespace {

// Earlier drivers can't capture such a launch in a graph.
constexpr int early_start_version = 12030;

}  // namespace

Function::Function(Handle module, std::string_view entry, const Chip& chip) : chip_(chip) {
  const Driver& cu = *driver_;
  cu.check(cu.cuModuleGetFunction(&handle_, module, entry_symbol(entry).c_str()), "find a kernel");
  cu.check(cu.cuFuncSetAttribute(handle_, FunctionAttribute::most_shared_bytes, chip.shared_bytes),
           "give a kernel its shared memory");
  cu.check(cu.cuFuncGetAttribute(&registers_, FunctionAttribute::registers, handle_),
           "describe a kernel");
  // Only code that was compiled for Hopper or later has the wait in `follow_last_launch`.
  int architecture = 0;
  cu.check(cu.cuFuncGetAttribute(&architecture, FunctionAttribute::compiled_architecture, handle_),
           "describe a kernel");
  starts_early_ =
      architecture >= 90 && cu.version >= early_start_version && cu.cuLaunchKernelEx != nullptr;
}

// As Hopper and Blackwell count them. A mistake only costs time.
std::int64_t Function::resident_blocks(const Grid& grid) const {
  constexpr std::int64_t reserved_bytes = 1024;
  const std::int64_t warps = 4 * std::min<std::int64_t>(512 / round_up(registers_, 8), 16);
  return chip_.multiprocessors *
         std::min({warps * 32 / grid.threads, std::int64_t{32},
                   (chip_.shared_bytes + reserved_bytes) / (grid.shared_bytes + reserved_bytes)});
}

void Function::launch(const Grid& grid, Handle stream, kernels::LongArguments& arguments) const {
  const Driver& cu = *driver_;
  const auto blocks = static_cast<unsigned>(grid.blocks);
  const auto layers = static_cast<unsigned>(grid.layers);
  const auto threads = static_cast<unsigned>(grid.threads);
  const auto shared_bytes = static_cast<unsigned>(grid.shared_bytes);
  const std::int64_t resident = resident_blocks(grid);
  arguments.head.staggered_blocks = grid.blocks > resident ? resident : 0;
  arguments.head.multiprocessors = chip_.multiprocessors;
  void* parameter = &arguments;
  if (starts_early_) {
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
