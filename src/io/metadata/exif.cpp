#include "io/metadata/exif.hpp"

#include <algorithm>
#include <map>

#include "io/metadata/resolution.hpp"
#include "io/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

// Reads the block as it was, and changes the block as it is.
class Editor {
 public:
  explicit Editor(Blob& exif)
      : exif_(exif), original_(exif), input_(bytes_of(original_)), directories_(input_) {}

  [[nodiscard]] const Directories& directories() const { return directories_; }

  void set(const Directory& directory, unsigned tag, std::uint32_t value) {
    for (const Field& field : directory.fields) {
      if (field.tag != tag) continue;
      const bool is_wide = value > 0xffff || field.type == Field::u32;
      put(field.entry_offset + 2, 2, is_wide ? Field::u32 : Field::u16);
      put(field.entry_offset + 4, 4, 1);
      put(field.entry_offset + 8, is_wide ? 4 : 2, value);
    }
  }

  void swap_resolutions() {
    const Field* const x = directories_.first().find(tag::x_resolution);
    const Field* const y = directories_.first().find(tag::y_resolution);
    if (x == nullptr || y == nullptr || x->type != Field::rational || y->type != Field::rational)
      return;
    put(x->entry_offset + 8, 4, y->value_offset);
    put(y->entry_offset + 8, 4, x->value_offset);
  }

  void remove_thumbnail() {
    const Directory& first = directories_.first();
    if (first.next == 0) return;
    put(first.link_offset, 4, 0);
    const Directory second = directories_.at(first.next);
    const std::uint64_t start = directories_.number(second, tag::thumbnail_offset).value_or(0);
    if (start >= exif_.size() || !starts_with(bytes_of(exif_).subspan(start), "\xff\xd8")) return;
    const std::uint64_t size = directories_.number(second, tag::thumbnail_bytes).value_or(0);
    if (size < exif_.size() - start) {
      std::fill_n(&exif_[start], size, std::byte{0});
    } else {
      exif_.resize(start);
    }
  }

 private:
  void put(std::uint64_t offset, unsigned size, std::uint64_t value) {
    // Directories that overlap the header would otherwise spoil it.
    if (offset >= 8) put_number(exif_, offset, size, directories_.order(), value);
  }

  Blob& exif_;
  const Blob original_;
  Input input_;
  Directories directories_;
};

}  // namespace

bool is_exif(Bytes block) {
  return starts_with(block, {"II*\0", 4}) || starts_with(block, {"MM\0*", 4});
}

int orientation_in(const Directories& directories) {
  const std::uint64_t value = directories.number(directories.first(), tag::orientation).value_or(1);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

int exif_orientation(Bytes exif) {
  Input input(exif);
  return orientation_in(Directories(input));
}

std::optional<Resolution> resolution_in(const Directories& directories) {
  const auto ratio = [&](unsigned tag) {
    const Field* const field = directories.first().find(tag);
    if (field == nullptr) return 0.0;
    const std::uint64_t divisor =
        field->type == Field::rational ? directories.number(*field, 1) : 1;
    return divisor == 0
               ? 0.0
               : static_cast<double>(directories.number(*field)) / static_cast<double>(divisor);
  };
  const std::uint64_t unit =
      directories.number(directories.first(), tag::resolution_unit).value_or(2);
  return resolution_from(ratio(tag::x_resolution), ratio(tag::y_resolution),
                         unit == 2   ? Unit::inch
                         : unit == 3 ? Unit::centimetre
                                     : Unit::none);
}

void make_exif_upright(Blob& exif, int orientation) {
  Editor editor(exif);
  editor.set(editor.directories().first(), tag::orientation, 1);
  if (is_transposed(orientation)) editor.swap_resolutions();
  editor.remove_thumbnail();
  // In a damaged block, one field's bytes may be another's. The picture must not be turned twice.
  if (exif_orientation(bytes_of(exif)) != 1) exif.clear();
}

// The first directory is written again at the end, so that nothing that it points to moves.
Blob with_resolution(Blob exif, const Resolution& resolution) {
  if (exif.size() < 8) exif = blob_of(bytes_of(std::string_view("II*\0\0\0\0\0", 8)));
  const Blob original = exif;
  Input input(bytes_of(original));
  const Directories directories(input);
  if (resolution_in(directories) == resolution) return exif;
  const ByteOrder order = directories.order();

  std::map<unsigned, Blob> entries;
  for (const Field& field : directories.first().fields)
    entries[field.tag] = blob_of(input.window(field.entry_offset, 12));
  const auto set = [&](unsigned tag, unsigned type, std::uint64_t value) {
    Blob& entry = entries[tag] = Blob(12);
    put_number(entry, 0, 2, order, tag);
    put_number(entry, 2, 2, order, type);
    put_number(entry, 4, 4, order, 1);
    put_number(entry, 8, type == Field::u16 ? 2 : 4, order, value);
  };
  exif.resize(exif.size() + exif.size() % 2);
  constexpr unsigned divisor = 1000;
  for (const auto& [tag, value] :
       {std::pair(tag::x_resolution, resolution.x), {tag::y_resolution, resolution.y}}) {
    set(tag, Field::rational, exif.size());
    append_number(
        exif, 4, order,
        static_cast<std::uint32_t>(std::clamp<double>(std::round(value * divisor), 1, UINT32_MAX)));
    append_number(exif, 4, order, divisor);
  }
  set(tag::resolution_unit, Field::u16, resolution.per_inch ? 2 : 1);

  put_number(exif, 4, 4, order, exif.size());
  append_number(exif, 2, order, entries.size());
  for (const auto& [tag, entry] : entries) append(exif, bytes_of(entry));
  append_number(exif, 4, order, directories.first().next);
  return exif;
}

void set_exif_size(Blob& exif, std::uint32_t width, std::uint32_t height) {
  Editor editor(exif);
  const Directory& first = editor.directories().first();
  const Directory camera = editor.directories().child(first, tag::exif_directory);
  editor.set(first, tag::width, width);
  editor.set(first, tag::height, height);
  editor.set(camera, tag::exif_width, width);
  editor.set(camera, tag::exif_height, height);
  if (exif_orientation(bytes_of(exif)) != orientation_in(editor.directories())) exif.clear();
}

}  // namespace pixfuse::detail::io
