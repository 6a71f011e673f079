#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <pixfuse/job_queue.hpp>

namespace pixfuse::detail {

/// A device that some of a queue's workers run their jobs on.
struct DeviceSlot {
  Device device;
  std::optional<GpuJpeg> jpeg = {};
};

/// Returns a slot for each device that the options let `job_count` jobs use, and always at least
/// one. Starts each slot's `GpuJpeg`, if the options ask for it and there is a job.
std::vector<DeviceSlot> device_slots(const JobQueueOptions& options, std::size_t job_count);

/// Starts the GPUs that may help the CPU with the options' jobs, and returns a slot for each one
/// that starts.
std::vector<DeviceSlot> helping_slots(const JobQueueOptions& options);

/// The workers that fill the batches of so many GPUs. They mostly wait.
int workers_for_gpus(std::size_t gpu_count);

}  // namespace pixfuse::detail
