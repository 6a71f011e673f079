#pragma once

// XMP that doesn't fit one JPEG segment. The main packet names an extension, which is spread over
// several segments.

#include <map>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace pixfuse::detail::io::jpeg {

inline constexpr std::string_view extension_prefix{"http://ns.adobe.com/xmp/extension/\0", 35};

class ExtendedXmpReader {
 public:
  /// Takes one part of the extension. `segment` starts with `extension_prefix`.
  void add(Bytes segment);
  /// The extension, or nothing if the file has none.
  [[nodiscard]] Blob joined() const;

 private:
  std::map<std::uint32_t, Blob> parts_;  // By their offsets.
};

/// Merges the extension into `packet`. Returns false if the extension is damaged, and so is left
/// out.
bool join_xmp(Blob& packet, Bytes extension);

struct SplitXmp {
  Blob main;
  std::vector<Blob> extension;  ///< The extension's segments, with their prefixes.
};

/// Splits a packet that is too large for one segment. The extension gets all of it, and the main
/// packet repeats the short properties.
SplitXmp split_xmp(const Blob& packet);

}  // namespace pixfuse::detail::io::jpeg
