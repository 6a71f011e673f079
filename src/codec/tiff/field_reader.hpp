#pragma once

#include "codec/metadata/directory.hpp"
#include "codec/reader.hpp"
#include "codec/tiff/pages.hpp"

namespace pixfuse::detail::io::tiff {

/// The part of reading a TIFF that needs no libtiff: choosing the page, and its fields of metadata.
class FieldReader : public Reader {
 public:
  FieldReader(Input& file, const LoadOptions& chosen);

 protected:
  /// Whether the page has this field.
  [[nodiscard]] bool has(unsigned tag) const { return directories.first().find(tag) != nullptr; }

  static constexpr unsigned map_keys_tag = 34735;

  /// `directories.first()` is the chosen page's directory.
  Directories directories;
  PageList pages;

 private:
  void refuse_camera_raw() const;
  Blob bytes_of_field(const Directory& directory, unsigned tag);
  void read_metadata();
  void read_description(NativeBlocks& native);
  void note_other_fields() const;
  [[nodiscard]] bool is_kept(const Field& field) const;
};

}  // namespace pixfuse::detail::io::tiff
