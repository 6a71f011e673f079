#include "codec/metadata/directory.hpp"

#include <algorithm>
#include <array>

namespace pixfuse::detail::io {

unsigned Field::number_bytes() const {
  constexpr std::array<unsigned, 19> sizes{0, 1, 1, 2, 4, 4, 1, 1, 2, 4, 4, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < sizes.size() ? sizes[type] : 0;
}

const Field* Directory::find(unsigned tag) const {
  const auto found = std::ranges::find(fields, tag, &Field::tag);
  return found == fields.end() ? nullptr : &*found;
}

Directories::Directories(Input& input)
    : input_(input),
      order_(starts_with(input.window(0, 2), "MM") ? ByteOrder::big : ByteOrder::little),
      offset_bytes_(read(2, 2) == 43 ? 8 : 4),
      first_(at(read(offset_bytes_, offset_bytes_))) {}

Directory Directories::at(std::uint64_t offset) const {
  const std::uint64_t size = input_.size();
  Directory directory;
  if (offset < 8 || offset >= size) return directory;
  directory.offset = offset;
  const unsigned count_bytes = offset_bytes_ == 8 ? 8 : 2;
  const std::uint64_t entry_bytes = 4 + 2 * offset_bytes_;
  const std::uint64_t count = std::min<std::uint64_t>(read(offset, count_bytes), 0xffff);
  directory.link_offset = offset + count_bytes + count * entry_bytes;
  for (std::uint64_t entry = offset + count_bytes;
       entry < directory.link_offset && entry + entry_bytes <= size; entry += entry_bytes) {
    Field field{static_cast<unsigned>(read(entry, 2)), static_cast<unsigned>(read(entry + 2, 2)),
                read(entry + 4, offset_bytes_), entry, entry + 4 + offset_bytes_};
    if (field.count > size || field.size_bytes() == 0) continue;
    if (field.size_bytes() > offset_bytes_)
      field.value_offset = read(field.value_offset, offset_bytes_);
    if (field.value_offset <= size && field.size_bytes() <= size - field.value_offset)
      directory.fields.push_back(field);
  }
  directory.next = read(directory.link_offset, offset_bytes_);
  return directory;
}

Directory Directories::child(const Directory& parent, unsigned tag) const {
  return at(number(parent, tag).value_or(0));
}

std::uint64_t Directories::number(const Field& field, unsigned index) const {
  const std::uint64_t offset = std::uint64_t{index} * field.number_bytes();
  return offset < field.size_bytes() ? read(field.value_offset + offset, field.number_bytes()) : 0;
}

std::optional<std::uint64_t> Directories::number(const Directory& directory, unsigned tag) const {
  const Field* const field = directory.find(tag);
  if (field == nullptr) return std::nullopt;
  return number(*field);
}

Bytes Directories::value(const Field& field) const {
  return input_.window(field.value_offset, field.size_bytes());
}

std::uint64_t Directories::read(std::uint64_t offset, unsigned size) const {
  return number_at(input_.window(offset, size), 0, size, order_);
}

}  // namespace pixfuse::detail::io
