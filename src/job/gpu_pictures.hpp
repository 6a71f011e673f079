#pragma once

#include <span>
#include <vector>

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/memory.hpp"
#include "codec/jpeg/nvjpeg.hpp"
#include "codec/reader.hpp"

namespace pixfuse::detail::io {

/// One thread's pictures on a GPU, in pooled memory that lasts as long as this.
class GpuPictures {
 public:
  explicit GpuPictures(cuda::Nvjpeg& nvjpeg);

  View make(std::int32_t width, std::int32_t height, Format format, Layout layout);
  /// For a run on this thread's stream, which waits for no other thread's work.
  [[nodiscard]] RunOptions options_from(RunOptions options) const;

  /// For that stream.
  static void wait();

  /// Each file's picture as its header has it, or an empty view if it is left to the CPU.
  std::vector<View> decode(std::span<Reader* const> readers);
  /// Gives what `read_image` would, in `target`, which may be what `decode` made if that is
  /// upright.
  void finish_reading(Reader& reader, const View& decoded, const View& target) const;
  /// Both steps, for one file.
  View read(Reader& reader);

 private:
  cuda::Nvjpeg& nvjpeg_;
  cuda::Gpu& gpu_;
  cuda::ContextScope scope_;
  cuda::Scratch scratch_;
};

}  // namespace pixfuse::detail::io
