#include "io/jpeg/scan.hpp"

#include "io/jpeg/jpeg.hpp"

namespace pixfuse::detail::io::jpeg {

std::optional<std::size_t> end_after_scan(Bytes file, std::size_t first) {
  const std::string_view text = text_of(file);
  int restarts = 0;
  for (std::size_t at = text.find('\xff', first); at < file.size() - 1;
       at = text.find('\xff', at + 1)) {
    const int marker = file[at + 1];
    if (marker == 0 || marker == 0xff) continue;
    if (marker == JPEG_EOI) return at + 2;
    if (marker != JPEG_RST0 + restarts) break;
    restarts = (restarts + 1) % 8;
  }
  return std::nullopt;
}

Bytes without_preamble(Bytes file) {
  std::size_t at = 2;
  while ((big_at(file, at, 2) & 0xfff0) == (0xff00 | JPEG_APP0)) at += 2 + big_at(file, at + 2, 2);
  return file.subspan(std::min(at, file.size()));
}

}  // namespace pixfuse::detail::io::jpeg
