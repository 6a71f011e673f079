#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include <pixfuse/export.hpp>
#include <pixfuse/io.hpp>
#include <pixfuse/run_file.hpp>

namespace pixfuse {

namespace detail::cuda {
class Nvjpeg;
}

/// The functions of files, with the pixels on a GPU and JPEG coded there by NVIDIA's nvJPEG. Its
/// pixels and bytes differ a little from the CPU's, and it doesn't notice damage within a scan.
/// Other formats, and JPEGs that it can't take, are coded by the CPU. Files that threads give to
/// one object, or its copies, at the same time are decoded as a batch.
class PIXFUSE_API GpuJpeg {
 public:
  /// Starts the GPU and opens nvJPEG, or throws `device_unavailable`. That takes half a second, so
  /// keep the object.
  explicit GpuJpeg(Device gpu = cuda());
  // Declaring the copies leaves out the moves, so that no object is ever left hollow.
  GpuJpeg(const GpuJpeg&) = default;
  GpuJpeg& operator=(const GpuJpeg&) = default;
  ~GpuJpeg() = default;

  /// The image lies on the GPU.
  [[nodiscard]] Image load(const std::filesystem::path& path,
                           const LoadOptions& options = {}) const;
  /// The same from several files' bytes, as a batch.
  [[nodiscard]] std::vector<Image> decode(std::span<const std::span<const std::byte>> files,
                                          const LoadOptions& options = {}) const;

  /// A JPEG of pixels that lie anywhere. Its metadata is that of the options.
  [[nodiscard]] std::vector<std::byte> encode(const View& image,
                                              const SaveOptions& options = {}) const;

  /// The pipeline runs on this GPU, whatever the options' device. `draft` has no effect.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the file is the result.
  RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                         const std::filesystem::path& output,
                         const RunFileOptions& options = {}) const;

 private:
  std::shared_ptr<detail::cuda::Nvjpeg> nvjpeg_;
};

}  // namespace pixfuse
