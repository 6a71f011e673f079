#include "job/queue/device_slots.hpp"

#include <algorithm>

#include <pixfuse/system.hpp>

#include "backend/cuda/runtime/gpu.hpp"
#include "base/fail.hpp"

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
  std::vector<DeviceSlot> slots;
  for (const Device device : devices) {
    slots.push_back({device});
    if (options.gpu_jpeg && job_count > 0) slots.back().jpeg.emplace(device);
  }
  return slots;
}

}  // namespace detail
}  // namespace pixfuse
