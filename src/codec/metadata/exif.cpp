#include "codec/metadata/exif.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "codec/metadata/embedded.hpp"
#include "codec/metadata/resolution.hpp"
#include "codec/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

// Edits an EXIF block in place. All reads come from a copy made at construction, so they don't see
// the edits.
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

  // Removes the directory's entries that have these tags. Later entries move up to close the gap,
  // and so does the link to the next directory.
  void remove(const Directory& directory, std::initializer_list<unsigned> tags) {
    constexpr std::uint64_t entry_bytes = 12;
    const std::uint64_t end = std::min<std::uint64_t>(directory.link_offset + 4, exif_.size());
    std::uint64_t removed = 0;
    for (std::size_t index = directory.fields.size(); index-- > 0;) {
      const Field& field = directory.fields[index];
      if (std::ranges::count(tags, field.tag) == 0 || field.entry_offset + entry_bytes > end)
        continue;
      std::copy(exif_.data() + field.entry_offset + entry_bytes, exif_.data() + end,
                exif_.data() + field.entry_offset);
      ++removed;
    }
    if (removed > 0)
      put(directory.offset, 2, (directory.link_offset - directory.offset) / entry_bytes - removed);
  }

  // Directories after the first, and its sub-directories, describe previews.
  void remove_thumbnails() {
    const Directory& first = directories_.first();
    std::vector<std::uint64_t> waiting{first.next};
    if (const Field* const field = first.find(tag::sub_directories)) {
      for (unsigned i = 0; i < std::min<std::uint64_t>(field->count, most_previews); ++i)
        waiting.push_back(directories_.number(*field, i));
    }
    std::set<std::uint64_t> seen{0, first.offset};
    for (std::size_t i = 0; i < waiting.size() && seen.size() < most_previews; ++i) {
      if (!seen.insert(waiting[i]).second) continue;
      const Directory preview = directories_.at(waiting[i]);
      blank_parts(preview, tag::thumbnail_offset, tag::thumbnail_bytes);
      blank_parts(preview, tag::strip_offsets, tag::strip_bytes);
      waiting.push_back(preview.next);
    }
    if (first.next != 0) put(first.link_offset, 4, 0);
    remove(first, {tag::sub_directories});
  }

  // Overwrites a range with zeros. A range at the block's end is cut off, unless a field lies in
  // it.
  void blank(std::uint64_t start, std::uint64_t size) {
    if (start < 8 || start >= exif_.size()) return;
    size = std::min<std::uint64_t>(size, exif_.size() - start);
    std::fill_n(&exif_[start], size, std::byte{0});
    if (start + size == exif_.size() && start >= end_of_fields()) exif_.resize(start);
  }

 private:
  static constexpr std::uint64_t most_previews = 16;

  [[nodiscard]] std::uint64_t end_of_fields() const {
    const Directory& first = directories_.first();
    std::uint64_t end = 0;
    for (const Directory& directory : {first, directories_.child(first, tag::exif_directory),
                                       directories_.child(first, tag::gps_directory)}) {
      end = std::max(end, directory.link_offset + 4);
      for (const Field& field : directory.fields)
        end = std::max(end, field.value_offset + field.size_bytes());
    }
    return end;
  }

  // Blanks the data that a preview's offsets and sizes point to. Some editors move a thumbnail and
  // leave its old offset behind, so a JPEG thumbnail is blanked only if a JPEG starts there.
  void blank_parts(const Directory& preview, unsigned offsets_tag, unsigned sizes_tag) {
    const Field* const offsets = preview.find(offsets_tag);
    const Field* const sizes = preview.find(sizes_tag);
    if (offsets == nullptr || sizes == nullptr) return;
    std::uint64_t blanked = 0;
    for (unsigned i = 0; i < offsets->count && blanked < original_.size(); ++i) {
      const std::uint64_t start = directories_.number(*offsets, i);
      if (offsets_tag == tag::thumbnail_offset && !starts_with(input_.window(start, 2), "\xff\xd8"))
        continue;
      blank(start, directories_.number(*sizes, i));
      blanked += directories_.number(*sizes, i);
    }
  }

  void put(std::uint64_t offset, unsigned size, std::uint64_t value) {
    // A damaged directory may overlap the 8-byte TIFF header, which must stay intact.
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

double ratio_in(const Directories& directories, unsigned tag, unsigned index) {
  const Field* const field = directories.first().find(tag);
  if (field == nullptr) return 0;
  if (field->type != Field::rational) return static_cast<double>(directories.number(*field, index));
  const std::uint64_t divisor = directories.number(*field, 2 * index + 1);
  return divisor == 0 ? 0
                      : static_cast<double>(directories.number(*field, 2 * index)) /
                            static_cast<double>(divisor);
}

std::optional<Resolution> resolution_in(const Directories& directories) {
  const std::uint64_t unit =
      directories.number(directories.first(), tag::resolution_unit).value_or(2);
  return resolution_from(ratio_in(directories, tag::x_resolution),
                         ratio_in(directories, tag::y_resolution),
                         unit == 2   ? Unit::inch
                         : unit == 3 ? Unit::centimetre
                                     : Unit::none);
}

void make_exif_upright(Blob& exif, int orientation) {
  Editor editor(exif);
  editor.set(editor.directories().first(), tag::orientation, 1);
  if (is_transposed(orientation)) editor.swap_resolutions();
  // In a damaged block, fields may share bytes, so the edit may not have reset the orientation. The
  // block is then dropped, or a viewer would rotate the picture a second time.
  if (exif_orientation(bytes_of(exif)) != 1) exif.clear();
}

void remove_exif_previews(Blob& exif) {
  if (exif.empty()) return;
  Editor(exif).remove_thumbnails();
  for (std::size_t from = 0; from < exif.size();) {
    const std::optional<EmbeddedPicture> picture = find_embedded_picture(bytes_of(exif), from);
    if (!picture) break;
    from = picture->offset + picture->size_bytes;
    std::fill_n(&exif[picture->offset], picture->size_bytes, std::byte{0});
  }
  if (!is_exif(bytes_of(exif))) exif.clear();
}

void remove_exif_fields(Blob& exif, std::initializer_list<unsigned> tags) {
  if (exif.empty()) return;
  Editor editor(exif);
  const Directory& first = editor.directories().first();
  editor.remove(first, tags);
  editor.remove(editor.directories().child(first, tag::exif_directory), tags);
}

// A new copy of the first directory is appended to the block, so that no existing data moves.
Blob with_fields(Blob exif, const std::vector<Tag>& fields) {
  if (fields.empty()) return exif;
  if (exif.size() < 8) exif = blob_of(bytes_of(std::string_view("II*\0\0\0\0\0", 8)));
  const Blob original = exif;
  Input input(bytes_of(original));
  const Directories directories(input);
  const ByteOrder order = directories.order();
  std::map<unsigned, Blob> entries;
  for (const Field& field : directories.first().fields)
    entries[field.tag] = blob_of(input.window(field.entry_offset, 12));

  const auto align = [&] { exif.resize(exif.size() + exif.size() % 2); };
  for (const Tag& field : fields) {
    align();
    Blob& entry = entries[field.id] = Blob(12);
    put_number(entry, 0, 2, order, field.id);
    put_number(entry, 2, 2, order, field.type);
    put_number(entry, 4, 4, order, field.count);
    const Blob value = value_in_order(field, order);
    if (value.size() <= 4) {
      std::ranges::copy(value, &entry[8]);
    } else {
      put_number(entry, 8, 4, order, exif.size());
      append(exif, bytes_of(value));
    }
  }
  align();
  put_number(exif, 4, 4, order, exif.size());
  append_number(exif, 2, order, entries.size());
  for (const auto& [tag, entry] : entries) append(exif, bytes_of(entry));
  append_number(exif, 4, order, directories.first().next);
  return exif;
}

Blob with_resolution(Blob exif, const Resolution& resolution) {
  if (Input input(bytes_of(exif)); resolution_in(Directories(input)) == resolution) return exif;
  const auto rational = [](unsigned id, double value) {
    constexpr unsigned divisor = 1000;
    Tag field{id, Field::rational, 1};
    append_number(
        field.value, 4, ByteOrder::little,
        static_cast<std::uint32_t>(std::clamp<double>(std::round(value * divisor), 1, UINT32_MAX)));
    append_number(field.value, 4, ByteOrder::little, divisor);
    return field;
  };
  Tag unit{tag::resolution_unit, Field::u16, 1};
  append_number(unit.value, 2, ByteOrder::little, resolution.per_inch ? 2 : 1);
  return with_fields(std::move(exif), {rational(tag::x_resolution, resolution.x),
                                       rational(tag::y_resolution, resolution.y), unit});
}

bool exif_says_adobe_rgb(Bytes exif) {
  constexpr unsigned interop_index = 1;
  Input input(exif);
  const Directories directories(input);
  const Directory camera = directories.child(directories.first(), tag::exif_directory);
  const Directory interop = directories.child(camera, tag::interop_directory);
  const Field* const index = interop.find(interop_index);
  return directories.number(camera, tag::color_space) != 1 && index != nullptr &&
         starts_with(directories.value(*index), "R03");
}

void remove_exif_colors(Blob& exif) {
  constexpr unsigned white_point = 0x13e;
  constexpr unsigned primaries = 0x13f;
  constexpr unsigned profile = 0x8773;
  constexpr unsigned gamma = 0xa500;
  Input input(bytes_of(exif));
  const Directories directories(input);
  if (directories.number(directories.child(directories.first(), tag::exif_directory),
                         tag::color_space) == 1)
    return;
  remove_exif_fields(
      exif, {white_point, primaries, profile, gamma, tag::color_space, tag::interop_directory});
}

void set_exif_size(Blob& exif, std::uint32_t width, std::uint32_t height) {
  if (exif.empty()) return;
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
