#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "cpu/thread_pool.hpp"
#include "io/codec.hpp"
#include "io/jpeg/jpeg.hpp"
#include "io/jpeg/scan.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/native.hpp"
#include "io/metadata/profile.hpp"
#include "io/metadata/resolution.hpp"

namespace pixfuse::detail::io {
namespace jpeg {
namespace {

using namespace std::string_view_literals;

// Photoshop's segment with only its IPTC captions. The rest, such as a thumbnail, would go out of
// date.
Blob captions_in(Bytes segment) {
  constexpr std::string_view prefix = "Photoshop 3.0\0"sv;
  if (!starts_with(segment, prefix)) return {};
  for (Bytes rest = segment.subspan(prefix.size()); starts_with(rest, "8BIM");) {
    const std::uint64_t size_at = 6 + (big_at(rest, 6, 1) + 2) / 2 * 2;
    const std::uint64_t end = size_at + 4 + (std::uint64_t{big_at(rest, size_at, 4)} + 1) / 2 * 2;
    if (end > rest.size() + 1) break;
    const Bytes resource = rest.first(std::min<std::uint64_t>(end, rest.size()));
    if (big_at(resource, 4, 2) == 0x404) {
      Blob captions = blob_of(bytes_of(prefix));
      append(captions, resource);
      return captions;
    }
    rest = rest.subspan(resource.size());
  }
  return {};
}

class JpegReader : public Reader {
 public:
  JpegReader(Input& file, const LoadOptions& chosen) : Reader("JPEG", file, chosen) {
    connect_source();
    progress_.progress_monitor = [](j_common_ptr state) {
      Decoder::in_callback(reinterpret_cast<j_decompress_ptr>(state), &JpegReader::limit_scans);
    };
    library_.call([&] {
      jpeg_create_decompress(&state_);
      state_.src = &source_;
      state_.progress = &progress_;
      for (const int marker : {exif_marker, profile_marker, photoshop_marker, JPEG_COM}) {
        jpeg_set_marker_processor(&state_, marker, [](j_decompress_ptr state) -> boolean {
          Decoder::in_callback(state, &JpegReader::read_segment);
          return TRUE;
        });
      }
      jpeg_read_header(&state_, TRUE);
    });
    set_size(state_.image_width, state_.image_height);
    // Huffman coding spends a bit on each block of 64 pixels.
    require_bytes_for(std::uint64_t{state_.image_width} * state_.image_height,
                      state_.arith_code != 0 ? 1 << 16 : 1 << 10);
    const J_COLOR_SPACE space = state_.out_color_space;
    if (space != JCS_CMYK && space != JCS_RGB && space != JCS_GRAYSCALE)
      fail_unsupported("it has {} components", state_.num_components);
    header.format = space == JCS_GRAYSCALE ? gray8 : rgb8;
    // Several scans are all decoded before the first row.
    has_several_scans_ = jpeg_has_multiple_scans(&state_) != 0;
    collect_metadata();
    if (space == JCS_CMYK) {
      inks_.resize(std::size_t{4} * header.width);
      if (converter_.emplace(header.metadata.icc_profile, Sample::u8).has_ignored_profile())
        warn(InkConverter::ignored_profile);
    }
  }

 private:
  using Decoder = Library<jpeg_decompress_struct>;

  void connect_source() {
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.resync_to_restart = jpeg_resync_to_restart;
    source_.fill_input_buffer = [](j_decompress_ptr state) -> boolean {
      Decoder::in_callback(state, &JpegReader::refill);
      return TRUE;
    };
    source_.skip_input_data = [](j_decompress_ptr state, long count) {
      jpeg_source_mgr& source = *state->src;
      while (count > 0) {
        if (source.bytes_in_buffer == 0) source.fill_input_buffer(state);
        const std::size_t step = std::min<std::size_t>(count, source.bytes_in_buffer);
        source.next_input_byte += step;
        source.bytes_in_buffer -= step;
        count -= static_cast<long>(step);
      }
    };
  }

  // A scan of a few bytes can cost a pass over the whole picture. Encoders write about ten.
  void limit_scans() const {
    constexpr int most_scans = 500;
    if (state_.input_scan_number <= most_scans) return;
    fail(ErrorCode::limit_exceeded, "the JPEG file has more scans than the limit of {}",
         most_scans);
  }

  void refill() {
    const Bytes bytes = input.at_least(position, 1);
    if (bytes.empty()) fail_truncated();
    source_.next_input_byte = bytes.data();
    source_.bytes_in_buffer = bytes.size();
    position += bytes.size();
  }

  // Takes back the bytes that libjpeg has yet to read, so that the input can be used for others.
  void reclaim() { position -= std::exchange(source_.bytes_in_buffer, 0); }

  void read_segment() {
    reclaim();
    const std::uint32_t size = std::max(2U, big_at(bytes_at(position, 2), 0, 2)) - 2;
    const std::uint64_t offset = position + 2;
    const Bytes data = bytes_at(offset, size);
    position = offset + size;
    if (state_.input_scan_number > 0) return;
    count_metadata(size + NativeBlocks::overhead_bytes);

    const int marker = state_.unread_marker;
    if (marker == exif_marker && starts_with(data, exif_prefix.substr(0, 5)) &&
        size > exif_prefix.size()) {
      set_exif(data.subspan(exif_prefix.size()));
    } else if (marker == exif_marker && starts_with(data, xmp_prefix)) {
      header.metadata.xmp = blob_of(data.subspan(xmp_prefix.size()));
    } else if (marker == profile_marker && starts_with(data, "ICC_PROFILE\0"sv) && size >= 14) {
      profile_parts_.emplace(data[12], blob_of(data.subspan(14)));
      profile_part_count_ = data[13];
    } else if (marker == profile_marker && starts_with(data, "MPF\0"sv)) {
      picture_list_ = blob_of(data.subspan(4));
      picture_list_offset_ = offset + 4;
    } else if (marker == JPEG_COM || marker == photoshop_marker ||
               starts_with(data, "http://ns.adobe.com/xmp/extension/")) {
      Blob kept = marker == photoshop_marker ? captions_in(data) : blob_of(data);
      if (!kept.empty())
        native_.blocks.push_back({static_cast<std::uint32_t>(marker), std::move(kept)});
    }
  }

  void collect_metadata() {
    reclaim();
    if (profile_parts_.size() < profile_part_count_) {
      warn("a part of the file's ICC profile is missing, so it was not read");
    } else {
      for (const auto& [number, part] : profile_parts_)
        append(header.metadata.icc_profile, bytes_of(part));
    }
    if (state_.saw_JFIF_marker != 0) {
      const int unit = state_.density_unit;
      header.metadata.resolution = resolution_from(state_.X_density, state_.Y_density,
                                                   unit == 1   ? Unit::inch
                                                   : unit == 2 ? Unit::centimetre
                                                               : Unit::none);
    }
    native_.move_to(header.metadata);
    if (has_more_pictures()) warn_of_more_pictures();
  }

  // Cameras also list previews there, and phones list maps of gain and depth.
  [[nodiscard]] bool has_more_pictures() const {
    Input list(bytes_of(picture_list_));
    const Directories directories(list);
    const Field* const field = directories.first().find(0xb002);
    const Bytes entries = field == nullptr ? Bytes() : directories.value(*field);
    constexpr std::size_t entry_bytes = 16;
    for (std::size_t at = entry_bytes; at + entry_bytes <= entries.size(); at += entry_bytes) {
      const std::uint64_t kind = number_at(entries, at, 4, directories.order()) >> 16 & 0xff;
      const std::uint64_t offset =
          picture_list_offset_ + number_at(entries, at + 8, 4, directories.order());
      const std::string_view start = text_of(input.window(offset, 1 << 12));
      const bool is_map = std::ranges::any_of(
          std::array{"hdrgm", "ts:21496", ":aux:"},
          [&](const char* mark) { return start.find(mark) != std::string_view::npos; });
      constexpr unsigned undefined = 0;
      constexpr unsigned frame = 2;
      if ((kind == undefined || kind == frame) && start.starts_with("\xff\xd8") && !is_map)
        return true;
    }
    return false;
  }

  int reduce(int most, int threads) override {
    constexpr std::int64_t least_shared_pixels = 1 << 20;
    constexpr std::uint64_t most_copied_bytes = 1 << 28;
    reclaim();
    is_shared_ = threads > 1 && !converter_ && !has_several_scans_ &&
                 std::int64_t{header.width} * header.height >= least_shared_pixels &&
                 input.size() <= most_copied_bytes && header.height >= 64;
    state_.scale_num = 1;
    state_.scale_denom = std::bit_floor(std::min<unsigned>(most, 8));
    library_.call([&] { jpeg_calc_output_dimensions(&state_); });
    header.width = static_cast<std::int32_t>(state_.output_width);
    header.height = static_cast<std::int32_t>(state_.output_height);
    return static_cast<int>(state_.scale_denom);
  }

  void leave_out_color() override {
    if (state_.jpeg_color_space != JCS_YCbCr) return;
    state_.out_color_space = JCS_GRAYSCALE;
    header.format = gray8;
  }

  [[nodiscard]] MemoryNeed memory_need() const override {
    if (is_shared_) return {input.size(), "a JPEG is copied for a second thread"};
    if (!has_several_scans_) return {};
    std::uint64_t blocks = 0;
    for (const jpeg_component_info& part : std::span(state_.comp_info, state_.num_components))
      blocks += std::uint64_t{part.width_in_blocks} * part.height_in_blocks;
    return {blocks * sizeof(JBLOCK), "a progressive JPEG is decoded whole"};
  }

  void read_rows(const View& band) override {
    if (is_shared_) return read_from_whole(band, [&](const View& whole) { read_in_two(whole); });
    read_scanlines(band, first_row());
  }

  // Skipping a row takes under half as long as decoding it. So a twin decodes the upper two thirds
  // from a copy of the file, while this skips them, and goes on to check the file's end.
  void read_in_two(const View& whole) {
    Blob bytes(input.size());
    bytes.resize(input.copy(0, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()}));
    Input copy(bytes_of(bytes));
    LoadOptions quiet = options;
    quiet.on_warning = nullptr;
    JpegReader twin(copy, quiet);
    if (header.format == gray8) twin.leave_out_color();
    twin.reduce(static_cast<int>(state_.scale_denom), 1);
    const std::int32_t upper = whole.height * 2 / 3;
    cpu::parallel_for(2, 2, [&](std::int64_t part) {
      const std::int32_t top = part == 0 ? upper : 0;
      const std::int32_t rows = part == 0 ? whole.height - upper : upper;
      (part == 0 ? *this : twin).read_scanlines(whole.region(0, top, whole.width, rows), top);
    });
  }

  void read_scanlines(const View& band, std::int32_t top) {
    library_.call([&] {
      if (state_.output_scanline == 0) {
        state_.err->num_warnings = 0;
        jpeg_start_decompress(&state_);
        if (top > 0) jpeg_skip_scanlines(&state_, top);
      }
      for (std::int32_t y = 0; y < band.height; ++y) {
        JSAMPROW row = converter_ ? inks_.data() : row_of(band, y);
        jpeg_read_scanlines(&state_, &row, 1);
        if (converter_) convert_inks(row_of(band, y));
      }
    });
  }

  // Adobe's files, which are nearly all there are, store the inks inverted.
  void convert_inks(std::uint8_t* rgb) {
    if (state_.saw_Adobe_marker != 0) {
      for (std::uint8_t& ink : inks_) ink = 255 - ink;
    }
    converter_->convert(inks_.data(), rgb, header.width);
  }

  void finish() override {
    library_.call([&] { jpeg_finish_decompress(&state_); });
    // Some cameras pad their files so, but it is also the only trace that most damage leaves.
    if (state_.err->num_warnings > 0)
      warn("the JPEG file has bytes to spare after a scan, so its picture may be damaged");
    reclaim();
    warn_of_video_from(position);
  }

  Bytes as_plain_jpeg() override {
    constexpr std::uint64_t most_bytes = 1 << 30;
    const J_COLOR_SPACE space = state_.jpeg_color_space;
    // Some cameras leave out the codes, which libjpeg then supplies.
    if (has_several_scans_ || state_.arith_code != 0 || state_.dc_huff_tbl_ptrs[0] == nullptr ||
        (space != JCS_YCbCr && space != JCS_GRAYSCALE) || input.size() > most_bytes)
      return {};
    reclaim();
    const Bytes file = input.window(0, input.size());
    end_ = end_after_scan(file, position).value_or(0);
    return file.first(end_);
  }

  void finish_plain_jpeg() override { warn_of_video_from(end_); }

  // Phones put one after a motion photo.
  void warn_of_video_from(std::uint64_t end) const {
    constexpr std::size_t step = 1 << 16;
    for (std::uint64_t at = end; at < input.size(); at += step) {
      const std::string_view text = text_of(input.window(at, step + 8));
      for (const char* const brand : {"ftypmp4", "ftypiso", "ftypqt "}) {
        if (text.find(brand) != std::string_view::npos)
          return warn("the file has a video after its picture, which was not read");
      }
    }
  }

  Decoder library_{this};
  jpeg_decompress_struct& state_ = library_.state;
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};

  std::map<int, Blob> profile_parts_;
  std::size_t profile_part_count_ = 0;
  Blob picture_list_;
  std::uint64_t picture_list_offset_ = 0;
  NativeBlocks native_{FileFormat::jpeg};

  std::size_t end_ = 0;  // Of the picture's bytes, if `as_plain_jpeg` has found it.
  bool has_several_scans_ = false;
  bool is_shared_ = false;  // Between two threads.
  std::optional<InkConverter> converter_;
  std::vector<std::uint8_t> inks_;
};

}  // namespace
}  // namespace jpeg

constexpr Codec jpeg_codec{
    .format = FileFormat::jpeg,
    .name = "jpeg",
    .extensions = {".jpg", ".jpeg", ".jpe", ".jfif"},
    .recognises = [](Bytes start) { return starts_with(start, "\xff\xd8\xff"); },
    .open_reader = open_as<jpeg::JpegReader>,
    .stored_format = [](Format picture) { return has_color(picture) ? rgb8 : gray8; },
    .open_writer = jpeg::open_writer,
    .writer_need = jpeg::writer_need,
};

}  // namespace pixfuse::detail::io
