#include "backend/cuda/kernel_cache.hpp"

#include <fmt/format.h>

namespace pixfuse::detail::cuda {
namespace {

std::atomic<Gpu*> last_loader = nullptr;

}  // namespace

Gpu* KernelCache::last_to_load() {
  return last_loader;
}

const Module& KernelCache::load(const KernelSpec& spec) {
  Kernel& kernel = [&]() -> Kernel& {
    const std::lock_guard lock(mutex_);
    return kernels_[spec];
  }();
  const std::lock_guard lock(kernel.mutex);
  if (kernel.loaded == nullptr) {
    const std::string title =
        fmt::format("{} for {}", spec.skeleton->name, to_string(spec.source.format));
    kernel.loaded = &kernel.module.emplace(gpu_, title, generate_source(spec),
                                           spec.skeleton->entries, Module::Start::early);
    last_loader = &gpu_;
  }
  return *kernel.loaded;
}

const Module* KernelCache::find(const KernelSpec& spec) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(spec);
  return found != kernels_.end() ? found->second.loaded.load() : nullptr;
}

void launch_stage(const Module& kernel, std::size_t entry, const Grid& grid, Handle stream,
                  kernels::LongArguments& arguments) {
  const std::int64_t resident = kernel.resident_blocks(entry, grid);
  arguments.head.staggered_blocks = grid.blocks > resident ? resident : 0;
  arguments.head.multiprocessors = kernel.chip().multiprocessors;
  kernel.launch(entry, grid, stream, arguments);
}

}  // namespace pixfuse::detail::cuda
