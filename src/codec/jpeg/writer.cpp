#include "base/buffer.hpp"
#include "codec/jpeg/baseline_headers.hpp"
#include "codec/jpeg/extended_xmp.hpp"
#include "codec/jpeg/jpeg.hpp"
#include "codec/jpeg/scan_access.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/metadata/native.hpp"
#include "codec/metadata/photoshop.hpp"
#include "codec/metadata/resolution.hpp"

namespace pixfuse::detail::io::jpeg {
namespace {

constexpr int default_quality = 90;
constexpr int least_progressive_effort = 5;
constexpr std::size_t buffer_bytes = 1 << 16;

class JpegWriter : public Writer, public ScanSink {
 public:
  explicit JpegWriter(const Destination& destination) : Writer(destination) {
    require_sides_within("JPEG", JPEG_MAX_DIMENSION);
    sink_.init_destination = sink_.term_destination = [](j_compress_ptr) {};
    sink_.empty_output_buffer = [](j_compress_ptr state) -> boolean {
      state->dest->free_in_buffer = 0;
      Encoder::in_callback(state, &JpegWriter::flush);
      return TRUE;
    };
    sink_.free_in_buffer = buffer_bytes;
    sink_.next_output_byte = buffer_.data<JOCTET>();
    library_.call([&] {
      jpeg_create_compress(&state_);
      state_.dest = &sink_;
      choose_coding();
      set_resolution();
      jpeg_start_compress(&state_, TRUE);
    });
    write_metadata();
  }

  void write(const View& strip) override {
    library_.call([&] {
      for (std::int32_t y = 0; y < strip.height; ++y) {
        JSAMPROW row = row_of(strip, y);
        jpeg_write_scanlines(&state_, &row, 1);
      }
    });
  }

  [[nodiscard]] std::optional<PlainScan> plain_scan() const override {
    if (state_.progressive_mode != 0 || state_.jpeg_color_space == JCS_RGB) return std::nullopt;
    PlainScan scan{{to.width, to.height},
                   state_.num_components,
                   {},
                   standard_tables(),
                   state_.restart_interval};
    for (int c = 0; c < state_.num_components; ++c) {
      const jpeg_component_info& part = state_.comp_info[c];
      const bool is_gray = state_.num_components == 1;
      scan.components[c] = {is_gray ? 1 : part.h_samp_factor, is_gray ? 1 : part.v_samp_factor,
                            std::to_array(state_.quant_tbl_ptrs[part.quant_tbl_no]->quantval)};
    }
    return scan;
  }

  [[nodiscard]] bool optimizes_tables() const override { return state_.optimize_coding != 0; }

  // libjpeg has written the metadata by now, and none of its tables.
  void write_scan(const HuffmanTables& tables, Bytes scan) override {
    write_raw_bytes(bytes_of(baseline_headers(state_, tables)));
    write_raw_bytes(scan);
    write_raw_bytes(std::array<std::uint8_t, 2>{0xff, JPEG_EOI});
    is_whole_ = true;
  }

  void finish() override {
    if (!is_whole_) library_.call([&] { jpeg_finish_compress(&state_); });
    flush();
    if (to.described_by != nullptr) to.output.write(bytes_of(to.described_by->trailer));
  }

 private:
  using Encoder = Library<jpeg_compress_struct>;

  void flush() {
    sink_.next_output_byte = buffer_.data<JOCTET>();
    to.output.write({sink_.next_output_byte, buffer_bytes - sink_.free_in_buffer});
    sink_.free_in_buffer = buffer_bytes;
  }

  // Bytes that fit the buffer wait there, which spares a batch's thread a system call for each
  // file.
  void write_raw_bytes(Bytes bytes) {
    if (bytes.size() > sink_.free_in_buffer) {
      flush();
      to.output.reserve(to.output.size() + bytes.size());
      return to.output.write(bytes);
    }
    sink_.next_output_byte = std::ranges::copy(bytes, sink_.next_output_byte).out;
    sink_.free_in_buffer -= bytes.size();
  }

  void choose_coding() {
    state_.image_width = to.width;
    state_.image_height = to.height;
    state_.input_components = channel_count(to.format);
    state_.in_color_space = has_color(to.format) ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&state_);
    jpeg_set_quality(&state_, to.options.quality.value_or(default_quality), TRUE);
    if (has_color(to.format)) {
      state_.comp_info[0].h_samp_factor = to.options.subsampling == Subsampling::yuv444 ? 1 : 2;
      state_.comp_info[0].v_samp_factor = to.options.subsampling >= Subsampling::yuv420 ? 2 : 1;
    }
    if (to.original != nullptr && to.original->coding.jpeg) take_after(*to.original->coding.jpeg);
    const int effort = to.options.effort.value_or(0);
    if (effort > 0) state_.optimize_coding = TRUE;
    if (effort >= least_progressive_effort) jpeg_simple_progression(&state_);
  }

  // Copies the original's sampling and tables, except where the options choose them.
  void take_after(const JpegCoding& coding) {
    const bool keeps_components = std::ssize(coding.components) == state_.num_components;
    const bool keeps_sampling =
        keeps_components && to.options.subsampling == Subsampling::automatic;
    if (coding.is_rgb && keeps_sampling) jpeg_set_colorspace(&state_, JCS_RGB);
    state_.restart_interval = coding.restart_interval;
    int tables = 0;
    for (int c = 0; c < (keeps_components ? state_.num_components : 1); ++c) {
      const JpegCoding::Component& own = coding.components[c];
      jpeg_component_info& part = state_.comp_info[c];
      if (keeps_sampling) {
        part.h_samp_factor = own.across;
        part.v_samp_factor = own.down;
      }
      if (to.options.quality) continue;
      // Cb and Cr usually share a table.
      if (c != 2 || own.steps != coding.components[1].steps) {
        std::array<unsigned, DCTSIZE2> steps{};
        std::ranges::copy(own.steps, steps.begin());
        jpeg_add_quant_table(&state_, tables++, steps.data(), 100, FALSE);
      }
      part.quant_tbl_no = tables - 1;
    }
  }

  void set_resolution() {
    const std::optional<Resolution>& resolution = to.metadata.resolution;
    if (!resolution) return;
    const auto is_whole = [](double count) { return std::abs(count - std::round(count)) < 1e-3; };
    const bool is_metric =
        !is_whole(resolution->x) && is_whole(resolution->x / units_an_inch(Unit::centimetre));
    const auto [x, y] =
        whole_resolution(*resolution, is_metric ? Unit::centimetre : Unit::inch, 0xffff);
    state_.density_unit = !resolution->per_inch ? 0 : is_metric ? 2 : 1;
    state_.X_density = x;
    state_.Y_density = y;
  }

  void write_segment(int marker, std::string_view prefix, Bytes data, std::string_view name) {
    if (data.empty()) return;
    if (prefix.size() + data.size() > most_segment_bytes) return leave_out(name);
    Blob segment;
    segment.reserve(prefix.size() + data.size());
    append(segment, bytes_of(prefix));
    append(segment, data);
    library_.call(
        [&] { jpeg_write_marker(&state_, marker, bytes_of(segment).data(), segment.size()); });
  }

  void write_metadata() {
    write_segment(exif_marker, exif_prefix, bytes_of(to.metadata.exif), "its EXIF");
    write_xmp();
    const Bytes profile = bytes_of(to.metadata.icc_profile);
    constexpr std::size_t most_profile_bytes = 255 * (most_segment_bytes - 14);
    if (profile.size() > most_profile_bytes) {
      leave_out("its ICC profile");
    } else if (!profile.empty()) {
      library_.call([&] { jpeg_write_icc_profile(&state_, profile.data(), profile.size()); });
    }
    write_resources();
    for (const auto blocks : {NativeBlocks::of(to.metadata, FileFormat::jpeg), original_blocks()}) {
      for (const NativeBlocks::Block& block : blocks)
        write_segment(static_cast<int>(block.kind), "", bytes_of(block.data), "a segment");
    }
  }

  void write_xmp() {
    const Blob& packet = to.metadata.xmp;
    if (xmp_prefix.size() + packet.size() <= most_segment_bytes)
      return write_segment(exif_marker, xmp_prefix, bytes_of(packet), "its XMP");
    const SplitXmp split = split_xmp(packet);
    write_segment(exif_marker, xmp_prefix, bytes_of(split.main), "its XMP");
    for (const Blob& segment : split.extension)
      write_segment(exif_marker, "", bytes_of(segment), "its XMP");
  }

  // Photoshop's resources run on from one segment into the next.
  void write_resources() {
    const Bytes iptc = NativeBlocks::iptc_of(to.metadata);
    Blob resources = iptc.empty() ? Blob() : resource_of(resource::iptc, iptc);
    append(resources, bytes_of(original_resources()));
    constexpr std::size_t step = most_segment_bytes - photoshop_prefix.size();
    for (std::size_t at = 0; at < resources.size(); at += step)
      write_segment(photoshop_marker, photoshop_prefix,
                    bytes_of(resources).subspan(at, std::min(step, resources.size() - at)),
                    "its IPTC");
  }

  Encoder library_{this};
  jpeg_compress_struct& state_ = library_.state;
  jpeg_destination_mgr sink_{};
  bool is_whole_ = false;
  Buffer buffer_{buffer_bytes};
};

}  // namespace

MemoryNeed writer_need(std::uint64_t pixels, Format format, const SaveOptions& options) {
  if (options.effort.value_or(0) == 0) return {};
  const int pixels_a_chroma = options.subsampling == Subsampling::yuv444   ? 1
                              : options.subsampling == Subsampling::yuv422 ? 2
                                                                           : 4;
  const std::uint64_t samples = pixels + (has_color(format) ? 2 * pixels / pixels_a_chroma : 0);
  return {samples * sizeof(JCOEF), "a JPEG of effort 1 or more is encoded whole"};
}

std::unique_ptr<Writer> open_writer(const Destination& destination) {
  return std::make_unique<JpegWriter>(destination);
}

}  // namespace pixfuse::detail::io::jpeg
