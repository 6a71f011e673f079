#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/io.hpp>

#include "base/bytes.hpp"

namespace pixfuse::detail {

/// The metadata of a file that not every format has a place for.
struct NativeBlocks {
  /// A part of a file that is copied, unread, to another of its format.
  struct Block {
    std::uint32_t kind;  ///< A PNG chunk's type, a JPEG marker or a TIFF tag.
    Blob data;
    bool is_private = false;  ///< Whether it may tell of a place, a device or an owner.
  };

  /// What a block is counted as against the limit on metadata, besides its data.
  static constexpr std::size_t overhead_bytes = 64;

  static std::span<const Block> of(const Metadata& metadata, FileFormat format) {
    if (!metadata.native || metadata.native->format != format) return {};
    return metadata.native->blocks;
  }

  static Bytes iptc_of(const Metadata& metadata) {
    return metadata.native ? bytes_of(metadata.native->iptc) : Bytes();
  }

  /// Calls edit(blocks) on a copy, since pictures share their blocks.
  template <class Edit>
  static void edit(Metadata& metadata, const Edit& edit) {
    if (!metadata.native) return;
    NativeBlocks copy = *std::exchange(metadata.native, nullptr);
    edit(copy);
    copy.move_to(metadata);
  }

  void move_to(Metadata& metadata) {
    if (!blocks.empty() || !iptc.empty() || !credits.empty() || counts_centimetres)
      metadata.native = std::make_shared<const NativeBlocks>(std::move(*this));
  }

  /// Takes IPTC's datasets, without any preview, and the credits among them.
  void set_iptc(Bytes datasets);
  /// Adds a credit, unless there is one with that tag. Text that isn't UTF-8 is Latin-1.
  void add_credit(unsigned exif_tag, std::string_view text, bool is_utf8);

  FileFormat format;
  std::vector<Block> blocks = {};
  Blob iptc = {};  ///< For a JPEG or a TIFF.
  /// The copyright, author and description that the blocks or IPTC hold, in UTF-8, by their EXIF
  /// tags. A format that can't hold those gets these in its EXIF.
  std::map<unsigned, std::string> credits = {};
  /// Whether a TIFF states its resolution by the centimetre. ImageJ reads the bare number.
  bool counts_centimetres = false;
};

}  // namespace pixfuse::detail
