#pragma once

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

}  // namespace pixfuse::detail::io::jpeg
