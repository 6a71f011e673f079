#include <array>
#include <bit>
#include <csetjmp>
#include <cstring>
#include <utility>

#include <png.h>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

// Owns libpng's state, and turns its longjmp into an exception.
class Png {
 public:
  enum class Direction { read, write };

  explicit Png(Direction direction) : direction_(direction) {
    png_ = (direction == Direction::read ? png_create_read_struct : png_create_write_struct)(
        PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { destroy(); }

  /// `work` may be left by longjmp, so it must hold nothing that has a destructor.
  template <class Work>
  void call(const Work& work) {
    // NOLINTNEXTLINE(cert-err52-cpp): how libpng reports errors.
    if (setjmp(png_jmpbuf(png_)) != 0) {
      if (direction_ == Direction::write)
        fail(ErrorCode::out_of_memory, "can't encode the PNG: {}", message_.data());
      fail(ErrorCode::corrupt_file, "the PNG file is damaged: {}", message_.data());
    }
    work(png_, info_);
  }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    auto& text = static_cast<Png*>(png_get_error_ptr(png))->message_;
    std::strncpy(text.data(), message, text.size() - 1);
    png_longjmp(png, 1);
  }

  // libpng skips a damaged tRNS chunk, which would make the picture opaque.
  static void on_warning(png_structp png, png_const_charp message) {
    if (std::strcmp(message, "tRNS: CRC error") == 0) on_error(png, message);
  }

  void destroy() {
    if (direction_ == Direction::read) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  Direction direction_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 200> message_{};
};

void read_bytes(png_structp png, png_bytep to, std::size_t size) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (size > rest.size()) png_error(png, "it is cut short");
  std::memcpy(to, rest.data(), size);
  rest = rest.subspan(size);
}

void write_bytes(png_structp png, png_bytep from, std::size_t size) {
  try {
    return append(*static_cast<std::vector<std::byte>*>(png_get_io_ptr(png)), from, size);
  } catch (const std::bad_alloc&) {
    // Reported below, since a longjmp must not leave a handler.
  }
  png_error(png, "out of memory");
}

struct OtherChunks {
  int orientation = 1;
  bool is_animated = false;
};

int note_chunk(png_structp png, png_unknown_chunkp chunk) {
  auto& notes = *static_cast<OtherChunks*>(png_get_user_chunk_ptr(png));
  const Bytes name(chunk->name, 4);
  if (starts_with(name, "eXIf")) notes.orientation = exif_orientation({chunk->data, chunk->size});
  if (starts_with(name, "acTL")) notes.is_animated = true;
  // A chunk whose name starts with a capital can't be ignored, and libpng then refuses the file.
  return name[0] >= 'a' ? 1 : 0;
}

void use_native_byte_order(png_structp png) {
  if (std::endian::native == std::endian::little) png_set_swap(png);
}

Image decode(Bytes file, const LoadOptions& options) {
  const std::uint64_t file_bytes = file.size();
  Png reader(Png::Direction::read);
  png_uint_32 width = 0;
  png_uint_32 height = 0;
  std::uint64_t row_bytes = 0;
  Format format;
  OtherChunks notes;
  reader.call([&](png_structp png, png_infop info) {
    png_set_read_fn(png, &file, read_bytes);
    // libpng needn't parse these, so a flaw in one is no reason to refuse the picture.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_read_user_chunk_fn(png, &notes, note_chunk);
    png_read_info(png, info);
    width = png_get_image_width(png, info);
    height = png_get_image_height(png, info);
    row_bytes = png_get_rowbytes(png, info);
    const int type = png_get_color_type(png, info);
    const bool alpha =
        (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    format = file_order((type & PNG_COLOR_MASK_COLOR) != 0, alpha,
                        png_get_bit_depth(png, info) == 16 ? Sample::u16 : Sample::u8);
  });
  // Deflate packs at most 1032 bytes into one.
  const bool is_too_short = row_bytes / 1032 * height > file_bytes;
  if (is_too_short && std::uint64_t{width} * height <= options.max_pixels) fail_truncated("PNG");

  Image image = image_for(width, height, format, options);
  const View pixels = image.view();
  reader.call([&](png_structp png, png_infop info) {
    png_set_expand(png);
    use_native_byte_order(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; ++pass) {
      for (png_uint_32 y = 0; y < height; ++y) png_read_row(png, row_of(pixels, y), nullptr);
    }
    png_read_end(png, info);
  });
  if (notes.is_animated) warn(options, more_frames);
  return upright(std::move(image), notes.orientation);
}

std::vector<std::byte> encode(const View& picture) {
  std::vector<std::byte> file;
  Png(Png::Direction::write).call([&](png_structp png, png_infop info) {
    png_set_write_fn(png, &file, write_bytes, [](png_structp) {});
    const int type = (has_color(picture.format) ? PNG_COLOR_MASK_COLOR : 0) |
                     (has_alpha(picture.format) ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, picture.width, picture.height, 8 * sample_bytes(picture.format.sample),
                 type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    use_native_byte_order(png);
    for (std::int32_t y = 0; y < picture.height; ++y) png_write_row(png, row_of(picture, y));
    png_write_end(png, nullptr);
  });
  return file;
}

constexpr std::array<std::string_view, 1> extensions{".png"};

}  // namespace

constexpr Codec png_codec{
    FileFormat::png,
    "png",
    extensions,
    [](Bytes file) { return starts_with(file, "\x89PNG"); },
    decode,
    [](Format picture) {
      return file_order(has_color(picture), has_alpha(picture), unsigned_sample(picture));
    },
    encode,
};

}  // namespace pixfuse::detail::io
