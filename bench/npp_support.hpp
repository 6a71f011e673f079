#pragma once

#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <npp.h>

#include "rig.hpp"

namespace bench {

inline void check_npp(NppStatus status) {
  if (status < NPP_SUCCESS)
    throw std::runtime_error(fmt::format("NPP error {}", static_cast<int>(status)));
}

inline NppStreamContext context_for(cudaStream_t stream) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.hStream = stream;
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

/// Device memory that lasts as long as any route holds a copy of this object.
class Scratch {
 public:
  explicit Scratch(int bytes)
      : image_(std::make_shared<pf::Image>(bytes, 1, pf::gray8, pf::cuda())) {}
  template <class T>
  explicit Scratch(const std::vector<T>& values)
      : Scratch(static_cast<int>(values.size() * sizeof(T))) {
    check(cudaMemcpy(data(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }

  template <class T = Npp8u>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(image_->data());
  }

 private:
  std::shared_ptr<pf::Image> image_;
};

}  // namespace bench
