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

std::optional<UnstuffedScan> unstuff(Bytes rest, std::uint8_t* to,
                                     std::span<std::uint32_t> interval_ends) {
  const std::string_view text = text_of(rest);
  std::size_t size_bytes = 0;
  std::size_t at = 0;
  for (std::size_t interval = 0;; ++interval) {
    const std::size_t interval_start = size_bytes;
    for (bool is_stuffed = true; is_stuffed;) {
      const std::size_t end = std::min(text.find('\xff', at), rest.size());
      is_stuffed = end + 1 < rest.size() && rest[end + 1] == 0;
      const std::size_t count = end - at + (is_stuffed ? 1 : 0);
      std::copy_n(rest.data() + at, count, to + size_bytes);
      size_bytes += count;
      at = end + (is_stuffed ? 2 : 0);
    }
    if (size_bytes == interval_start) return std::nullopt;
    interval_ends[interval] = static_cast<std::uint32_t>(8 * size_bytes);
    const bool is_last = interval + 1 == interval_ends.size();
    if (is_last && at == rest.size()) return UnstuffedScan{at, size_bytes};
    // Any number of bytes of all ones may come before a marker.
    const std::size_t marker = text.find_first_not_of('\xff', at);
    if (marker == std::string_view::npos || rest[marker] == 0) return std::nullopt;
    if (is_last) return UnstuffedScan{marker - 1, size_bytes};
    if (rest[marker] != JPEG_RST0 + interval % 8) return std::nullopt;
    at = marker + 1;
  }
}

}  // namespace pixfuse::detail::io::jpeg
