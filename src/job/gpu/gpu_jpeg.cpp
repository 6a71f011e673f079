#include <pixfuse/gpu_jpeg.hpp>

#include "base/fail.hpp"
#include "codec/jpeg/gpu/codec.hpp"
#include "job/run_file.hpp"
#include "run/execute.hpp"

namespace pixfuse {
namespace {

LoadOptions onto(Device gpu, LoadOptions options) {
  options.device = gpu;
  return options;
}

}  // namespace

GpuJpeg::GpuJpeg(Device gpu, Share share) : gpu_(cuda(gpu.index)), share_(share) {
  detail::check_device(gpu);
  if (gpu.kind == Device::Kind::cpu) {
    detail::fail(ErrorCode::invalid_argument,
                 "GpuJpeg: the device is cpu; it must be a GPU, such as cuda:0");
  }
  detail::reporting_allocation_failure(
      [&] { detail::io::jpeg::load_kernels(detail::cuda::Gpu::get(gpu.index), 2); });
}

Image GpuJpeg::load(const std::filesystem::path& path, const LoadOptions& options) const {
  return pixfuse::load(path, onto(gpu_, options));
}

std::vector<Image> GpuJpeg::decode(std::span<const std::span<const std::byte>> files,
                                   const LoadOptions& options) const {
  return pixfuse::decode(files, onto(gpu_, options));
}

std::vector<std::byte> GpuJpeg::encode(const View& image, const SaveOptions& options) const {
  if (image.memory == Memory::cuda) return pixfuse::encode(image, FileFormat::jpeg, options);
  const Image copy = detail::reporting_allocation_failure([&] { return Image(image, gpu_); });
  return pixfuse::encode(copy.view(), FileFormat::jpeg, options);
}

RunFileResult GpuJpeg::run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                                const std::filesystem::path& output,
                                const RunFileOptions& options) const {
  RunFileOptions own = options;
  own.run.device = share_ == Share::all ? gpu_ : cpu();
  return detail::io::run_file(pipeline, input, output, own, gpu_);
}

}  // namespace pixfuse
