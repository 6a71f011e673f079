#include "devices.hpp"

#include <algorithm>

#include "errors.hpp"

namespace cli {

pf::Device device_of(const RunArguments& arguments) {
  pf::Device device;
  try {
    device = pf::Device::parse(arguments.pipeline.device);
  } catch (const pf::Error& error) {
    throw UsageError(error.what());
  }
  if (!arguments.gpu_jpeg) return device;
  if (device == pf::cpu()) throw UsageError("--gpu-jpeg needs a GPU, but the device is cpu");
  return pf::cuda(device.index);
}

std::vector<DeviceSlot> slots_for(const RunArguments& arguments, std::size_t files) {
  const pf::Device named = device_of(arguments);
  std::vector<pf::Device> devices;
  if (named.kind == pf::Device::Kind::cuda && files > 1 &&
      arguments.pipeline.device.find(':') == std::string::npos)
    devices = pf::usable_gpus();
  // With none, the run says what is missing.
  if (devices.empty()) devices = {named};
  std::vector<DeviceSlot> slots;
  for (std::size_t i = 0; i < std::min(devices.size(), std::max<std::size_t>(files, 1)); ++i) {
    slots.push_back({devices[i]});
    if (arguments.gpu_jpeg && files > 0) slots.back().jpeg.emplace(devices[i]);
  }
  return slots;
}

}  // namespace cli
