#include "io/png/chunk_reader.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <crc.h>

#include "io/metadata/resolution.hpp"
#include "io/png/inflater.hpp"
#include "io/png/png.hpp"

namespace pixfuse::detail::io::png {
namespace {

constexpr std::size_t data_bytes_at_once = 1 << 18;

// Those that stay true when the pixels change.
constexpr std::array kept_types{type_of("iCCP"), type_of("eXIf"), type_of("pHYs"), type_of("gAMA"),
                                type_of("cHRM"), type_of("sRGB"), type_of("cICP"), type_of("tEXt"),
                                type_of("zTXt"), type_of("iTXt")};

// What follows the next zero byte, and `skipped` more.
Bytes after_zero(Bytes bytes, std::size_t skipped = 0) {
  const auto zero = static_cast<std::size_t>(std::ranges::find(bytes, 0) - bytes.begin());
  return bytes.subspan(std::min(zero + 1 + skipped, bytes.size()));
}

// ImageMagick's form: an empty line, a name, a length, and lines of hexadecimal digits.
Blob from_hexadecimal(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  Blob bytes;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    std::uint8_t value = 0;
    if (std::from_chars(&text[i], &text[i] + 2, value, 16).ptr != &text[i] + 2) continue;
    bytes.push_back(std::byte{value});
    ++i;
  }
  return bytes;
}

}  // namespace

std::string ChunkReader::Chunk::name() const {
  std::string text;
  for (int shift = 24; shift >= 0; shift -= 8) text += static_cast<char>(type >> shift);
  return text;
}

ChunkReader::ChunkReader(Input& file, const LoadOptions& chosen)
    : Reader("PNG", file, chosen), data_(data_bytes_at_once) {
  if (!starts_with(bytes_at(0, signature.size()), signature))
    fail_damaged("its signature has been changed, as by a transfer in text mode");
  Chunk chunk = chunk_at(signature.size());
  read_header(chunk);
  position = chunk.end();
  while ((chunk = chunk_at(chunk.end())).type != type_of("IEND")) {
    if (chunk.type == type_of("IDAT")) {
      data_left_ += chunk.size;
    } else {
      read_other(chunk);
    }
  }
  static_cast<void>(bytes_at(chunk.offset, 4));

  if (pixels.lacks_palette()) fail_damaged("it has no palette");
  // Deflate packs at most 1032 bytes into one.
  if (pixels.stored_bytes(header.width) * header.height / 1032 >= data_left_) fail_truncated();
  header.format = pixels.format();
  set_exif(bytes_of(exif_in_text_));
  native_.move_to(header.metadata);
}

Bytes ChunkReader::next_data() {
  std::size_t size = 0;
  while (size < data_bytes_at_once && data_left_ > 0) {
    while (chunk_left_ == 0) {
      const Chunk chunk = chunk_at(position);
      const bool is_data = chunk.type == type_of("IDAT") && chunk.size > 0;
      position = is_data ? chunk.offset : chunk.end();
      if (is_data) chunk_left_ = chunk.size;
      checksum_ = crc32_gzip_refl(0, bytes_of("IDAT").data(), 4);
    }
    const auto count =
        std::min<std::uint64_t>({chunk_left_, data_left_, data_bytes_at_once - size});
    std::uint8_t* const to = data_.data<std::uint8_t>() + size;
    if (input.copy(position, {to, static_cast<std::size_t>(count)}) < count) fail_truncated();
    checksum_ = crc32_gzip_refl(checksum_, to, count);
    position += count;
    size += count;
    data_left_ -= count;
    chunk_left_ -= count;
    if (chunk_left_ > 0) continue;
    if (big_at(bytes_at(position, 4), 0, 4) != checksum_)
      fail_damaged("an IDAT chunk has a wrong checksum");
    position += 4;
  }
  return {data_.data<std::uint8_t>(), size};
}

ChunkReader::Chunk ChunkReader::chunk_at(std::uint64_t offset) const {
  std::array<std::uint8_t, 8> bytes{};
  if (input.copy(offset, bytes) < bytes.size()) fail_truncated();
  const Chunk chunk{offset + bytes.size(), big_at(bytes, 0, 4), big_at(bytes, 4, 4)};
  const auto is_letter = [](char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; };
  if (chunk.size > INT32_MAX || !std::ranges::all_of(chunk.name(), is_letter))
    fail_damaged("there is no chunk at byte {}", offset);
  return chunk;
}

std::optional<Bytes> ChunkReader::data_of(const Chunk& chunk) const {
  const Bytes bytes = bytes_at(chunk.offset - 4, std::uint64_t{chunk.size} + 8);
  if (crc32_gzip_refl(0, bytes.data(), bytes.size() - 4) != big_at(bytes, bytes.size() - 4, 4))
    return std::nullopt;
  return bytes.subspan(4, chunk.size);
}

Bytes ChunkReader::required_data_of(const Chunk& chunk) const {
  constexpr std::uint32_t longest = 3 * 256;
  if (chunk.size > longest) fail_damaged("its {} chunk is too long", chunk.name());
  const std::optional<Bytes> data = data_of(chunk);
  if (!data) fail_damaged("its {} chunk has a wrong checksum", chunk.name());
  return *data;
}

void ChunkReader::read_header(const Chunk& chunk) {
  if (chunk.type == type_of("CgBI")) fail_unsupported("Xcode has rewritten it for iOS");
  if (chunk.type != type_of("IHDR") || chunk.size != 13)
    fail_damaged("it doesn't start with an IHDR chunk");
  const Bytes data = required_data_of(chunk);
  pixels = Pixels(data[8], data[9]);
  if (!pixels.is_valid()) fail_damaged("colour type {} has no depth of {} bits", data[9], data[8]);
  if (data[10] != 0 || data[11] != 0 || data[12] > 1)
    fail_damaged("its IHDR chunk names an unknown method");
  is_interlaced = data[12] == 1;
  set_size(big_at(data, 0, 4), big_at(data, 4, 4));
}

void ChunkReader::read_other(const Chunk& chunk) {
  if (chunk.type == type_of("PLTE")) return pixels.set_palette(required_data_of(chunk));
  if (chunk.type == type_of("tRNS")) return pixels.set_transparency(required_data_of(chunk));
  if (chunk.type == type_of("acTL")) return warn_of_more_pictures();
  // A capital marks a chunk that can't be ignored.
  if (chunk.name()[0] < 'a') fail_damaged("it has an unexpected {} chunk", chunk.name());
  if (std::ranges::count(kept_types, chunk.type) == 0) return;
  if (chunk.end() > input.size()) fail_truncated();
  count_metadata(chunk.size + NativeBlocks::overhead_bytes);
  if (const std::optional<Bytes> data = data_of(chunk)) return read_metadata(chunk, *data);
  warn(fmt::format("the file's {} chunk has a wrong checksum, and was not read", chunk.name()));
}

void ChunkReader::read_metadata(const Chunk& chunk, Bytes data) {
  if (chunk.type == type_of("iCCP")) {
    header.metadata.icc_profile = unpack(chunk, after_zero(data, 1));
  } else if (chunk.type == type_of("eXIf")) {
    set_exif(data);
  } else if (chunk.type == type_of("pHYs")) {
    header.metadata.resolution = resolution_from(
        big_at(data, 0, 4), big_at(data, 4, 4), big_at(data, 8, 1) == 1 ? Unit::metre : Unit::none);
  } else if (!chunk.name().ends_with("Xt") || !read_text(chunk, data)) {
    native_.blocks.push_back({chunk.type, blob_of(data)});
  }
}

bool ChunkReader::read_text(const Chunk& chunk, Bytes data) {
  const auto text = [&] {
    if (chunk.type == type_of("tEXt")) return blob_of(after_zero(data));
    if (chunk.type == type_of("zTXt")) return unpack(chunk, after_zero(data, 1));
    const Bytes rest = after_zero(after_zero(after_zero(data, 2)));
    return big_at(after_zero(data), 0, 1) == 0 ? blob_of(rest) : unpack(chunk, rest);
  };
  if (starts_with(data, xmp_keyword)) {
    header.metadata.xmp = text();
    return true;
  }
  if (starts_with(data, "Raw profile type exif") || starts_with(data, "Raw profile type APP1")) {
    exif_in_text_ = from_hexadecimal(text_of(bytes_of(text())));
    return true;
  }
  // ImageMagick's copies of EXIF's fields, which would go out of date.
  return starts_with(data, "exif:");
}

Blob ChunkReader::unpack(const Chunk& chunk, Bytes stream) {
  const auto all_of_it = [stream]() mutable { return std::exchange(stream, {}); };
  // Measured first, so that a stream past the limit costs no memory.
  Inflater measuring(all_of_it);
  std::size_t size = 0;
  while (const std::size_t count =
             measuring.read({data_.data<std::uint8_t>(), data_bytes_at_once})) {
    count_metadata(count);
    size += count;
  }
  if (!measuring.has_ended()) {
    warn(fmt::format("the file's {} chunk is damaged, and was not read", chunk.name()));
    return {};
  }
  Blob unpacked(size);
  Inflater(all_of_it).read({reinterpret_cast<std::uint8_t*>(unpacked.data()), size});
  return unpacked;
}

}  // namespace pixfuse::detail::io::png
