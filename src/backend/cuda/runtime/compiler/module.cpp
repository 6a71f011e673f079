#include "backend/cuda/runtime/compiler/module.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/runtime/compiler/disk_cache.hpp"
#include "backend/cuda/runtime/compiler/nvrtc.hpp"
#include "base/integers.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"

namespace pixfuse::detail::cuda {
namespace {

// Earlier drivers can't capture an early launch in a graph.
constexpr int early_start_version = 12030;

// The compiler's version is left out of the key, so that a hit needn't load the compiler. Any NVRTC
// that a driver of this major version accepts gives code that every such driver runs.
std::string cache_key(const std::string& source, Target target) {
  std::string key =
      fmt::format("sm_{} cuda {}\n{}", target.architecture, target.driver_version / 1000, source);
  for (const char* const option : compile_options()) key += option;
  for (const SourceFile& file : kernel_files()) key += file.text;
  return key;
}

Owned load_code(const Gpu& gpu, std::string_view title, const std::string& source) {
  Stopwatch stopwatch;
  const Driver& cu = driver();
  const Target target{gpu.info().architecture, cu.version};
  const DiskCache cache = DiskCache::for_user();
  const std::string key = cache_key(source, target);
  Handle module = nullptr;
  // A cached image that the driver refuses is compiled afresh.
  const std::optional<std::vector<std::byte>> cached = cache.find(key);
  const bool is_hit = cached && cu.cuModuleLoadData(&module, cached->data()) == success;
  if (!is_hit) {
    const Compiled compiled = Nvrtc::find(target).compile(source, target.architecture);
    cache.store(key, compiled.image);
    cu.check(cu.cuModuleLoadData(&module, compiled.image.data()), "load a kernel");
  }
  Owned owned(module, [](Handle unused) { driver().cuModuleUnload(unused); });
  log(LogLevel::info, fmt::format("{} the kernel {} in {:.1f} ms", is_hit ? "loaded" : "compiled",
                                  title, stopwatch.lap_ms()));
  return owned;
}

}  // namespace

std::string entry_symbol(std::string_view entry) {
  return fmt::format("pixfuse_{}", entry);
}

Module::Module(const Gpu& gpu, std::string_view title, const std::string& source,
               std::span<const std::string_view> entries, Start start)
    : chip_(gpu.info().chip), code_(load_code(gpu, title, source)) {
  for (const std::string_view name : entries) entries_.push_back(find_entry(name, start));
}

Module::Entry Module::find_entry(std::string_view name, Start start) const {
  const Driver& cu = driver_;
  Entry entry;
  cu.check(cu.cuModuleGetFunction(&entry.handle, code_.get(), entry_symbol(name).c_str()),
           "find a kernel");
  cu.check(
      cu.cuFuncSetAttribute(entry.handle, FunctionAttribute::most_shared_bytes, chip_.shared_bytes),
      "give a kernel its shared memory");
  cu.check(
      cu.cuFuncGetAttribute(&entry.thread_registers, FunctionAttribute::registers, entry.handle),
      "describe a kernel");
  // Only code that was compiled for Hopper or later has the wait in `follow_last_launch`.
  int architecture = 0;
  cu.check(
      cu.cuFuncGetAttribute(&architecture, FunctionAttribute::compiled_architecture, entry.handle),
      "describe a kernel");
  entry.starts_early = start == Start::early && architecture >= 90 &&
                       cu.version >= early_start_version && cu.cuLaunchKernelEx != nullptr;
  return entry;
}

// The limits are Hopper's and Blackwell's. On other GPUs a wrong count only costs time.
std::int64_t Module::resident_blocks(std::size_t entry, const Grid& grid) const {
  constexpr std::int64_t reserved_bytes = 1024;
  const std::int64_t warps =
      4 * std::min<std::int64_t>(512 / round_up(entries_[entry].thread_registers, 8), 16);
  return chip_.multiprocessors *
         std::min({warps * 32 / grid.threads, std::int64_t{32},
                   (chip_.shared_bytes + reserved_bytes) / (grid.shared_bytes + reserved_bytes)});
}

void Module::launch_with(const Entry& entry, const Grid& grid, Handle stream,
                         const void* arguments) const {
  const Driver& cu = driver_;
  const auto blocks = static_cast<unsigned>(grid.blocks);
  const auto layers = static_cast<unsigned>(grid.layers);
  const auto threads = static_cast<unsigned>(grid.threads);
  const auto shared_bytes = static_cast<unsigned>(grid.shared_bytes);
  // The driver only reads its parameters, though it doesn't declare them const.
  void* parameter = const_cast<void*>(arguments);
  if (entry.starts_early) {
    EarlyStart early_start;
    const LaunchSettings settings{
        {blocks, layers, 1}, {threads, 1, 1}, shared_bytes, stream, &early_start, 1};
    cu.check(cu.cuLaunchKernelEx(&settings, entry.handle, &parameter, nullptr), "launch a kernel");
  } else {
    cu.check(cu.cuLaunchKernel(entry.handle, blocks, layers, 1, threads, 1, 1, shared_bytes, stream,
                               &parameter, nullptr),
             "launch a kernel");
  }
}

}  // namespace pixfuse::detail::cuda
