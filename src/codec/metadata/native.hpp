#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/io.hpp>

#include "base/bytes.hpp"

namespace pixfuse::detail {

/// The metadata that not every format has a place for. `Metadata::native` points to one of these.
struct NativeBlocks {
  /// A part of a file that is copied, without being parsed, to an output of the same format.
  struct Block {
    std::uint32_t kind;  ///< A PNG chunk's type, a JPEG marker or a TIFF tag.
    Blob data;
    bool is_private = false;  ///< Whether it may reveal a location, a device or an owner.
  };

  /// The bytes that each block counts towards the limit on metadata, in addition to its data.
  static constexpr std::size_t overhead_bytes = 64;

  /// Returns the metadata's blocks if they came from a file of this format, and otherwise none.
  static std::span<const Block> of(const Metadata& metadata, FileFormat format) {
    if (!metadata.native || metadata.native->format != format) return {};
    return metadata.native->blocks;
  }

  static Bytes iptc_of(const Metadata& metadata) {
    return metadata.native ? bytes_of(metadata.native->iptc) : Bytes();
  }

  /// Replaces `metadata.native` with a copy that `edit` has changed. The original can't be changed
  /// in place, because other pictures may share it.
  template <class Edit>
  static void edit(Metadata& metadata, const Edit& edit) {
    if (!metadata.native) return;
    NativeBlocks copy = *std::exchange(metadata.native, nullptr);
    edit(copy);
    copy.move_to(metadata);
  }

  /// Moves this object into `metadata.native`, unless it holds nothing.
  void move_to(Metadata& metadata) {
    if (!blocks.empty() || !iptc.empty() || !credits.empty() || counts_centimetres)
      metadata.native = std::make_shared<const NativeBlocks>(std::move(*this));
  }

  /// Stores the IPTC datasets, without any preview, and adds their copyright, author and
  /// description to `credits`.
  void set_iptc(Bytes datasets);
  /// Adds a credit, unless there is already one with that tag. If `is_utf8` is false, the text is
  /// taken as Latin-1.
  void add_credit(unsigned exif_tag, std::string_view text, bool is_utf8);

  FileFormat format;
  std::vector<Block> blocks = {};
  Blob iptc = {};  ///< IPTC datasets, which a JPEG, a PNG or a TIFF can hold.
  /// The copyright, author and description found in `blocks` or `iptc`, in UTF-8, keyed by EXIF
  /// tag. If the output format can't hold the originals, these are written to its EXIF instead.
  std::map<unsigned, std::string> credits = {};
  /// Whether the TIFF stated its resolution per centimetre. The unit has to be kept, because ImageJ
  /// reads the number without it.
  bool counts_centimetres = false;
};

}  // namespace pixfuse::detail
