#include "codec/metadata/tags.hpp"

#include <algorithm>
#include <array>

#include <tiff.h>

#include "codec/samples.hpp"

namespace pixfuse::detail::io {
namespace {

using MayTake = std::function<bool(std::uint64_t)>;

constexpr std::array text_tags{TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,
                               TIFFTAG_MODEL,        TIFFTAG_SOFTWARE,         TIFFTAG_DATETIME,
                               TIFFTAG_ARTIST,       TIFFTAG_HOSTCOMPUTER,     TIFFTAG_COPYRIGHT,
                               TIFFTAG_PAGENAME};

std::vector<Tag> tags_of(const Directories& directories, const Directory& directory, int depth,
                         const MayTake& may_take, FirstFields first) {
  std::vector<Tag> tags;
  for (const Field& field : directory.fields) {
    // A valid directory lists each tag once, so repeats are skipped.
    if (std::ranges::count(tags, field.tag, &Tag::id) != 0) continue;
    const bool is_link = field.tag == tag::exif_directory || field.tag == tag::gps_directory ||
                         field.tag == tag::interop_directory;
    if (is_link && depth == (field.tag == tag::interop_directory ? 1 : 0) &&
        directory.find(field.tag) == &field) {
      Tag link{field.tag, Field::u32, 1};
      link.children = tags_of(directories, directories.at(directories.number(field)), depth + 1,
                              may_take, first);
      if (!link.children.empty()) tags.push_back(std::move(link));
    }
    const bool is_wanted =
        depth > 0 || first == FirstFields::all ? field.type < Field::u64 : is_descriptive(field);
    constexpr std::size_t most_fields = 1000;
    if (is_link || !is_wanted || tags.size() >= most_fields || !may_take(field.size_bytes()))
      continue;
    const Bytes value = directories.value(field);
    if (value.size() < field.size_bytes()) continue;
    Tag tag{field.tag, field.type, field.count, Blob(value.size())};
    copy_in_order(value.data(), reinterpret_cast<std::uint8_t*>(tag.value.data()), value.size(),
                  static_cast<int>(field.number_bytes()), directories.order());
    if (tag.id != tag::description || !describes_layout(text_of(bytes_of(tag.value))))
      tags.push_back(std::move(tag));
  }
  std::ranges::sort(tags, {}, &Tag::id);
  return tags;
}

}  // namespace

Tag text_tag(unsigned id, std::string_view text) {
  Tag tag{id, Field::ascii, text.size() + 1, blob_of(bytes_of(text))};
  tag.value.emplace_back();
  return tag;
}

bool describes_layout(std::string_view description) {
  return std::ranges::any_of(std::array{"{\"shape\"", "shape=", "ImageJ=", "<?xml", "<OME"},
                             [&](const char* start) { return description.starts_with(start); });
}

std::vector<Tag> descriptive_tags(const Directories& directories, const MayTake& may_take,
                                  FirstFields first) {
  return tags_of(directories, directories.first(), 0, may_take, first);
}

std::vector<Tag> tags_in_block(Bytes exif, FirstFields first) {
  Input input(exif);
  std::uint64_t taken = 0;
  const auto may_take = [&](std::uint64_t size) { return (taken += size) <= 2 * exif.size(); };
  return descriptive_tags(Directories(input), may_take, first);
}

bool is_descriptive(const Field& field) {
  if (field.tag >= 0x9c9b && field.tag <= 0x9c9f) return field.type == TIFF_BYTE;
  if (field.tag == 0x4746 || field.tag == 0x4749)
    return field.type == TIFF_SHORT && field.count == 1;
  return field.type == Field::ascii &&
         std::ranges::count(text_tags, static_cast<int>(field.tag)) != 0;
}

Blob value_in_order(const Tag& tag, ByteOrder order) {
  Blob value(tag.value.size());
  if (value.empty()) return value;
  copy_in_order(bytes_of(tag.value).data(), reinterpret_cast<std::uint8_t*>(value.data()),
                value.size(), static_cast<int>(Field{tag.id, tag.type, 0, 0, 0}.number_bytes()),
                order);
  return value;
}

std::uint64_t append_directory(Blob& bytes, std::uint64_t base, const std::vector<Tag>& tags,
                               bool is_big, ByteOrder order) {
  const unsigned word_size = is_big ? 8 : 4;
  const auto align = [&] { bytes.resize(bytes.size() + bytes.size() % 2); };
  align();
  const std::size_t start = bytes.size();
  append_number(bytes, is_big ? 8 : 2, order, tags.size());
  std::size_t entry = bytes.size();
  bytes.resize(entry + tags.size() * (4 + 2 * word_size) + word_size);
  for (const Tag& tag : tags) {
    put_number(bytes, entry, 2, order, tag.id);
    put_number(bytes, entry + 2, 2, order, tag.type);
    put_number(bytes, entry + 4, word_size, order, tag.count);
    const std::size_t slot = entry + 4 + word_size;
    entry = slot + word_size;
    if (!tag.children.empty()) {
      put_number(bytes, slot, word_size, order,
                 append_directory(bytes, base, tag.children, is_big, order));
    } else if (tag.value.size() <= word_size) {
      std::ranges::copy(value_in_order(tag, order), &bytes[slot]);
    } else {
      put_number(bytes, slot, word_size, order, base + bytes.size());
      append(bytes, bytes_of(value_in_order(tag, order)));
      align();
    }
  }
  return base + start;
}

Blob exif_block(const std::vector<Tag>& tags, ByteOrder order) {
  if (tags.empty()) return {};
  Blob block = blob_of(bytes_of(order == ByteOrder::little ? "II" : "MM"));
  append_number(block, 2, order, 42);
  append_number(block, 4, order, 8);
  append_directory(block, 0, tags, false, order);
  return block;
}

}  // namespace pixfuse::detail::io
