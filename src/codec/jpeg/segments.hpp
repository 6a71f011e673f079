#pragma once

#include <map>
#include <optional>

#include "codec/jpeg/extended_xmp.hpp"
#include "codec/metadata/native.hpp"
#include "codec/reader.hpp"

namespace pixfuse::detail::io::jpeg {

/// The part of reading a JPEG that libjpeg leaves out: the segments of metadata before the first
/// scan, and whatever follows the picture.
class SegmentReader : public Reader {
 public:
  SegmentReader(Input& file, const LoadOptions& chosen);

 protected:
  /// A height that the file gives only after its first scan, as sheet feeders do.
  struct LateHeight {
    std::uint64_t offset;  ///< Where the SOF segment has its two bytes for the height.
    std::array<std::uint8_t, 2> bytes;
  };

  /// Checks what follows the last block of pixels, which ends at about `offset`, and records damage
  /// and losses.
  void check_tail(std::uint64_t offset);

  std::optional<LateHeight> late_height;

 private:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };

  void read_segment(unsigned marker, std::uint64_t offset, std::uint32_t size);
  /// Returns false for a segment that is none of those that pixfuse understands.
  bool read_known(unsigned marker, std::uint64_t offset, Bytes data);
  void note_unknown(unsigned marker, Bytes data);
  void read_picture_list(Bytes list, std::uint64_t offset);
  void collect_metadata();
  void check_trailer(std::uint64_t offset);
  [[nodiscard]] bool has_video_from(std::uint64_t offset) const;

  std::map<int, Blob> profile_parts_;
  std::size_t profile_part_count_ = 0;
  ExtendedXmpReader extended_xmp_;
  Blob resources_;
  std::vector<Range> listed_pictures_;  // The further pictures that the MPF segment lists.
  NativeBlocks native_{FileFormat::jpeg};
};

}  // namespace pixfuse::detail::io::jpeg
