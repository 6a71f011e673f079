#pragma once

// How a GPU codec takes the place of libjpeg for a JPEG's compressed pixels. The JPEG reader and
// writer have these interfaces besides those of every format.

#include <optional>

#include <pixfuse/io.hpp>

#include "base/bytes.hpp"

namespace pixfuse::detail::io::jpeg {

/// The side of a JPEG's reader that lets another decoder have the scan, in place of giving rows.
class ScanSource {
 public:
  virtual ~ScanSource() = default;

  /// Whether the header shows one Huffman-coded scan of gray or YCbCr, with tables of its own, and
  /// the reader has been asked for nothing but the whole picture as it is stored.
  [[nodiscard]] virtual bool has_plain_scan() const = 0;
  /// The file up to its end marker, or nothing if the scan's markers are out of order. It requires
  /// a plain scan. The bytes are valid until the reader is next used.
  virtual Bytes plain_file() = 0;
  /// Tells the reader that `plain_file` has been decoded, so that `finish` checks only what
  /// follows.
  virtual void skip_plain_file() = 0;
};

/// The side of a JPEG's writer that takes another encoder's work, in place of rows.
class ScanSink {
 public:
  struct Settings {
    int quality;
    Subsampling subsampling;
    bool optimizes_codes;  ///< Whether the Huffman tables are made for the picture.
  };

  virtual ~ScanSink() = default;

  /// How the picture is to be encoded. Nothing if it is to be progressive, or to keep the tables of
  /// a file that it replaces.
  [[nodiscard]] virtual std::optional<Settings> plain_settings() const = 0;
  /// Takes a whole JPEG with those settings, and writes it after the writer's own metadata.
  virtual void write_plain_file(Bytes file) = 0;
};

}  // namespace pixfuse::detail::io::jpeg
