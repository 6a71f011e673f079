#include "codec/jpeg/segments.hpp"

#include <algorithm>

#include "codec/jpeg/jpeg.hpp"
#include "codec/jpeg/scan.hpp"
#include "codec/metadata/embedded.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/metadata/photoshop.hpp"

namespace pixfuse::detail::io::jpeg {
namespace {

using namespace std::string_view_literals;

constexpr unsigned start_of_scan = 0xda;

// The SOF markers share their range with DHT, JPG and DAC.
bool starts_frame(unsigned marker) {
  return (marker & 0xf0) == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

bool contains(Bytes bytes, std::string_view part) {
  return text_of(bytes).find(part) != std::string_view::npos;
}

}  // namespace

// Like libjpeg, this passes over stray bytes between segments. What is wrong with the segments'
// order is left for libjpeg to report.
SegmentReader::SegmentReader(Input& file, const LoadOptions& chosen)
    : Reader("JPEG", file, chosen) {
  std::optional<std::uint64_t> missing_height;
  std::uint64_t offset = 2;
  for (Bytes start; (start = bytes_at(offset, 2)), big_at(start, 0, 2) != (0xff00 | JPEG_EOI);) {
    const unsigned marker = start[1];
    if (start[0] != 0xff || marker < 0xc0 || marker == 0xff ||
        (marker >= JPEG_RST0 && marker < start_of_scan)) {
      ++offset;
      continue;
    }
    if (marker == start_of_scan) break;
    const std::uint32_t size = std::max(2U, big_at(bytes_at(offset + 2, 2), 0, 2)) - 2;
    offset += 4;
    if (starts_frame(marker)) {
      // From version 3 on, libjpeg-turbo opens these files, but its usual calls misread them.
      if (marker % 4 == 3) fail_unsupported("it is lossless");
      if (bytes_at(offset, 1)[0] == 12) fail_unsupported("it has 12 bits a sample");
      const unsigned height = big_at(bytes_at(offset, 3), 1, 2);
      if (height == 0 || height > JPEG_MAX_DIMENSION) missing_height = offset + 1;
    } else if ((marker & 0xf0) == JPEG_APP0 || marker == JPEG_COM) {
      read_segment(marker, offset, size);
    }
    offset += size;
  }
  if (const unsigned height = missing_height ? walk_to_end(input, offset).height : 0; height > 0)
    late_height = {*missing_height,
                   {static_cast<std::uint8_t>(height >> 8), static_cast<std::uint8_t>(height)}};
  collect_metadata();
}

void SegmentReader::read_segment(unsigned marker, std::uint64_t offset, std::uint32_t size) {
  const Bytes data = bytes_at(offset, size);
  if (!read_known(marker, offset, data)) note_unknown(marker, data);
}

bool SegmentReader::read_known(unsigned marker, std::uint64_t offset, Bytes data) {
  const auto is = [&](unsigned own_marker, std::string_view prefix) {
    if (marker != own_marker || !starts_with(data, prefix)) return false;
    count_metadata(data.size() + NativeBlocks::overhead_bytes);
    return true;
  };
  Metadata& metadata = header.metadata;
  if (is(exif_marker, exif_prefix.substr(0, 5))) {
    set_exif(data.subspan(std::min(data.size(), exif_prefix.size())));
  } else if (is(exif_marker, xmp_prefix)) {
    if (!metadata.xmp.empty()) note_metadata_loss("XMP that is repeated");
    metadata.xmp = blob_of(data.subspan(xmp_prefix.size()));
  } else if (is(exif_marker, extension_prefix)) {
    extended_xmp_.add(data);
  } else if (data.size() >= 14 && is(profile_marker, "ICC_PROFILE\0"sv)) {
    profile_parts_.emplace(data[12], blob_of(data.subspan(14)));
    profile_part_count_ = data[13];
  } else if (is(profile_marker, "MPF\0"sv)) {
    read_picture_list(bytes_of(blob_of(data.subspan(4))), offset + 4);
  } else if (is(photoshop_marker, photoshop_prefix)) {
    append(resources_, data.subspan(photoshop_prefix.size()));
  } else if (is(JPEG_COM, "")) {
    if (holds_picture(data)) return false;
    native_.blocks.push_back({marker, blob_of(data)});
  } else {
    // libjpeg reads the JFIF and Adobe segments, and writes them again. JFXX and FPXR hold
    // previews, unless FPXR has sound.
    return (marker == JPEG_APP0 && (starts_with(data, "JFIF") || starts_with(data, "JFXX"))) ||
           (marker == JPEG_APP0 + 14 && starts_with(data, "Adobe")) ||
           (marker == profile_marker && starts_with(data, "FPXR") && !contains(data, "WAVEfmt"));
  }
  return true;
}

// Segments that depend on the pixels can't be kept once those change, so they are losses. Other
// segments, such as a camera maker's notes, are kept for a replacement.
void SegmentReader::note_unknown(unsigned marker, Bytes data) {
  const std::string name =
      marker == JPEG_COM ? "its comment" : fmt::format("its APP{} segment", marker - JPEG_APP0);
  constexpr std::size_t most_note_bytes = 4096;
  if (starts_with(data, "urn:iso:std:iso:ts:21496")) return note_loss("its HDR gain map");
  if (marker == JPEG_APP0 + 11 && starts_with(data, "JP"))
    return note_metadata_loss("its JUMBF boxes, such as C2PA content credentials");
  if (starts_with(data, "FPXR")) return note_loss("its sound");
  // DJI's and InfiRay's cameras keep their temperatures in APP3.
  if (starts_with(data, "FLIR") ||
      contains(data.first(std::min<std::size_t>(data.size(), 16)), "IJPEG") ||
      (marker == JPEG_APP0 + 3 && data.size() > most_note_bytes))
    return note_loss(fmt::format("the thermal or other sensor data in {}", name));
  keep_for_replacement(
      marker, data.size(), [&] { return data; }, name);
}

// Reads the MPF segment's list of pictures. Cameras list previews in it, and phones list gain maps
// and depth maps.
void SegmentReader::read_picture_list(Bytes list, std::uint64_t offset) {
  constexpr unsigned entries_tag = 0xb002;
  constexpr std::size_t entry_bytes = 16;
  constexpr unsigned preview = 1;
  constexpr unsigned gain_map = 5;
  Input list_input(list);
  const Directories directories(list_input);
  const Field* const field = directories.first().find(entries_tag);
  const Bytes entries = field == nullptr ? Bytes() : directories.value(*field);
  bool has_more_pictures = false;
  for (std::size_t at = entry_bytes; at + entry_bytes <= entries.size(); at += entry_bytes) {
    const auto number = [&](std::size_t place) {
      return number_at(entries, at + place, 4, directories.order());
    };
    const std::uint64_t kind = number(0) >> 16 & 0xff;
    const Bytes start = input.window(offset + number(8), 1 << 12);
    // Editors drop the pictures and keep their list.
    if (!starts_with(start, "\xff\xd8")) continue;
    listed_pictures_.push_back({offset + number(8), offset + number(8) + number(4)});
    if (kind == gain_map || contains(start, "hdrgm") || contains(start, "ts:21496") ||
        contains(start, "hdrgainmap")) {
      note_loss("its HDR gain map");
    } else if (contains(start, ":aux:")) {
      note_loss("its maps of depth and people");
    } else if (kind != preview) {
      has_more_pictures = true;
    }
  }
  if (has_more_pictures)
    leave_out("the file has more pictures after the first, which were not read",
              "its other pictures");
}

void SegmentReader::collect_metadata() {
  if (profile_parts_.size() < profile_part_count_) {
    leave_out("a part of the file's ICC profile is missing, so it was not read",
              "its damaged ICC profile");
  } else {
    for (const auto& [number, part] : profile_parts_)
      append(header.metadata.icc_profile, bytes_of(part));
  }

  source->resources = filter_resources(bytes_of(resources_), [&](unsigned id, Bytes data) {
    if (id == resource::iptc) native_.set_iptc(data);
    return id != resource::iptc && keeps_resource(id, data, *source);
  });

  // Phones keep the unblurred picture and its depth map in the extended XMP.
  const Blob extension = extended_xmp_.joined();
  if (holds_picture(bytes_of(extension)))
    note_loss("the pictures in its extended XMP, such as a depth map");
  if (!join_xmp(header.metadata.xmp, bytes_of(extension)))
    leave_out("the file's extended XMP is damaged, and was not read", "its damaged XMP");
  native_.move_to(header.metadata);
}

void SegmentReader::check_tail(std::uint64_t offset) {
  const Remainder rest = walk_to_end(input, offset);
  if (!rest.has_end_marker && offset < input.size()) {
    // Zeros decode as flat blocks, so a file that was allocated on disk but never filled would seem
    // whole.
    constexpr std::uint64_t least_zeros = 24;
    const std::uint64_t start = offset - std::min(offset, least_zeros);
    if (std::ranges::all_of(bytes_at(start, offset - start), [](int byte) { return byte == 0; }))
      fail_truncated();
  }
  const bool has_video = has_video_from(offset);
  if (has_video)
    leave_out("the file has a video after its picture, which was not read", "its video");
  // Spare bytes are the only trace that most damage to a scan leaves.
  if (rest.has_data && (rest.has_end_marker || !has_video))
    note_damage("the JPEG file has bytes to spare after a scan, so its picture may be damaged");
  if (rest.has_segments && !rest.has_data) note_metadata_loss("the segments after its last scan");
  if (!has_video) check_trailer(rest.end);
}

// A short trailer, such as Samsung's notes, is kept as it is.
void SegmentReader::check_trailer(std::uint64_t offset) {
  constexpr std::uint64_t most_kept_bytes = 1 << 16;
  std::ranges::sort(listed_pictures_, {}, &Range::begin);
  listed_pictures_.push_back({input.size(), input.size()});
  for (const Range& picture : listed_pictures_) {
    if (picture.begin > offset && !is_padding(offset, picture.begin)) {
      if (source->trailer.size() + picture.begin - offset > most_kept_bytes)
        return note_trailer(offset);
      append(source->trailer, bytes_at(offset, picture.begin - offset));
    }
    offset = std::max(offset, picture.end);
  }
  if (holds_picture(bytes_of(source->trailer))) note_loss("the second picture after its end");
}

// Whether an MP4 or QuickTime video follows, as it does in a phone's motion photo.
bool SegmentReader::has_video_from(std::uint64_t offset) const {
  constexpr std::size_t step = 1 << 16;
  for (; offset < input.size(); offset += step) {
    const Bytes bytes = input.window(offset, step + 8);
    if (contains(bytes, "ftypmp4") || contains(bytes, "ftypiso") || contains(bytes, "ftypqt "))
      return true;
  }
  return false;
}

}  // namespace pixfuse::detail::io::jpeg
