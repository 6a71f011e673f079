#include "api/execute.hpp"

#include <optional>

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

void run_on_cpu(const Plan& plan, const View& input, const View& output,
                const RunOptions& options) {
  check_cpu_can_reach(input, "input");
  check_cpu_can_reach(output, "output");
  if (options.stream) cuda::wait_for(*options.stream);
  Stopwatch stopwatch;
  const int threads = cpu::run(plan, input, output, options.threads);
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
void run_on_gpu(const Plan& plan, const View& input, const View& output,
                const RunOptions& options) {
  const auto packed_twin = [](const View& view,
                              std::string_view role) -> std::optional<ScratchImage> {
    if (view.memory == Memory::cuda || is_dense(view)) return std::nullopt;
    cuda::locate(view, role);
    return ScratchImage(view.width, view.height, view.format);
  };
  const std::optional<ScratchImage> packed_input = packed_twin(input, "input");
  const std::optional<ScratchImage> packed_output = packed_twin(output, "output");
  if (packed_input) {
    if (options.stream) cuda::wait_for(*options.stream);
    repack(input, packed_input->view(), options);
  }
  const View& source = packed_input ? packed_input->view() : input;
  const View& target = packed_output ? packed_output->view() : output;
  const bool names_gpu = options.device.kind == Device::Kind::cuda;
  cuda::run(
      plan, source, target,
      {.gpu = names_gpu ? std::optional(options.device.index) : std::nullopt,
       .stream = options.stream,
       .waits = !options.stream || source.memory == Memory::host || target.memory == Memory::host,
       .timing = options.timing});
  if (packed_output) repack(target, output, options);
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

void execute(const Plan& plan, const View& input, const View& output, const RunOptions& options) {
  check_device(options.device);
  cpu::check_threads(options.threads);
  const bool can_queue =
      options.stream && input.memory != Memory::host && output.memory != Memory::host;
  const bool prefers_gpu =
      input.memory == Memory::cuda || output.memory == Memory::cuda || can_queue;
  if (options.device.kind == Device::Kind::cuda ||
      (options.device.kind == Device::Kind::automatic && prefers_gpu)) {
    run_on_gpu(plan, input, output, options);
  } else {
    run_on_cpu(plan, input, output, options);
  }
}

}  // namespace pixfuse::detail
