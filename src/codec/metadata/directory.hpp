#pragma once

// Reads TIFF's image file directories (IFDs): lists of tagged fields. EXIF and JPEG's Multi-Picture
// Format (MPF) use the same layout.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/bytes.hpp"
#include "base/file/input.hpp"

namespace pixfuse::detail::io {

namespace tag {
inline constexpr unsigned width = 0x100;
inline constexpr unsigned height = 0x101;
inline constexpr unsigned description = 0x10e;
inline constexpr unsigned strip_offsets = 0x111;
inline constexpr unsigned orientation = 0x112;
inline constexpr unsigned strip_bytes = 0x117;
inline constexpr unsigned x_resolution = 0x11a;
inline constexpr unsigned y_resolution = 0x11b;
inline constexpr unsigned resolution_unit = 0x128;
inline constexpr unsigned artist = 0x13b;
inline constexpr unsigned sub_directories = 0x14a;
inline constexpr unsigned thumbnail_offset = 0x201;
inline constexpr unsigned thumbnail_bytes = 0x202;
inline constexpr unsigned copyright = 0x8298;
inline constexpr unsigned exif_directory = 0x8769;
inline constexpr unsigned gps_directory = 0x8825;
inline constexpr unsigned color_space = 0xa001;
inline constexpr unsigned exif_width = 0xa002;
inline constexpr unsigned exif_height = 0xa003;
inline constexpr unsigned interop_directory = 0xa005;
}  // namespace tag

/// One entry of a directory. Its offsets count from the TIFF header.
struct Field {
  enum Type : unsigned {
    ascii = 2,
    u16 = 3,
    u32 = 4,
    rational = 5,
    signed_rational = 10,
    u64 = 16
  };

  unsigned tag;
  unsigned type;
  std::uint64_t count;
  std::uint64_t entry_offset;
  std::uint64_t value_offset;

  /// The size of one number of the field's type, or 0 if the type is unknown. A rational counts as
  /// two numbers.
  [[nodiscard]] unsigned number_bytes() const;
  [[nodiscard]] std::uint64_t size_bytes() const {
    return count * number_bytes() * (type == rational || type == signed_rational ? 2 : 1);
  }
};

struct Directory {
  std::uint64_t offset = 0;
  /// The directory's fields, without any whose value would pass the end of the file.
  std::vector<Field> fields;
  /// `link_offset` is where the file stores the next directory's offset, and `next` is that offset.
  std::uint64_t link_offset = 0;
  std::uint64_t next = 0;

  [[nodiscard]] const Field* find(unsigned tag) const;
};

/// Reads the directories of a TIFF file or an EXIF block. Bad content is never an error: anything
/// damaged or missing reads as empty, or as 0.
class Directories {
 public:
  explicit Directories(Input& input);

  [[nodiscard]] ByteOrder order() const { return order_; }
  [[nodiscard]] const Directory& first() const { return first_; }
  /// Makes a later directory the one that `first` gives, to read another page.
  void start_at(Directory page) { first_ = std::move(page); }
  [[nodiscard]] Directory at(std::uint64_t offset) const;
  /// Returns the directory that the field `tag` of `parent` points to.
  [[nodiscard]] Directory child(const Directory& parent, unsigned tag) const;

  [[nodiscard]] std::uint64_t number(const Field& field, unsigned index = 0) const;
  [[nodiscard]] std::optional<std::uint64_t> number(const Directory& directory, unsigned tag) const;
  /// Returns the field's raw bytes, which are valid until the input is next read.
  [[nodiscard]] Bytes value(const Field& field) const;

 private:
  [[nodiscard]] std::uint64_t read(std::uint64_t offset, unsigned size) const;

  Input& input_;
  ByteOrder order_;
  unsigned offset_bytes_;
  Directory first_;
};

}  // namespace pixfuse::detail::io
