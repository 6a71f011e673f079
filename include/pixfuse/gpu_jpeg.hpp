#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include <pixfuse/export.hpp>
#include <pixfuse/io.hpp>
#include <pixfuse/run_file.hpp>

namespace pixfuse {

/// Loads, encodes and processes files with the pixels on one GPU, which decodes and encodes the
/// JPEGs. The pixels, bytes, warnings and errors are those of the CPU, which takes over any file
/// that the GPU can't code. The free functions do the same if their options name the GPU.
class PIXFUSE_API GpuJpeg {
 public:
  /// Which files `run_file` gives to the GPU.
  enum class Share {
    all,
    /// Only the JPEGs that it can decode, and not all of those while many are waiting for it. The
    /// CPU does the other jobs.
    as_it_helps,
  };

  /// Starts the GPU and loads the codec's kernels, or throws `device_unavailable`. That takes a
  /// second or so, which the first file then needn't.
  explicit GpuJpeg(Device gpu = cuda(), Share share = Share::all);

  /// Loads a file into an image on the GPU.
  [[nodiscard]] Image load(const std::filesystem::path& path,
                           const LoadOptions& options = {}) const;
  /// Decodes several files' bytes, as a batch, into images on the GPU.
  [[nodiscard]] std::vector<Image> decode(std::span<const std::span<const std::byte>> files,
                                          const LoadOptions& options = {}) const;

  /// Encodes pixels in host or GPU memory as a JPEG, whose metadata is that of the options.
  [[nodiscard]] std::vector<std::byte> encode(const View& image,
                                              const SaveOptions& options = {}) const;

  /// Works as `pixfuse::run_file` does, but on this GPU, whatever device the options name. Files
  /// that several threads give to one GPU at the same time go through it as a batch.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the file is the result.
  RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                         const std::filesystem::path& output,
                         const RunFileOptions& options = {}) const;

 private:
  Device gpu_;
  Share share_;
};

}  // namespace pixfuse
