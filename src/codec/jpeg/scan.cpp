#include "codec/jpeg/scan.hpp"

#include <algorithm>

#include "codec/jpeg/jpeg.hpp"

namespace pixfuse::detail::io::jpeg {

Remainder walk_to_end(Input& file, std::uint64_t offset) {
  constexpr unsigned first_segment = 0xc0;
  constexpr unsigned start_of_image = 0xd8;
  constexpr unsigned number_of_lines = 0xdc;
  Remainder rest;
  while (true) {
    const Bytes bytes = file.at_least(offset, 4);
    const std::size_t before = std::min(text_of(bytes).find('\xff'), bytes.size());
    rest.has_data =
        rest.has_data ||
        std::ranges::any_of(bytes.first(before), [](std::uint8_t byte) { return byte != 0; });
    rest.end = offset += before;
    if (before > 0) continue;
    if (bytes.size() < 2) return rest;

    const unsigned marker = bytes[1];
    if (marker == JPEG_EOI) {
      rest.end += 2;
      rest.has_end_marker = true;
      return rest;
    }
    if (marker == 0xff || marker == 0 || (marker & ~7U) == JPEG_RST0) {
      rest.has_data = rest.has_data || marker == 0;
      offset += marker == 0xff ? 1 : 2;
      continue;
    }
    const unsigned size = big_at(bytes, 2, 2);
    if (marker < first_segment || marker == start_of_image || size < 2 ||
        offset + 2 + size > file.size())
      return rest;
    if (marker == number_of_lines) {
      rest.height = big_at(file.window(offset + 4, 2), 0, 2);
    } else {
      rest.has_segments = true;
    }
    offset += 2 + size;
  }
}

}  // namespace pixfuse::detail::io::jpeg
