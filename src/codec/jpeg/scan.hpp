#pragma once

#include <optional>

#include "base/file/input.hpp"

namespace pixfuse::detail::io::jpeg {

/// What lies between some place in a JPEG and its end.
struct Remainder {
  /// Just past the end marker. Without one, where the file ends or stops being a JPEG.
  std::uint64_t end = 0;
  bool has_end_marker = false;
  bool has_segments = false;  ///< Whether there are any besides the DNL segment.
  bool has_data = false;      ///< Whether any byte outside markers and segments isn't zero.
  unsigned height = 0;        ///< From a DNL segment, if there is one.
};

/// Follows the markers from `offset`, which lies at one of them or within a scan.
Remainder walk_to_end(Input& file, std::uint64_t offset);

struct UnstuffedScan {
  std::size_t stored_bytes;  ///< The scan's size in its file, up to the marker that ends it.
  std::size_t size_bytes;
};

/// Copies the scan that starts `rest`, without its stuffed zeros and restart markers, and notes the
/// bit at which each restart interval ends. `to` has room for all of `rest`, which is below 2^29
/// bytes. Returns nothing if an interval is missing or empty, or a marker is out of order.
std::optional<UnstuffedScan> unstuff(Bytes rest, std::uint8_t* to,
                                     std::span<std::uint32_t> interval_ends);

}  // namespace pixfuse::detail::io::jpeg
