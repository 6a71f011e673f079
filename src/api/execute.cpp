#include "api/execute.hpp"

#include <optional>
#include <vector>

#include "core/fail.hpp"
#include "core/scratch_image.hpp"
#include "core/stopwatch.hpp"
#include "cpu/blocks.hpp"
#include "cpu/executor.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/executor.hpp"
#include "cuda/pointers.hpp"

namespace pixfuse::detail {
namespace {

void check_cpu_can_reach(const View& view, std::string_view role) {
  if (view.memory == Memory::cuda) {
    fail(ErrorCode::invalid_argument,
         "{}: it is CUDA device memory, which the device cpu can't reach; use auto or cuda", role);
  }
  cuda::check_not_on_gpu(view, role);
}

void run_on_cpu(const Operands& job, const RunOptions& options) {
  check_cpu_can_reach(job.input, "input");
  check_cpu_can_reach(job.output, job.plan->back().output_role());
  for (const auto& [name, view] : job.named) check_cpu_can_reach(view, "$" + name);
  if (options.stream) cuda::wait_for(*options.stream);
  Stopwatch stopwatch;
  const int threads = cpu::run(*job.plan, job.input, job.output, options.threads, job.named);
  if (options.timing != nullptr) {
    options.timing->compute_ms = stopwatch.lap_ms();
    options.timing->device = cpu::device_name(threads);
  }
}

void repack(const View& from, const View& to, const RunOptions& options) {
  Stopwatch stopwatch;
  const Stage copy = copy_stage(from.format);
  cpu::run({&copy, 1}, from, to, options.threads);
  if (options.timing != nullptr) options.timing->transfer_ms += stopwatch.lap_ms();
}

// The GPU's copy engines move whole rows, so the CPU packs a host view with gaps between pixels.
bool needs_packing(const View& view) {
  return view.memory != Memory::cuda && !is_dense(view);
}

bool can_queue(const View& input, const View& output, const NamedViews& named,
               const RunOptions& options) {
  return options.stream && all_views(input, output, named,
                                     [](const View& view) { return view.memory != Memory::host; });
}

void run_on_gpu(const Operands& job, const RunOptions& options) {
  std::vector<ScratchImage> twins;
  const auto packed = [&](const View& view, std::string_view role, bool is_read) {
    if (!needs_packing(view)) return view;
    cuda::locate(view, role);
    const View twin = twins.emplace_back(view.width, view.height, view.format).view();
    if (is_read && options.stream) cuda::wait_for(*options.stream);
    if (is_read) repack(view, twin, options);
    return twin;
  };
  const View source = packed(job.input, "input", true);
  const View target = packed(job.output, "output", false);
  NamedViews named = job.named;
  for (auto& [name, view] : named) view = packed(view, "$" + name, true);
  const bool names_gpu = options.device.kind == Device::Kind::cuda;
  cuda::run(*job.plan, source, target, named,
            {.gpu = names_gpu ? std::optional(options.device.index) : std::nullopt,
             .stream = options.stream,
             .waits = !can_queue(source, target, named, options),
             .timing = options.timing});
  if (needs_packing(job.output)) repack(target, job.output, options);
}

bool chooses_gpu(const Operands& job, const RunOptions& options) {
  check_device(options.device);
  cpu::check_threads(options.threads);
  if (options.device.kind != Device::Kind::automatic)
    return options.device.kind == Device::Kind::cuda;
  return can_queue(job.input, job.output, job.named, options) ||
         !all_views(job.input, job.output, job.named,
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

void execute(const Operands& operands, const RunOptions& options) {
  if (chooses_gpu(operands, options)) {
    run_on_gpu(operands, options);
  } else {
    run_on_cpu(operands, options);
  }
}

void prepare(const Operands& operands, const RunOptions& options, std::optional<int> holder) {
  if (!chooses_gpu(operands, options)) return;
  const auto packed = [](const View& view) {
    return needs_packing(view) ? packed_view(view.width, view.height, view.format, Memory::host)
                               : view;
  };
  NamedViews named = operands.named;
  for (auto& [name, view] : named) view = packed(view);
  const bool names_gpu = options.device.kind == Device::Kind::cuda;
  cuda::prepare(*operands.plan, packed(operands.input), packed(operands.output), named,
                names_gpu ? options.device.index : holder.value_or(0));
}

}  // namespace pixfuse::detail
