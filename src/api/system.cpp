#include <pixfuse/system.hpp>

#include <optional>

#include "backend/cpu/pixel/blocks.hpp"
#include "backend/cuda/runtime/compiler/disk_cache.hpp"
#include "backend/cuda/runtime/compiler/nvrtc.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "base/fail.hpp"
#include "base/file/paths.hpp"
#include "base/thread_pool.hpp"

namespace pixfuse {
namespace {

namespace gpu = detail::cuda;

// Splits an error's message, which reads "what is wrong; what to do", into a finding's detail and
// advice.
Finding from_error(const char* subject, const Error& error) {
  const std::string message = error.what();
  const std::size_t split = message.find("; ");
  return {subject, false, message.substr(0, split),
          split == std::string::npos ? "" : message.substr(split + 2)};
}

// Adds findings about the driver and each GPU. Returns the compile target of the first usable GPU,
// if there is one.
std::optional<gpu::Target> find_gpus(std::vector<Finding>& findings) {
  std::optional<gpu::Target> target;
  int version = 0;
  try {
    version = gpu::driver().version;
    findings.push_back({"driver", true, "CUDA " + gpu::version_text(version), ""});
  } catch (const Error& error) {
    findings.push_back(from_error("driver", error));
    findings.push_back({"gpu", false, "none can be used without the driver", ""});
    return target;
  }
  try {
    const int count = gpu::gpu_count();
    if (count == 0)
      findings.push_back({"gpu", false, "the driver sees none", "check CUDA_VISIBLE_DEVICES"});
    for (int index = 0; index < count; ++index) {
      const gpu::GpuInfo info = gpu::query_gpu(index);
      const std::string problem = info.problem();
      findings.push_back({"gpu", problem.empty(),
                          fmt::format("cuda:{} is {}, compute capability {}.{}", index, info.name,
                                      info.architecture / 10, info.architecture % 10),
                          problem});
      if (problem.empty() && !target) target = {info.architecture, version};
    }
  } catch (const Error& error) {
    findings.push_back(from_error("gpu", error));
  }
  return target;
}

Finding find_nvrtc(std::optional<gpu::Target> target) {
  try {
    constexpr gpu::Target any_recent_gpu{90, 13000};
    const gpu::Nvrtc& nvrtc = gpu::Nvrtc::find(target.value_or(any_recent_gpu));
    return {"nvrtc", true, fmt::format("{} ({})", gpu::version_text(nvrtc.version()), nvrtc.path()),
            ""};
  } catch (const Error& error) {
    Finding finding = from_error("nvrtc", error);
    if (target) finding.detail += ", and that is all that the GPU lacks";
    return finding;
  }
}

Finding find_cache() {
  const gpu::DiskCache cache = gpu::DiskCache::for_user();
  const std::string folder = detail::path_text(cache.folder());
  if (const std::string problem = cache.problem(); !problem.empty()) {
    return {"cache", false, folder.empty() ? problem : fmt::format("{}: {}", folder, problem),
            "set PIXFUSE_CACHE_DIR to a folder of your own, or each process compiles its kernels "
            "again"};
  }
  const std::vector<gpu::DiskCache::Entry> entries = cache.entries();
  std::uintmax_t total_bytes = 0;
  for (const gpu::DiskCache::Entry& entry : entries) total_bytes += entry.size_bytes;
  return {"cache", true,
          fmt::format("{} ({} kernels, {} KiB)", folder, entries.size(), total_bytes >> 10), ""};
}

}  // namespace

std::string version() {
  return PIXFUSE_VERSION;
}

std::vector<Finding> diagnose() {
  std::vector<Finding> findings{
      {"simd", true,
       fmt::format("{} on {} cores", detail::cpu::simd_target(), detail::core_count()), ""}};
  const std::optional<gpu::Target> target = find_gpus(findings);
  findings.push_back(find_nvrtc(target));
  findings.push_back(find_cache());
  return findings;
}

}  // namespace pixfuse
