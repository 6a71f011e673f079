#pragma once

#include <span>
#include <vector>

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/memory.hpp"
#include "codec/gpu_codec.hpp"

namespace pixfuse::detail::io {

/// One thread's pictures on a codec's GPU, in pooled memory that lasts as long as this object.
class GpuPictures {
 public:
  explicit GpuPictures(GpuCodec& codec);

  /// Allocates a picture whose pixels aren't initialised.
  View make(std::int32_t width, std::int32_t height, Format format, Layout layout);
  /// Returns the options changed to run on this GPU and the calling thread's CUDA stream, which
  /// waits for no other thread's work.
  [[nodiscard]] RunOptions options_from(RunOptions options) const;

  /// Waits for the calling thread's CUDA stream.
  static void wait();

  /// Gives the files to the codec as one batch, and returns an item for each.
  std::vector<DecodeItem> decode(std::span<Reader* const> readers);
  /// Finishes the item's reader, and fills `target` with the upright picture. The CPU decodes an
  /// item that was declined. `target` may be the item's own, if that is upright already.
  void finish_reading(const DecodeItem& item, const View& target) const;
  /// Returns one file's upright picture on the GPU, and finishes its reader.
  View read(Reader& reader);

 private:
  GpuCodec& codec_;
  cuda::Gpu& gpu_;
  cuda::ContextScope scope_;
  cuda::Scratch scratch_;
};

}  // namespace pixfuse::detail::io
