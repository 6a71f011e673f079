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

namespace detail::io {
class GpuCodec;
}

/// Loads, encodes and processes files with the pixels on a GPU, where NVIDIA's nvJPEG decodes and
/// encodes the JPEGs. Its pixels and bytes differ a little from the CPU's, and it doesn't notice
/// damage within a scan. The CPU codes other formats, and the JPEGs that nvJPEG can't take. Files
/// that threads give to one object, or its copies, at the same time are decoded as a batch.
class PIXFUSE_API GpuJpeg {
 public:
  /// Starts the GPU and opens nvJPEG, or throws `device_unavailable`. That takes half a second, so
  /// keep the object.
  explicit GpuJpeg(Device gpu = cuda());
  // Declaring the copies leaves out the moves, so that no object is ever left without a codec.
  GpuJpeg(const GpuJpeg&) = default;
  GpuJpeg& operator=(const GpuJpeg&) = default;
  ~GpuJpeg() = default;

  /// Loads a file into an image on the GPU.
  [[nodiscard]] Image load(const std::filesystem::path& path,
                           const LoadOptions& options = {}) const;
  /// Decodes several files' bytes, as a batch, into images on the GPU.
  [[nodiscard]] std::vector<Image> decode(std::span<const std::span<const std::byte>> files,
                                          const LoadOptions& options = {}) const;

  /// Encodes pixels in host or GPU memory as a JPEG, whose metadata is that of the options.
  [[nodiscard]] std::vector<std::byte> encode(const View& image,
                                              const SaveOptions& options = {}) const;

  /// Works as `pixfuse::run_file` does, but on this GPU, whatever device the options name. `draft`
  /// has no effect.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the file is the result.
  RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                         const std::filesystem::path& output,
                         const RunFileOptions& options = {}) const;

 private:
  std::shared_ptr<detail::io::GpuCodec> codec_;
};

}  // namespace pixfuse
