#include "codec/metadata/embedded.hpp"

#include <algorithm>
#include <array>

#include "codec/jpeg/scan.hpp"
#include "codec/png/png.hpp"

namespace pixfuse::detail::io {
namespace {

// Whether a JPEG's segments start at `at`, just after its start-of-image marker. That marker can
// occur in any data by chance, so the first segment must be of a kind that encoders start with, and
// be followed by another marker.
bool starts_jpeg_segments(Bytes bytes, std::size_t at) {
  const unsigned marker = big_at(bytes, at + 1, 1);
  const unsigned size = big_at(bytes, at + 2, 2);
  const bool is_usual = marker == 0xdb || marker == 0xc4 || marker == 0xc0 || marker == 0xdd ||
                        marker == 0xfe || (marker & 0xf0) == 0xe0;
  return is_usual && size >= 2 && big_at(bytes, at + 2 + size, 2) >= 0xffc0;
}

}  // namespace

std::optional<EmbeddedPicture> find_embedded_picture(Bytes bytes, std::size_t from) {
  const std::string_view text = text_of(bytes);
  // Some cameras overwrite a JPEG preview's first byte, so the search starts from its second.
  std::size_t jpeg = text.find("\xd8\xff", from + 1);
  while (jpeg != std::string_view::npos && !starts_jpeg_segments(bytes, jpeg + 1))
    jpeg = text.find("\xd8\xff", jpeg + 1);

  const std::size_t png = text.substr(0, jpeg).find(png::signature, from);
  constexpr std::size_t riff_header_bytes = 8;
  const std::size_t webp =
      text.substr(0, std::min(jpeg, png)).find("WEBPVP8", from + riff_header_bytes);
  if (webp != std::string_view::npos) {
    const std::size_t size =
        std::min<std::size_t>(little_at(bytes, webp - 4, 4), text.size() - webp);
    return EmbeddedPicture{webp - riff_header_bytes, riff_header_bytes + size};
  }
  if (png != std::string_view::npos) {
    constexpr std::size_t last_chunk_bytes = 8;
    const std::size_t last = std::min(text.find("IEND", png), text.size());
    return EmbeddedPicture{png, std::min(last + last_chunk_bytes, text.size()) - png};
  }
  if (jpeg == std::string_view::npos) return std::nullopt;
  Input input(bytes);
  const auto end = static_cast<std::size_t>(jpeg::walk_to_end(input, jpeg + 1).end);
  return EmbeddedPicture{jpeg - 1, end - (jpeg - 1)};
}

bool holds_picture(Bytes bytes) {
  const auto holds = [&](const char* start) {
    return text_of(bytes).find(start) != std::string_view::npos;
  };
  constexpr std::array signatures{"/9j/4",     "/9j/2",    "/9j/7",    "/9j//",  "iVBORw0KGgo",
                                  "XRUJQVlA4", "R0lGODlh", "R0lGODdh", "GIF89a", "GIF87a"};
  // The signatures of BMP and TIFF are so short that they count only at the very start.
  const std::string_view text = text_of(bytes);
  constexpr std::size_t least_bytes = 64;
  const bool is_bmp = (text.starts_with("BM") && little_at(bytes, 6, 4) == 0) ||
                      (text.starts_with("Qk") && text.find("AAAA") <= 8);
  const bool is_tiff = text.starts_with("SUkqA") || text.starts_with("TU0AK");
  return std::ranges::any_of(signatures, holds) ||
         (text.size() >= least_bytes && (is_bmp || is_tiff)) || find_embedded_picture(bytes);
}

bool is_named_as_preview(std::string_view name, std::size_t size_bytes) {
  constexpr std::size_t longest_address = 512;
  const auto holds = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  return size_bytes > longest_address &&
         std::ranges::any_of(std::array{"humb", "THUMB", "Preview", "preview"}, holds);
}

}  // namespace pixfuse::detail::io
