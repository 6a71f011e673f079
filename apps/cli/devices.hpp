#pragma once

#include <optional>
#include <vector>

#include "commands.hpp"

namespace cli {

/// Where one thread's files are worked on.
struct DeviceSlot {
  pf::Device device;
  std::optional<pf::GpuJpeg> jpeg = {};
};

/// One for each device that the arguments let so many files use. Starts nvJPEG if they ask for it.
std::vector<DeviceSlot> slots_for(const RunArguments& arguments, std::size_t files);

/// The device that the arguments name.
pf::Device device_of(const RunArguments& arguments);

}  // namespace cli
