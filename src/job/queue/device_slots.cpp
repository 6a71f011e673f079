#include "job/queue/device_slots.hpp"

#include <algorithm>

#include <pixfuse/system.hpp>

#include "backend/cuda/runtime/gpu.hpp"
#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/thread_pool.hpp"

namespace pixfuse {

std::vector<Device> usable_gpus() {
  std::vector<Device> gpus;
  try {
    for (int i = 0; i < detail::cuda::gpu_count(); ++i) {
      if (detail::cuda::query_gpu(i).problem().empty()) gpus.push_back(cuda(i));
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::device_unavailable) throw;
  }
  return gpus;
}

namespace detail {

std::vector<DeviceSlot> device_slots(const JobQueueOptions& options, std::size_t job_count) {
  const bool is_gpu = options.device.kind == Device::Kind::cuda;
  if (options.gpu_jpeg && !is_gpu) {
    fail(ErrorCode::invalid_argument, "gpu_jpeg needs a GPU, but the device is {}",
         to_string(options.device));
  }
  std::vector<Device> devices;
  if (is_gpu && options.all_gpus && job_count > 1) devices = usable_gpus();
  // With no usable GPU, the first job's error says what is missing.
  if (devices.empty()) devices = {options.device};
  devices.resize(std::clamp<std::size_t>(job_count, 1, devices.size()));
  std::vector<DeviceSlot> slots(devices.size());
  parallel_for(std::ssize(slots), static_cast<int>(slots.size()), [&](std::size_t i) {
    slots[i].device = devices[i];
    if (options.gpu_jpeg && job_count > 0) slots[i].jpeg.emplace(devices[i]);
  });
  return slots;
}

std::vector<DeviceSlot> helping_slots(const JobQueueOptions& options) {
  std::vector<DeviceSlot> slots;
  for (const Device gpu : usable_gpus()) {
    try {
      slots.push_back({options.device, GpuJpeg(gpu, GpuJpeg::Share::as_it_helps)});
    } catch (const Error& error) {
      log(LogLevel::info,
          fmt::format("{} won't help with the jobs: {}", to_string(gpu), error.what()));
    }
    if (!options.all_gpus && !slots.empty()) break;
  }
  return slots;
}

int workers_for_gpus(std::size_t gpu_count) {
  constexpr std::size_t workers_each = 192;
  // Each worker has two files open, and a process may usually open 1024.
  constexpr std::size_t most_workers = 256;
  return std::max(core_count(), static_cast<int>(std::min(workers_each * gpu_count, most_workers)));
}

}  // namespace detail
}  // namespace pixfuse
