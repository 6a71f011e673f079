#include "codec/writer.hpp"

#include <cstring>

#include "base/buffer.hpp"
#include "base/fail.hpp"
#include "codec/metadata/photoshop.hpp"

namespace pixfuse::detail::io {

void Writer::require_sides_within(std::string_view name, std::int32_t longest) const {
  if (to.width > longest || to.height > longest) {
    fail(ErrorCode::limit_exceeded, "the picture is {}x{}; a {}'s sides are at most {}", to.width,
         to.height, name, longest);
  }
}

void Writer::leave_out(std::string_view what) const {
  if (to.described_by != nullptr) refuse_to_lose(what);
  to.note_change(fmt::format("saved without {}", what));
}

Blob Writer::original_resources() const {
  if (to.described_by == nullptr) return {};
  return filter_resources(bytes_of(to.described_by->resources), [&](unsigned id, Bytes) {
    return id != resource::resolution || to.change == Change::none;
  });
}

void Writer::reserve_rows(std::uint64_t size_bytes) const {
  to.output.reserve(to.output.size() + size_bytes * to.height);
}

void Writer::write_raw(const View& strip) const {
  const std::size_t size = row_bytes();
  if (is_contiguous(strip)) return to.output.write({row_of(strip, 0), size * strip.height});
  write_rows(strip, size, [=](const std::uint8_t* row, std::uint8_t* out) {
    std::memcpy(out, row, size);
    return size;
  });
}

void Writer::write_rows(
    const View& strip, std::size_t most_row_bytes,
    const std::function<std::size_t(const std::uint8_t*, std::uint8_t*)>& encode) const {
  const std::int32_t rows = std::min(rows_in_cache(most_row_bytes), strip.height);
  const Buffer buffer(most_row_bytes * rows);
  auto* const bytes = buffer.data<std::uint8_t>();
  for_each_strip(strip, rows, [&](const View& part, std::int32_t) {
    std::size_t size = 0;
    for (std::int32_t y = 0; y < part.height; ++y) size += encode(row_of(part, y), bytes + size);
    to.output.write({bytes, size});
  });
}

}  // namespace pixfuse::detail::io
