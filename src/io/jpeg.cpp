#include <array>
#include <csetjmp>
#include <cstdio>  // jpeglib.h needs FILE.
#include <utility>

#include <jpeglib.h>
// After jpeglib.h.
#include <jerror.h>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

constexpr int quality = 90;

// Owns libjpeg's state, and turns its failures into exceptions.
template <class State>
class Jpeg {
 public:
  Jpeg() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state_)); }

  /// `work` may be left by longjmp, so it must hold nothing that has a destructor.
  template <class Work>
  void call(const Work& work) {
    if (setjmp(escape_) != 0) report();  // NOLINT(cert-err52-cpp): how libjpeg reports errors.
    work(state_);
  }

  [[nodiscard]] const State& state() const { return state_; }

 private:
  static void on_error(j_common_ptr state) {
    std::longjmp(static_cast<Jpeg*>(state->client_data)->escape_, 1);  // NOLINT(cert-err52-cpp)
  }

  // After these warnings libjpeg makes up pixels. The others, such as stray bytes between markers,
  // are common in whole files.
  static void on_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)) {
      on_error(state);
    }
    if (level < 0 && code == JWRN_EXTRANEOUS_DATA) ++state->err->num_warnings;
  }

  [[noreturn]] void report() {
    const int code = errors_.msg_code;
    if (code == JWRN_JPEG_EOF) fail_truncated("JPEG");
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED) {
      fail(ErrorCode::unsupported_format, "this kind of JPEG can't be read: {}", message.data());
    }
    fail(ErrorCode::corrupt_file, "the JPEG file is damaged: {}", message.data());
  }

  State state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

int orientation_of(const jpeg_decompress_struct& state) {
  constexpr std::string_view signature("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const Bytes data(marker->data, marker->data_length);
    if (starts_with(data, signature)) return exif_orientation(data.subspan(signature.size()));
  }
  return 1;
}

// Adobe's files, which are nearly all there are, store the inks inverted.
void cmyk_to_rgb(Bytes inks, bool inverted, std::uint8_t* rgb) {
  const auto light = [=](std::size_t i) { return inverted ? inks[i] : 255U - inks[i]; };
  for (std::size_t i = 0; i < inks.size(); i += 4) {
    for (std::size_t c = 0; c < 3; ++c) *rgb++ = rescale(light(i + c), 255, light(i + 3));
  }
}

Image decode(Bytes file, const LoadOptions& options) {
  Jpeg<jpeg_decompress_struct> reader;
  reader.call([&](jpeg_decompress_struct& state) {
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, file.data(), file.size());
    jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&state, TRUE);
  });
  const jpeg_decompress_struct& header = reader.state();
  const bool is_cmyk = header.out_color_space == JCS_CMYK;
  if (!is_cmyk && header.out_color_space != JCS_RGB && header.out_color_space != JCS_GRAYSCALE) {
    fail(ErrorCode::unsupported_format, "a JPEG of {} components can't be read",
         header.num_components);
  }
  const int orientation = orientation_of(header);
  Image image = image_for(header.image_width, header.image_height,
                          header.num_components == 1 ? gray8 : rgb8, options);
  const View pixels = image.view();
  std::vector<std::uint8_t> inks(is_cmyk ? std::size_t{4} * pixels.width : 0);
  reader.call([&](jpeg_decompress_struct& state) {
    state.err->num_warnings = 0;
    jpeg_start_decompress(&state);
    for (std::int32_t y = 0; y < pixels.height; ++y) {
      JSAMPROW row = is_cmyk ? inks.data() : row_of(pixels, y);
      jpeg_read_scanlines(&state, &row, 1);
      if (is_cmyk) cmyk_to_rgb(inks, state.saw_Adobe_marker != 0, row_of(pixels, y));
    }
    jpeg_finish_decompress(&state);
  });
  // Some cameras pad their files so, but it is also the only trace that most damage leaves.
  if (header.err->num_warnings > 0)
    warn(options, "the JPEG file has bytes to spare after a scan, so its picture may be damaged");
  return upright(std::move(image), orientation);
}

// Collects libjpeg's output in a vector that doubles when it is full.
struct Destination : jpeg_destination_mgr {
  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr state) { grow(state); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr /*state*/) {};
  }

  static boolean grow(j_compress_ptr state) {
    auto& self = *static_cast<Destination*>(state->dest);
    const std::size_t used = self.file.size();
    try {
      self.file.resize(2 * used + 4096);
    } catch (const std::bad_alloc&) {
      // Reported below, since a longjmp must not leave a handler.
    }
    if (self.file.size() == used) ERREXIT1(state, JERR_OUT_OF_MEMORY, 0);
    self.next_output_byte = reinterpret_cast<JOCTET*>(&self.file[used]);
    self.free_in_buffer = self.file.size() - used;
    return TRUE;
  }

  std::vector<std::byte> file;
};

std::vector<std::byte> encode(const View& picture) {
  if (picture.width > JPEG_MAX_DIMENSION || picture.height > JPEG_MAX_DIMENSION) {
    fail(ErrorCode::limit_exceeded, "the picture is {}x{}; a JPEG's sides are at most {}",
         picture.width, picture.height, JPEG_MAX_DIMENSION);
  }
  Destination destination;
  Jpeg<jpeg_compress_struct>().call([&](jpeg_compress_struct& state) {
    jpeg_create_compress(&state);
    state.dest = &destination;
    state.image_width = picture.width;
    state.image_height = picture.height;
    state.input_components = channel_count(picture.format);
    state.in_color_space = has_color(picture.format) ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, quality, TRUE);
    jpeg_start_compress(&state, TRUE);
    for (std::int32_t y = 0; y < picture.height; ++y) {
      JSAMPROW row = row_of(picture, y);
      jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
  });
  destination.file.resize(destination.file.size() - destination.free_in_buffer);
  return std::move(destination.file);
}

constexpr std::array<std::string_view, 4> extensions{".jpg", ".jpeg", ".jpe", ".jfif"};

}  // namespace

constexpr Codec jpeg_codec{
    FileFormat::jpeg, "jpeg",
    extensions,       [](Bytes file) { return starts_with(file, "\xff\xd8\xff"); },
    decode,           [](Format picture) { return has_color(picture) ? rgb8 : gray8; },
    encode,
};

}  // namespace pixfuse::detail::io
