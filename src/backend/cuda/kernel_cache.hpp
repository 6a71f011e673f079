#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "backend/cuda/kernel_spec.hpp"
#include "backend/cuda/kernels/arguments.hpp"
#include "backend/cuda/runtime/compiler/module.hpp"

namespace pixfuse::detail::cuda {

/// The stage kernels that are loaded on one GPU. `Gpu::attached` gives that GPU's cache.
class KernelCache {
 public:
  explicit KernelCache(Gpu& gpu) : gpu_(gpu) {}

  /// The GPU that last loaded a stage's kernel, or null.
  static Gpu* last_to_load();

  /// Compiles and loads the kernel on first use. The GPU's context must be current.
  const Module& load(const KernelSpec& spec);
  /// Returns the kernel, or null if it isn't loaded. Doesn't wait for one that is being compiled.
  const Module* find(const KernelSpec& spec);

 private:
  struct Kernel {
    std::mutex mutex;  // Held while compiling, so that other kernels needn't wait.
    std::optional<Module> module;
    std::atomic<const Module*> loaded = nullptr;
  };

  Gpu& gpu_;
  std::mutex mutex_;
  std::unordered_map<KernelSpec, Kernel, KernelSpecHash> kernels_;
};

/// Launches an entry of a stage's kernel, after recording in `arguments` how the grid fits the GPU.
void launch_stage(const Module& kernel, std::size_t entry, const Grid& grid, Handle stream,
                  kernels::LongArguments& arguments);

}  // namespace pixfuse::detail::cuda
