#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <pixfuse/io.hpp>

#include "base/file/output.hpp"
#include "base/ordered_pipeline.hpp"
#include "codec/rows.hpp"
#include "codec/source_file.hpp"

namespace pixfuse::detail::io {

/// A file to be written, and its picture. Everything that this refers to outlives the writer.
struct Destination {
  Output& output;
  std::int32_t width;
  std::int32_t height;
  Format format;  ///< A format that the codec's `stored_format` gave.
  const Metadata& metadata;
  const SaveOptions& options;
  /// Takes a phrase, such as "made black and white", for the one warning of what was lost.
  std::function<void(std::string_view)> note_change;
  /// The number of planes, if they are written one after another as a tensor. Otherwise 0.
  int planes = 0;
  bool is_data = false;  ///< Whether the channel that `format` gives as alpha is plain data.
  /// The file that this one replaces, or null.
  const SourceFile* original = nullptr;
  /// The replaced file whose metadata is kept: `original`, or null if the metadata is stripped.
  const SourceFile* described_by = nullptr;
  Change change = Change::none;  ///< How the picture differs from the original's.
  bool is_indexed = false;  ///< Whether the gray pixels are indices into the original's palette.
  bool has_8_bit_levels = false;  ///< Whether 255 is white, if the samples are s16.
};

/// Takes a picture's rows in strips. The file doesn't depend on where the strips end.
class Writer {
 public:
  explicit Writer(const Destination& destination) : to(destination) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  /// Does the work on a strip that needn't wait for the strips above, perhaps while other threads
  /// prepare others. Returns the remaining work, which must be called in order. The strip starts at
  /// row `y`, and `above` is the row before it, or null.
  [[nodiscard]] virtual LastStep prepare(const View& strip, std::int32_t /*y*/,
                                         const std::uint8_t* /*above*/) {
    return [this, strip] { write(strip); };
  }
  /// Ends the file, after the last row.
  virtual void finish() {}

  /// Every strip but the last must have a multiple of this many rows.
  [[nodiscard]] virtual std::int32_t row_multiple() const { return 1; }

 protected:
  /// Takes the next rows, for a writer that doesn't override `prepare`.
  virtual void write(const View& /*strip*/) {}

  void require_sides_within(std::string_view name, std::int32_t longest) const;

  /// Reports metadata that the format has no room for, such as "its EXIF". Throws if the file
  /// replaces its original, and otherwise adds to the warning.
  void leave_out(std::string_view what) const;

  /// The original's unknown blocks, which only its replacement gets. Empty for a new file.
  [[nodiscard]] std::span<const NativeBlocks::Block> original_blocks() const {
    if (to.described_by == nullptr) return {};
    return to.described_by->blocks;
  }
  /// The original's Photoshop resources that are still true.
  [[nodiscard]] Blob original_resources() const;

  /// The bytes of one row of the picture.
  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(to.width) * pixel_bytes(to.format);
  }
  /// Reserves room in the output, after what has been written, for all the rows at this size each.
  void reserve_rows(std::uint64_t size_bytes) const;
  /// Writes the rows' bytes unchanged.
  void write_raw(const View& strip) const;
  /// Writes what `encode` makes of each row. `encode` returns the number of bytes that it has made,
  /// which is at most `most_row_bytes`.
  void write_rows(
      const View& strip, std::size_t most_row_bytes,
      const std::function<std::size_t(const std::uint8_t* row, std::uint8_t* out)>& encode) const;

  const Destination& to;
};

}  // namespace pixfuse::detail::io
