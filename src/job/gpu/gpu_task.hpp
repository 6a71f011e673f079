#pragma once

#include <cstdint>
#include <span>

#include "codec/gpu_codec.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::io {

/// A GPU's part of one file's job: decoding or uploading the input, running the pipeline, and
/// encoding or downloading the result.
struct GpuTask {
  /// The input, and the result, have host memory unless there is a reader, or a writer.
  explicit GpuTask(Binding own);

  Binding binding;
  /// A JPEG that has given no rows. The task decodes the part of it that the binding needs.
  Reader* reader = nullptr;
  /// A file that has been given no rows, and a codec that may encode it from the result's format.
  Writer* writer = nullptr;
  GpuCodec* encoder = nullptr;

  std::uint64_t size_bytes = 0;  ///< About how much device memory the binding's pictures take.

  /// If the task is declined, its reader and writer can still be used.
  ItemResult result;
  /// The task's share of each phase of its batch.
  double decode_ms = 0;
  double compute_ms = 0;
  double encode_ms = 0;
};

/// Runs tasks together on a stream, which it creates if that is null, and sets each task's result.
/// It doesn't throw.
void run_tasks(std::span<GpuTask* const> tasks, cuda::Gpu& gpu, cuda::Owned& stream);

}  // namespace pixfuse::detail::io
