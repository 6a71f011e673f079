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

/// A file to be written, and its picture. All that it refers to outlives the writer.
struct Destination {
  Output& output;
  std::int32_t width;
  std::int32_t height;
  Format format;  ///< One that the codec's `stored_format` gave.
  const Metadata& metadata;
  const SaveOptions& options;
  /// Takes a phrase, such as "made black and white", for the one warning of what was lost.
  std::function<void(std::string_view)> note_change;
  int planes = 0;        ///< Of a tensor, whose planes' rows come one after the other; or else 0.
  bool is_data = false;  ///< Whether the channel that `format` gives as alpha is plain data.
  /// The file that this one replaces, if it does.
  const SourceFile* original = nullptr;
  /// The same, unless its metadata is to be stripped.
  const SourceFile* described_by = nullptr;
  Change change = Change::none;  ///< From that file's picture.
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

  /// Does what it can for a strip before its turn, perhaps while other threads do so for others,
  /// and returns the rest. The strip starts at row `y`, and `above` is the row before, or null.
  [[nodiscard]] virtual LastStep prepare(const View& strip, std::int32_t /*y*/,
                                         const std::uint8_t* /*above*/) {
    return [this, strip] { write(strip); };
  }
  /// Ends the file, after the last row.
  virtual void finish() {}

  /// Every strip but the last must have a multiple of this many rows.
  [[nodiscard]] virtual std::int32_t row_multiple() const { return 1; }

 protected:
  /// Takes the next rows, for a writer that does all of its work in turn.
  virtual void write(const View& /*strip*/) {}

  void require_sides_within(std::string_view name, std::int32_t longest) const;

  /// For metadata that the format has no room for, such as "its EXIF". Throws if the file replaces
  /// its original, and otherwise adds to the warning.
  void leave_out(std::string_view what) const;

  /// The original's blocks that only a replacement is given. None for a new file.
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
  /// Makes room, after what is written, for the picture's rows at this size each.
  void reserve_rows(std::uint64_t size_bytes) const;
  /// Writes the rows as they lie.
  void write_raw(const View& strip) const;
  /// Writes what `encode` makes of each row. It returns a count, of at most `most_row_bytes`.
  void write_rows(
      const View& strip, std::size_t most_row_bytes,
      const std::function<std::size_t(const std::uint8_t* row, std::uint8_t* out)>& encode) const;

  const Destination& to;
};

}  // namespace pixfuse::detail::io
