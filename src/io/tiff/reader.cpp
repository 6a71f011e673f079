#include <algorithm>
#include <optional>

#include "io/codec.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/native.hpp"
#include "io/metadata/profile.hpp"
#include "io/samples.hpp"
#include "io/tiff/blocks.hpp"
#include "io/tiff/tags.hpp"
#include "io/tiff/writer.hpp"

namespace pixfuse::detail::io {
namespace tiff {
namespace {

bool is_fax(unsigned compression) {
  return compression == COMPRESSION_CCITTFAX4 || compression == COMPRESSION_CCITTFAX3;
}

class TiffReader : public Reader {
 public:
  TiffReader(Input& file, const LoadOptions& chosen)
      : Reader("TIFF", file, chosen), directories_(file) {
    refuse_camera_raw();
    // These limits come before libtiff spends any memory.
    const auto side = [&](unsigned tag) { return directories_.number(directories_.first(), tag); };
    if (side(tag::width) && side(tag::height)) set_size(*side(tag::width), *side(tag::height));
    read_metadata();

    library_.emplace(file);
    library_->check(library_->get() != nullptr && !library_->has_passed_end());
    set_size(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
    const std::uint16_t compression = field(TIFFTAG_COMPRESSION);
    if (LIBTIFF(TIFFIsCODECConfigured)(compression) == 0)
      fail_unsupported("it has compression {}", compression);
    // A fax spends one bit on a blank row.
    most_pixels_a_byte_ = is_fax(compression) ? 1 << 19 : 1 << 16;
    require_bytes_for(std::uint64_t{1} * header.width * header.height, most_pixels_a_byte_);
    if (compression != COMPRESSION_NONE) header.like_effort = 3;
    choose_format(compression);
    warn_of_the_rest();
    library_->forgive();
  }

 private:
  template <class T = std::uint16_t>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = {}) const {
    return library_->field<T>(tag, otherwise);
  }

  [[nodiscard]] bool has(unsigned tag) const { return directories_.first().find(tag) != nullptr; }

  [[nodiscard]] bool is_page(const Directory& directory) const {
    const std::uint64_t kind = directories_.number(directory, TIFFTAG_SUBFILETYPE).value_or(0);
    return directory.find(tag::width) != nullptr &&
           (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  }

  // Their first picture is only a preview.
  void refuse_camera_raw() const {
    if (has(TIFFTAG_DNGVERSION) || starts_with(input.window(8, 3), "CR\2") ||
        (has(TIFFTAG_SUBIFD) && !is_page(directories_.first())))
      fail_unsupported("it is a camera's raw file");
  }

  void read_metadata() {
    const auto bytes = [&](unsigned tag) {
      const Field* const found = directories_.first().find(tag);
      if (found == nullptr) return Blob();
      count_metadata(found->size_bytes());
      return blob_of(directories_.value(*found));
    };
    header.orientation = orientation_in(directories_);
    header.metadata.resolution = resolution_in(directories_);
    header.metadata.icc_profile = bytes(TIFFTAG_ICCPROFILE);
    header.metadata.xmp = bytes(TIFFTAG_XMLPACKET);
    if (has(TIFFTAG_RICHTIFFIPTC))
      NativeBlocks{FileFormat::tiff, {{TIFFTAG_RICHTIFFIPTC, bytes(TIFFTAG_RICHTIFFIPTC)}}}.move_to(
          header.metadata);
    header.metadata.exif = exif_block(descriptive_tags(directories_, [&](std::uint64_t size) {
      count_metadata(size);
      return true;
    }));
    Metadata& metadata = header.metadata;
    if (!metadata.exif.empty() && metadata.resolution)
      metadata.exif = with_resolution(metadata.exif, *metadata.resolution);
  }

  void warn_of_the_rest() const {
    constexpr unsigned map_keys = 34735;
    constexpr unsigned layers = 37724;
    if (has(map_keys)) warn("the file's place on the map (GeoTIFF) was not read");
    if (has(layers))
      warn("the file's Photoshop layers were not read, only the picture that they make");
    // Previews and masks may come between, and a damaged list may be a loop.
    constexpr int most_directories = 64;
    std::uint64_t next = directories_.first().next;
    for (int i = 0; i < most_directories && next != 0; ++i) {
      if (next >= input.size())
        return warn("the file lists more pictures past its end, so it may be cut short");
      const Directory directory = directories_.at(next);
      if (is_page(directory)) return warn_of_more_pictures();
      next = directory.next;
    }
  }

  void choose_format(unsigned compression) {
    const int samples = field(TIFFTAG_SAMPLESPERPIXEL);
    photometric_ =
        field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, samples >= 3          ? PHOTOMETRIC_RGB
                                                  : is_fax(compression) ? PHOTOMETRIC_MINISWHITE
                                                                        : PHOTOMETRIC_MINISBLACK);
    if (photometric_ == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
      LIBTIFF(TIFFSetField)(library_->get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric_ = PHOTOMETRIC_RGB;
    }
    const bool is_inks = photometric_ == PHOTOMETRIC_SEPARATED;
    const bool is_lab = photometric_ == PHOTOMETRIC_CIELAB;
    header.loses_color_space =
        photometric_ > PHOTOMETRIC_PALETTE && photometric_ != PHOTOMETRIC_YCBCR;
    if (photometric_ > PHOTOMETRIC_PALETTE && !is_inks && !is_lab) return start_rendering();

    colors_ = is_inks ? 4 : photometric_ == PHOTOMETRIC_RGB || is_lab ? 3 : 1;
    if (samples < colors_)
      fail_unsupported("it has {} channels, where its kind of colour has {}", samples, colors_);
    // OpenCV and others write alpha and don't say what it is.
    const std::uint64_t extra =
        directories_.number(directories_.first(), TIFFTAG_EXTRASAMPLES)
            .value_or(samples == colors_ + 1 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
    const bool alpha = samples > colors_ && extra != EXTRASAMPLE_UNSPECIFIED;
    const int channels = colors_ + (alpha ? 1 : 0);
    if (samples > channels)
      warn(fmt::format("the file has {} channels, and only the first {} read", samples,
                       channels == 1 ? "was" : fmt::format("{} were", channels)));

    Blocks& blocks = blocks_.emplace(*library_, channels, photometric_ == PHOTOMETRIC_PALETTE);
    const bool is_unsigned = blocks.sample() == Sample::u8 || blocks.sample() == Sample::u16;
    if (!blocks.is_supported() || (is_inks && !is_unsigned) ||
        (is_lab && (blocks.sample() == Sample::s16 || blocks.has_wide_integers())) ||
        (compression == COMPRESSION_JPEG && blocks.bits() != 8))
      fail_unsupported("it has {}-bit samples of kind {}", blocks.bits(),
                       field(TIFFTAG_SAMPLEFORMAT));
    require_bytes_for(blocks.block_bytes(), most_pixels_a_byte_);
    if (blocks.bits() == 64) warn("the file's 64-bit floats were rounded to 32 bits");
    if (blocks.has_wide_integers()) {
      library_->forgive();
      blocks.fit_wide_integers();
      warn(blocks.sample() == Sample::f32
               ? "the file's 32-bit integers were scaled to floats, whose full scale is 1"
               : fmt::format("the file's 32-bit integers fit {}, and were read as that",
                             to_string(blocks.sample())));
    }
    header.format =
        file_order(colors_ > 1 || photometric_ == PHOTOMETRIC_PALETTE, alpha, blocks.sample());
    if (alpha && extra == EXTRASAMPLE_ASSOCALPHA && !header.loses_color_space)
      header.format = premultiplied(header.format);
    if (photometric_ == PHOTOMETRIC_PALETTE) read_palette();
    if (is_inks) {
      const InkConverter inks(header.metadata.icc_profile, blocks.sample());
      if (inks.has_ignored_profile()) warn(InkConverter::ignored_profile);
      to_rgb_ = std::bind_front(&InkConverter::convert, inks);
    } else if (is_lab) {
      header.metadata.icc_profile.clear();
      to_rgb_ = std::bind_front(&LabConverter::convert, LabConverter(blocks.sample()));
    }
  }

  void read_palette() {
    std::array<std::uint16_t*, 3> colors{};
    if (LIBTIFF(TIFFGetField)(library_->get(), TIFFTAG_COLORMAP, colors.data(), &colors[1],
                              &colors[2]) == 0)
      fail_damaged("it has no palette");
    for (std::size_t i = 0; i < std::size_t{1} << blocks_->bits(); ++i) {
      for (const std::uint16_t* const color : colors) palette_.push_back(color[i]);
    }
    // Entries have 16 bits. Writers multiply 8 by 257, by 256 or, wrongly, by nothing.
    if (header.format.sample == Sample::u8 && std::ranges::max(palette_) > 255) {
      for (std::uint16_t& entry : palette_) entry >>= 8;
    }
  }

  // For YCbCr and the like, libtiff makes 8-bit RGB itself.
  void start_rendering() {
    std::array<char, 1024> message{};
    if (LIBTIFF(TIFFRGBAImageOK)(library_->get(), message.data()) == 0 ||
        LIBTIFF(TIFFRGBAImageBegin)(&rendering_, library_->get(), 1, message.data()) == 0) {
      throw_if_it_lacked_memory();
      fail_unsupported("{}", message.data());
    }
    rendering_owner_.reset(&rendering_);
    TIFF* const tiff = library_->get();
    require_bytes_for(LIBTIFF(TIFFIsTiled)(tiff) != 0 ? LIBTIFF(TIFFTileSize64)(tiff)
                                                      : LIBTIFF(TIFFStripSize64)(tiff),
                      most_pixels_a_byte_);
    rendering_.req_orientation = rendering_.orientation;
    header.format = rendering_.alpha != 0 ? premultiplied(rgba8) : rgbx8;
  }

  [[nodiscard]] MemoryNeed memory_need() const override {
    if (!blocks_) return {header.size_bytes(), "a TIFF of this kind of colour is decoded whole"};
    return {blocks_->held_bytes(input.size()),
            "a TIFF is decoded a strip, or a row of tiles, at a time"};
  }

  void read_rows(const View& band) override {
    if (!blocks_) {
      return read_from_whole(band, [this](const View& whole) {
        auto* const pixels = static_cast<std::uint32_t*>(whole.planes[0].data);
        library_->check_decoding(
            LIBTIFF(TIFFRGBAImageGet)(&rendering_, pixels, whole.width, whole.height) != 0);
      });
    }
    visit_sample(band.format.sample, [&]<class T>(T) {
      for (std::int32_t y = 0; y < band.height; ++y)
        interpret(reinterpret_cast<const T*>(blocks_->row(first_row() + y)),
                  reinterpret_cast<T*>(row_of(band, y)));
    });
  }

  template <class T>
  void interpret(const T* in, T* out) const {
    const std::size_t width = header.width;
    const int channels = channel_count(header.format);
    const bool alpha = has_alpha(header.format);
    if (to_rgb_ && !alpha) return to_rgb_(in, out, width);
    if (!to_rgb_ && palette_.empty()) {
      std::copy_n(in, width * channels, out);
      const auto white = static_cast<T>(full_scale(header.format.sample));
      for (std::size_t x = 0; photometric_ == PHOTOMETRIC_MINISWHITE && x < width; ++x)
        out[x * channels] = static_cast<T>(white - out[x * channels]);
      return;
    }
    for (std::size_t x = 0; x < width; ++x, in += colors_, out += channels) {
      if (to_rgb_) {
        to_rgb_(in, out, 1);
      } else {
        std::copy_n(&palette_[3 * static_cast<std::size_t>(*in)], 3, out);
      }
      if (alpha) out[3] = (in++)[colors_];
    }
  }

  Directories directories_;
  std::optional<Library> library_;
  std::uint64_t most_pixels_a_byte_ = 1;
  unsigned photometric_ = 0;
  int colors_ = 1;
  std::optional<Blocks> blocks_;
  std::vector<std::uint16_t> palette_;
  std::function<void(const void* colors, void* rgb, std::size_t pixels)> to_rgb_;
  TIFFRGBAImage rendering_{};
  std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> rendering_owner_{
      nullptr, LIBTIFF(TIFFRGBAImageEnd)};
};

}  // namespace
}  // namespace tiff

constexpr Codec tiff_codec{
    .format = FileFormat::tiff,
    .name = "tiff",
    .extensions = {".tif", ".tiff", ".btf"},
    .recognises =
        [](Bytes start) {
          return is_exif(start) || starts_with(start, {"II+\0", 4}) ||
                 starts_with(start, {"MM\0+", 4});
        },
    .open_reader = open_as<tiff::TiffReader>,
    .stored_format = file_order,
    .open_writer = tiff::open_writer,
};

}  // namespace pixfuse::detail::io
