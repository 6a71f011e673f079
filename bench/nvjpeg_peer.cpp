#include "nvjpeg_peer.hpp"

#include <memory>
#include <stdexcept>
#include <string>

#include <nvjpeg.h>

namespace bench {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("nvJPEG failed with status " + std::to_string(status));
}

using Library = std::shared_ptr<nvjpegHandle>;

// Null if the GPU lacks this back end.
Library open_library(nvjpegBackend_t backend) {
  nvjpegHandle_t handle = nullptr;
  if (nvjpegCreateEx(backend, nullptr, nullptr, 0, &handle) != NVJPEG_STATUS_SUCCESS)
    return nullptr;
  return {handle, nvjpegDestroy};
}

nvjpegImage_t described(pixfuse::Image& image) {
  return {{static_cast<unsigned char*>(image.data())},
          {static_cast<std::size_t>(image.stride_bytes())}};
}

}  // namespace

std::vector<std::function<void()>> nvjpeg_decodings(std::span<const JpegFile> files,
                                                    std::span<pixfuse::Image> images) {
  std::vector<const unsigned char*> starts;
  std::vector<std::size_t> sizes;
  std::vector<nvjpegImage_t> targets;
  for (std::size_t i = 0; i < files.size(); ++i) {
    starts.push_back(reinterpret_cast<const unsigned char*>(files[i].data()));
    sizes.push_back(files[i].size());
    targets.push_back(described(images[i]));
  }
  std::vector<std::function<void()>> ways;
  for (const nvjpegBackend_t backend : {NVJPEG_BACKEND_HARDWARE, NVJPEG_BACKEND_GPU_HYBRID}) {
    const Library library = open_library(backend);
    if (!library) continue;
    nvjpegJpegState_t handle = nullptr;
    check(nvjpegJpegStateCreate(library.get(), &handle));
    const std::shared_ptr<nvjpegJpegState> state(
        handle, [library](nvjpegJpegState_t unused) { nvjpegJpegStateDestroy(unused); });
    check(nvjpegDecodeBatchedInitialize(library.get(), handle, static_cast<int>(files.size()), 1,
                                        NVJPEG_OUTPUT_RGBI));
    ways.emplace_back([library, state, starts, sizes, targets]() mutable {
      check(nvjpegDecodeBatched(library.get(), state.get(), starts.data(), sizes.data(),
                                targets.data(), nullptr));
      check(cudaDeviceSynchronize());
    });
  }
  return ways;
}

std::function<void()> nvjpeg_encoding(std::span<pixfuse::Image> images) {
  const Library library = open_library(NVJPEG_BACKEND_DEFAULT);
  nvjpegEncoderState_t state_handle = nullptr;
  check(nvjpegEncoderStateCreate(library.get(), &state_handle, nullptr));
  const std::shared_ptr<nvjpegEncoderState> state(
      state_handle, [library](nvjpegEncoderState_t unused) { nvjpegEncoderStateDestroy(unused); });
  nvjpegEncoderParams_t settings_handle = nullptr;
  check(nvjpegEncoderParamsCreate(library.get(), &settings_handle, nullptr));
  const std::shared_ptr<nvjpegEncoderParams> settings(
      settings_handle,
      [library](nvjpegEncoderParams_t unused) { nvjpegEncoderParamsDestroy(unused); });
  check(nvjpegEncoderParamsSetQuality(settings_handle, 90, nullptr));
  check(nvjpegEncoderParamsSetSamplingFactors(settings_handle, NVJPEG_CSS_420, nullptr));
  return [library, state, settings, images, file = std::vector<unsigned char>(32 << 20)]() mutable {
    for (pixfuse::Image& image : images) {
      const nvjpegImage_t source = described(image);
      check(nvjpegEncodeImage(library.get(), state.get(), settings.get(), &source,
                              NVJPEG_INPUT_RGBI, image.width(), image.height(), nullptr));
      std::size_t size_bytes = file.size();
      check(nvjpegEncodeRetrieveBitstream(library.get(), state.get(), file.data(), &size_bytes,
                                          nullptr));
    }
    check(cudaDeviceSynchronize());
  };
}

}  // namespace bench
