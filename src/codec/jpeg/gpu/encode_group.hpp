#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/staging.hpp"
#include "codec/gpu_codec.hpp"
#include "codec/jpeg/gpu/arena.hpp"
#include "codec/jpeg/gpu/encode_kernel_records.hpp"
#include "codec/jpeg/gpu/kernels.hpp"
#include "codec/jpeg/scan_access.hpp"

namespace pixfuse::detail::io::jpeg {

/// A picture that the GPU will encode.
struct FileToEncode {
  /// Nothing if the file isn't one for the GPU.
  static std::optional<FileToEncode> of(EncodeItem& item);

  /// About how much device memory the file needs.
  [[nodiscard]] std::int64_t work_bytes() const;

  EncodeItem* item;
  ScanSink* sink;
  kernels::jpeg::EncodedPicture picture;
  HuffmanTables tables;
};

/// Whether the GPU can encode the writer's file.
bool is_for_gpu(const Writer& writer);

/// Encodes files with one launch of each kernel on the slot's stream, and sets their items'
/// results. The GPU's context must be current.
void encode_group(std::span<FileToEncode* const> files, cuda::Gpu& gpu, cuda::TransferSlot& slot,
                  int threads);

}  // namespace pixfuse::detail::io::jpeg
