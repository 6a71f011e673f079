#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <pixfuse/io.hpp>

#include "core/bytes.hpp"

namespace pixfuse::detail {

/// Parts of a file that are copied, unread, to another of its format.
struct NativeBlocks {
  struct Block {
    std::uint32_t kind;  ///< A PNG chunk's type, a JPEG marker or a TIFF tag.
    Blob data;
  };

  /// What a block is counted as against the limit on metadata, besides its data.
  static constexpr std::size_t overhead_bytes = 64;

  static std::span<const Block> of(const Metadata& metadata, FileFormat format) {
    if (!metadata.native || metadata.native->format != format) return {};
    return metadata.native->blocks;
  }

  void move_to(Metadata& metadata) {
    if (!blocks.empty()) metadata.native = std::make_shared<const NativeBlocks>(std::move(*this));
  }

  FileFormat format;
  std::vector<Block> blocks = {};
};

}  // namespace pixfuse::detail
