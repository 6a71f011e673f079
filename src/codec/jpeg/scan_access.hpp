#pragma once

// How pixfuse's own codecs take the place of libjpeg for a JPEG's compressed pixels. The JPEG
// reader and writer have these interfaces besides those of every format.

#include <optional>

#include "base/bytes.hpp"
#include "codec/jpeg/huffman_tables.hpp"
#include "codec/source_file.hpp"
#include "image/rect.hpp"

namespace pixfuse::detail::io::jpeg {

/// A plain scan is the only one in its file. It is sequential and Huffman-coded, and has 8-bit gray
/// or YCbCr, whose two chroma components are sampled alike and share their Huffman tables.
struct PlainScan {
  Size size;
  int component_count;
  /// A gray picture has only the first, whose factors are 1 whatever its file says.
  std::array<JpegCoding::Component, 3> components;
  HuffmanTables tables;
  unsigned restart_interval = 0;
};

/// The side of a JPEG's reader that lets another decoder have the scan, in place of giving rows.
class ScanSource {
 public:
  virtual ~ScanSource() = default;

  /// Nothing unless the scan is plain, and the reader has been asked to change nothing but the
  /// picture's size and its number of channels.
  [[nodiscard]] virtual std::optional<PlainScan> plain_scan() const = 0;
  /// What the picture's sides are divided by: 1, 2, 4 or 8.
  [[nodiscard]] virtual int reduction() const = 0;
  /// The number of bytes from the scan's start to the file's end.
  [[nodiscard]] virtual std::uint64_t rest_size_bytes() const = 0;
  /// Reads those bytes. They are valid until the reader is next used.
  virtual Bytes rest() = 0;
  /// Tells the reader that the scan has this size and is sound, so that `finish` checks only what
  /// follows it. The reader can still give its rows.
  virtual void accept_scan(std::size_t size_bytes) = 0;
};

/// The side of a JPEG's writer that takes another encoder's scan, in place of rows.
class ScanSink {
 public:
  virtual ~ScanSink() = default;

  /// Nothing unless the file is to have a plain scan. Its tables are the standard ones.
  [[nodiscard]] virtual std::optional<PlainScan> plain_scan() const = 0;
  /// Whether the scan is to have the Huffman tables that suit it best.
  [[nodiscard]] virtual bool optimizes_tables() const = 0;
  /// Writes the frame's and the scan's headers, and the scan, which was coded with `tables`.
  virtual void write_scan(const HuffmanTables& tables, Bytes scan) = 0;
};

}  // namespace pixfuse::detail::io::jpeg
