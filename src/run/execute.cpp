#include "run/execute.hpp"

#include <optional>
#include <vector>

#include "backend/cpu/executor.hpp"
#include "backend/cpu/pixel/blocks.hpp"
#include "backend/cuda/executor.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "image/scratch_image.hpp"
#include "run/faster_device.hpp"

namespace pixfuse::detail {
namespace {

void run_on_cpu(const Operands& job, const RunOptions& options) {
  check_cpu_can_reach(*job.plan, job.views);
  if (options.stream) cuda::wait_for(*options.stream);
  Stopwatch stopwatch;
  const int threads = cpu::run(*job.plan, job.views, options.threads);
  if (options.timing != nullptr) {
    options.timing->compute_ms = stopwatch.lap_ms();
    options.timing->device = cpu::device_name(threads);
  }
}

void repack(const View& from, const View& to, const RunOptions& options) {
  Stopwatch stopwatch;
  cpu::copy(from, to, options.threads);
  if (options.timing != nullptr) options.timing->transfer_ms += stopwatch.lap_ms();
}

// The GPU's copy engines move whole rows, so the CPU packs a host view with gaps between pixels.
bool needs_packing(const View& view) {
  return view.memory != Memory::cuda && !is_dense(view);
}

bool can_queue(const Plan& plan, const Views& views, const RunOptions& options) {
  return options.stream && all_callers_views(plan, views, [](const View& view) {
           return view.memory != Memory::host;
         });
}

std::optional<int> named_gpu(const RunOptions& options) {
  if (options.device.kind != Device::Kind::cuda) return std::nullopt;
  return options.device.index;
}

cuda::Request request_for(const Plan& plan, const Views& views, const RunOptions& options,
                          const std::optional<cuda::TextureTarget>& texture) {
  return {.gpu = named_gpu(options),
          .stream = options.stream,
          .waits = !can_queue(plan, views, options),
          .timing = options.timing,
          .texture = texture,
          .threads = options.threads};
}

void run_on_gpu(const Operands& job, const RunOptions& options,
                const std::optional<cuda::TextureTarget>& texture) {
  const Plan& plan = *job.plan;
  const auto is_output = [&](PictureId picture) {
    return plan.pictures[picture].kind == Picture::Kind::output;
  };
  std::vector<std::pair<PictureId, ScratchImage>> twins;
  Views packed;
  for (PictureId i = 0; i < std::ssize(job.views); ++i) {
    const View& view = job.views[i];
    if (!needs_packing(view)) continue;
    cuda::locate(view, plan.role(i));
    if (twins.empty()) packed = job.views;
    packed[i] =
        twins.emplace_back(i, ScratchImage(view.width, view.height, view.format)).second.view();
    if (is_output(i)) continue;
    if (options.stream) cuda::wait_for(*options.stream);
    repack(view, packed[i], options);
  }
  const Views& views = twins.empty() ? job.views : packed;
  cuda::run(plan, views, request_for(plan, views, options, texture));
  for (const auto& [picture, twin] : twins) {
    if (is_output(picture)) repack(twin.view(), job.views[picture], options);
  }
}

// The views as the GPU gets them, but that packed ones have no data.
Views as_packed(Views views) {
  for (View& view : views) {
    if (needs_packing(view)) view = packed_view(view.width, view.height, view.format, Memory::host);
  }
  return views;
}

void run_on_cpu_or_gpu(const Operands& job, const RunOptions& options, int gpu) {
  if (options.stream) cuda::wait_for(*options.stream);
  // Neither side gets the stream, which has finished, and may be another GPU's.
  const RunOptions own{
      .device = pixfuse::cuda(gpu), .threads = options.threads, .timing = options.timing};
  const auto gpu_is_ready = [&] {
    cuda::choose_gpu(*job.plan, job.views, gpu);
    const Views views = as_packed(job.views);
    return cuda::is_prepared(*job.plan, views, request_for(*job.plan, views, own, {}));
  };
  run_on_faster_device(job, options,
                       {.on_cpu = [&] { run_on_cpu(job, own); },
                        .gpu_is_ready = gpu_is_ready,
                        .on_gpu = [&] { run_on_gpu(job, own, {}); }});
}

bool chooses_gpu(const Operands& job, const RunOptions& options) {
  check_device(options.device);
  check_threads(options.threads);
  if (options.device.kind != Device::Kind::automatic)
    return options.device.kind == Device::Kind::cuda;
  return can_queue(*job.plan, job.views, options) ||
         !all_callers_views(*job.plan, job.views,
                            [](const View& view) { return view.memory != Memory::cuda; });
}

}  // namespace

void check_device(Device device) {
  if (device.kind != Device::Kind::automatic && device.kind != Device::Kind::cpu &&
      device.kind != Device::Kind::cuda) {
    fail(ErrorCode::invalid_argument, "device: its kind is {}; it must be automatic, cpu or cuda",
         static_cast<int>(device.kind));
  }
  if (device.index < 0) {
    fail(ErrorCode::invalid_argument, "device: its index is {}; GPUs are numbered from 0",
         device.index);
  }
}

void check_cpu_can_reach(const Plan& plan, const Views& views) {
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    if (!plan.pictures[i].is_callers()) continue;
    const std::string role = plan.role(i);
    if (views[i].memory == Memory::cuda) {
      fail(ErrorCode::invalid_argument,
           "{}: it is CUDA device memory, which the device cpu can't reach; use auto or cuda",
           role);
    }
    cuda::check_not_on_gpu(views[i], role);
  }
}

std::optional<int> gpu_for(const Operands& operands, const RunOptions& options) {
  if (!chooses_gpu(operands, options)) return std::nullopt;
  return cuda::choose_gpu(*operands.plan, operands.views, named_gpu(options));
}

void execute(const Operands& operands, const RunOptions& options,
             const std::optional<cuda::TextureTarget>& texture) {
  if (chooses_gpu(operands, options)) return run_on_gpu(operands, options, texture);
  if (options.device.kind == Device::Kind::automatic) {
    if (const std::optional<int> gpu = cuda::warm_gpu())
      return run_on_cpu_or_gpu(operands, options, *gpu);
  }
  run_on_cpu(operands, options);
}

void prepare(const Operands& operands, const RunOptions& options, std::optional<int> holder,
             const std::optional<cuda::TextureTarget>& texture) {
  if (!chooses_gpu(operands, options)) return;
  const Views views = as_packed(operands.views);
  cuda::Request request = request_for(*operands.plan, views, options, texture);
  if (!request.gpu) request.gpu = holder;
  cuda::prepare(*operands.plan, views, request);
}

std::optional<int> holder_of(const Pipeline& pipeline, const View& input,
                             const Operands& operands) {
  if (!pipeline.needs_input() || input.memory != Memory::cuda || input.planes[0].data == nullptr)
    return std::nullopt;
  return cuda::locate(operands.views[0], "input");
}

}  // namespace pixfuse::detail
