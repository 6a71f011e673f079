// libwebp decodes and encodes only whole pictures, which have at most 16383 pixels a side.

#include <cerrno>
#include <cstring>

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codec/codec.hpp"
#include "codec/lazy_library.hpp"
#include "codec/metadata/exif.hpp"

// The functions whose names end in Internal are the ones that libwebp's inline functions call.
#define WEBP(function) PIXFUSE_LAZY(webp, function)
#define DEMUX(function) PIXFUSE_LAZY(webpdemux, function)
#define MUX(function) PIXFUSE_LAZY(webpmux, function)

namespace pixfuse::detail::io {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class WebpReader : public Reader {
 public:
  WebpReader(Input& file, const LoadOptions& chosen) : Reader("WebP", file, chosen) {
    read_chunks();
    check(WEBP(WebPGetFeaturesInternal)(file_.bytes, file_.size, &features_,
                                        WEBP_DECODER_ABI_VERSION));
    set_size(features_.width, features_.height);
    header.format = features_.has_alpha != 0 ? rgba8 : features_.has_animation != 0 ? rgbx8 : rgb8;
    // An animation's canvas can be far larger than its frames.
    if (features_.has_animation != 0)
      require_bytes_for(std::uint64_t{1} * header.width * header.height, 1 << 12);
    constexpr int lossy = 1;
    if (features_.format == lossy) source->coding.quality = 90;
    if (is_cut_) note_truncation();
    if (features_.has_animation != 0) frame_ = choose_page(count_frames(), Pages::frames);
  }

 private:
  void check(VP8StatusCode status) const {
    if (status == VP8_STATUS_OK) return;
    if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
    throw_if_it_lacked_memory();
    if (status == VP8_STATUS_NOT_ENOUGH_DATA || status == VP8_STATUS_SUSPENDED) fail_truncated();
    fail_damaged("its picture's data is invalid");
  }

  void require(bool has_worked, std::string_view damage) const {
    if (has_worked) return;
    throw_if_it_lacked_memory();
    fail_damaged("{}", damage);
  }

  // Some editors give the metadata at a file's end a wrong size, so libwebp is shown only the
  // chunks before the first that doesn't fit.
  void read_chunks() {
    constexpr std::uint64_t chunk_header_bytes = 8;
    const std::uint64_t claimed = chunk_header_bytes + little_at(bytes_at(4, 4), 0, 4);
    const std::uint64_t size = std::min(claimed, input.size());
    note_trailer(size);
    const Bytes bytes = bytes_at(0, size);
    std::uint64_t end = 12;
    bool has_picture = false;
    while (end + chunk_header_bytes <= size) {
      const std::string_view name = text_of(bytes.subspan(end, 4));
      const Bytes rest = bytes.subspan(end + chunk_header_bytes);
      const std::uint64_t data_bytes = little_at(bytes, end + 4, 4);
      const bool is_picture = name == "VP8 " || name == "VP8L" || name == "ANMF";
      if (data_bytes > rest.size() && (is_picture || !has_picture)) break;
      has_picture = has_picture || is_picture;
      if (data_bytes > rest.size()) {
        note_damage(fmt::format("the file's {} chunk passes its end, and may be incomplete",
                                printable(name)));
        if (name == "EXIF" || name == "XMP ") read_chunk(name, rest);
        break;
      }
      if (!is_picture) read_chunk(name, rest.first(data_bytes));
      end += chunk_header_bytes + data_bytes + data_bytes % 2;
    }
    is_cut_ = !has_picture || (end + 4 <= size && starts_with(bytes.subspan(end), "ANMF"));
    // Some writers count the file's own header in its size, or leave out its last byte of padding.
    if (!is_cut_ && claimed > size + chunk_header_bytes)
      note_damage("the file is cut short after its picture, so it may lack metadata");
    file_ = {bytes.data(), bytes.size()};
    if (is_cut_ || end == claimed) return;
    repaired_ = blob_of(bytes.first(std::min(end, size)));
    repaired_.resize(end);
    put_number(repaired_, 4, 4, ByteOrder::little, end - chunk_header_bytes);
    file_ = {bytes_of(repaired_).data(), repaired_.size()};
  }

  void read_chunk(std::string_view name, Bytes data) {
    if (name == "VP8X" || name == "ALPH" || name == "ANIM") return;
    if (name != "ICCP" && name != "XMP " && name != "EXIF")
      return note_metadata_loss(fmt::format("its {} chunk", printable(name)));
    count_metadata(data.size());
    if (name == "EXIF") return set_exif(data);
    (name == "ICCP" ? header.metadata.icc_profile : header.metadata.xmp) = blob_of(data);
  }

  [[nodiscard]] std::int64_t count_frames() const {
    Owned<WebPDemuxer> chunks(nullptr, DEMUX(WebPDemuxDelete));
    chunks.reset(DEMUX(WebPDemuxInternal)(&file_, 0, nullptr, WEBP_DEMUX_ABI_VERSION));
    require(chunks != nullptr, "its chunks don't fit together");
    return std::max<std::int64_t>(1, DEMUX(WebPDemuxGetI)(chunks.get(), WEBP_FF_FRAME_COUNT));
  }

  // Besides the result, libwebp holds four bytes a pixel for a lossless picture, and two canvases
  // for an animation.
  [[nodiscard]] MemoryNeed memory_need() const override {
    const int between = features_.has_animation != 0 ? 12 : source->coding.quality ? 1 : 4;
    return {file_.size + header.size_bytes() + between * header.pixel_count(),
            "a WebP is decoded whole"};
  }

  bool accept_region(Rect /*part*/) override { return true; }

  void read_rows(const View& strip) override {
    read_from_whole(strip, [this](const View& whole) {
      const std::size_t size = row_bytes_of(whole) * whole.height;
      if (features_.has_animation != 0) return decode_frame(row_of(whole, 0), size);
      WebPDecoderConfig config;
      WEBP(WebPInitDecoderConfigInternal)(&config, WEBP_DECODER_ABI_VERSION);
      config.output.colorspace = has_alpha(whole.format) ? MODE_RGBA : MODE_RGB;
      config.output.is_external_memory = 1;
      config.output.u.RGBA = {row_of(whole, 0), static_cast<int>(row_bytes_of(whole)), size};
      if (!options.lenient) return check(WEBP(WebPDecode)(file_.bytes, file_.size, &config));
      // The incremental decoder keeps the rows that it has made.
      Owned<WebPIDecoder> decoder(nullptr, WEBP(WebPIDelete));
      decoder.reset(WEBP(WebPIDecode)(nullptr, 0, &config));
      if (!decoder) throw std::bad_alloc();
      check(WEBP(WebPIUpdate)(decoder.get(), file_.bytes, file_.size));
    });
  }

  // Each frame is drawn over those before it.
  void decode_frame(std::uint8_t* out, std::size_t size) const {
    Owned<WebPAnimDecoder> frames(nullptr, DEMUX(WebPAnimDecoderDelete));
    frames.reset(DEMUX(WebPAnimDecoderNewInternal)(&file_, nullptr, WEBP_DEMUX_ABI_VERSION));
    std::uint8_t* canvas = nullptr;
    int time_ms = 0;
    for (std::int64_t frame = 0; frame <= frame_; ++frame)
      require(frames && DEMUX(WebPAnimDecoderGetNext)(frames.get(), &canvas, &time_ms) != 0,
              "a frame is invalid");
    std::memcpy(out, canvas, size);
  }

  Blob repaired_;
  bool is_cut_ = false;
  std::int64_t frame_ = 0;
  WebPData file_{};
  WebPBitstreamFeatures features_{};
};

class WebpWriter : public Writer {
 public:
  explicit WebpWriter(const Destination& destination) : Writer(destination) {
    require_sides_within("WebP", WEBP_MAX_DIMENSION);
    WEBP(WebPPictureInitInternal)(&picture_, WEBP_ENCODER_ABI_VERSION);
    picture_.use_argb = 1;
    picture_.width = to.width;
    picture_.height = to.height;
    if (WEBP(WebPPictureAlloc)(&picture_) == 0) throw std::bad_alloc();
  }

  void write(const View& strip) override {
    const unsigned size = pixel_bytes(to.format);
    const std::uint32_t missing_alpha = has_alpha(to.format) ? 0 : 0xff000000;
    for (std::int32_t y = 0; y < strip.height; ++y, ++next_row_) {
      const Bytes row(row_of(strip, y), row_bytes_of(strip));
      std::uint32_t* out = picture_.argb + next_row_ * picture_.argb_stride;
      for (std::size_t i = 0; i < row.size(); i += size)
        *out++ = little_at(row, i, size) | missing_alpha;
    }
  }

  void finish() override {
    WebPMemoryWriter coded;
    WEBP(WebPMemoryWriterInit)(&coded);
    const Owned<WebPMemoryWriter> owner(&coded, WEBP(WebPMemoryWriterClear));
    picture_.writer = WEBP(WebPMemoryWrite);
    picture_.custom_ptr = &coded;
    const WebPConfig config = settings();
    if (WEBP(WebPEncode)(&config, &picture_) == 0) {
      if (picture_.error_code <= VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY) throw std::bad_alloc();
      throw_if_it_lacked_memory();
      fail(ErrorCode::limit_exceeded,
           "the picture has more detail than a lossy WebP can hold; lower the quality, or leave it "
           "out");
    }
    // libwebp can ignore a failed allocation, and then make a file that is damaged.
    if (errno == ENOMEM && !decodes_rightly({coded.mem, coded.size})) throw std::bad_alloc();
    write_with_metadata({coded.mem, coded.size});
  }

 private:
  [[nodiscard]] bool decodes_rightly(const WebPData& file) const {
    Owned<void> pixels(nullptr, WEBP(WebPFree));
    pixels.reset(WEBP(WebPDecodeBGRA)(file.bytes, file.size, nullptr, nullptr));
    if (!pixels) return false;
    const std::size_t size_bytes = std::size_t{4} * to.width * to.height;
    return to.options.quality || std::memcmp(pixels.get(), picture_.argb, size_bytes) == 0;
  }

  [[nodiscard]] WebPConfig settings() const {
    constexpr int default_effort = 2;
    const int effort = to.options.effort.value_or(default_effort);
    WebPConfig config;
    WEBP(WebPConfigInitInternal)(&config, WEBP_PRESET_DEFAULT, 75, WEBP_ENCODER_ABI_VERSION);
    if (to.options.quality) {
      config.quality = static_cast<float>(*to.options.quality);
      config.method = std::min(effort, 6);
    } else {
      WEBP(WebPConfigLosslessPreset)(&config, effort);
      // Otherwise the colour under transparent pixels is lost.
      config.exact = 1;
    }
    return config;
  }

  void write_with_metadata(const WebPData& picture) const {
    Owned<WebPMux> chunks(nullptr, MUX(WebPMuxDelete));
    chunks.reset(MUX(WebPMuxCreateInternal)(&picture, 0, WEBP_MUX_ABI_VERSION));
    if (!chunks) throw std::bad_alloc();
    const auto add = [&](const char* name, const Blob& blob) {
      const WebPData data{bytes_of(blob).data(), blob.size()};
      if (!blob.empty() && MUX(WebPMuxSetChunk)(chunks.get(), name, &data, 1) != WEBP_MUX_OK)
        throw std::bad_alloc();
    };
    add("ICCP", to.metadata.icc_profile);
    const std::optional<Resolution>& resolution = to.metadata.resolution;
    add("EXIF", resolution ? with_resolution(to.metadata.exif, *resolution) : to.metadata.exif);
    add("XMP ", to.metadata.xmp);
    WebPData file{};
    const auto release = WEBP(WebPFree);
    if (MUX(WebPMuxAssemble)(chunks.get(), &file) != WEBP_MUX_OK) throw std::bad_alloc();
    const Owned<void> owner(const_cast<std::uint8_t*>(file.bytes), release);
    to.output.write({file.bytes, file.size});
  }

  WebPPicture picture_{};
  Owned<WebPPicture> picture_owner_{&picture_, WEBP(WebPPictureFree)};
  std::ptrdiff_t next_row_ = 0;
};

}  // namespace

constexpr Codec webp_codec{
    .format = FileFormat::webp,
    .name = "webp",
    .extensions = {".webp"},
    .recognises =
        [](Bytes start) {
          return starts_with(start, "RIFF") && text_of(start).find("WEBP", 8) == 8;
        },
    .open_reader = open_as<WebpReader>,
    .stored_format = [](Format picture) { return has_alpha(picture) ? bgra8 : bgr8; },
    .open_writer = open_as<WebpWriter>,
    // libwebp's working memory depends on the picture. A noisy photograph stays below these.
    .writer_need =
        [](std::uint64_t pixels, Format, const SaveOptions& options) {
          return MemoryNeed{pixels * (options.quality ? 12 : 40), "a WebP is encoded whole"};
        },
    .holds_exif = true,
};

}  // namespace pixfuse::detail::io
