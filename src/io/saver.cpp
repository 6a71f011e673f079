#include "io/saver.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/check_view.hpp"
#include "core/format.hpp"
#include "core/integers.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/pointers.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/profile.hpp"
#include "io/rows.hpp"

namespace pixfuse::detail::io {
namespace {

void check(const SaveOptions& options, const Metadata& metadata) {
  const auto check_range = [](std::string_view name, std::optional<int> value, int low, int high) {
    if (value && (*value < low || *value > high))
      fail(ErrorCode::invalid_argument, "{} is {}; it must be {} to {}", name, *value, low, high);
  };
  check_range("quality", options.quality, 1, 100);
  check_range("effort", options.effort, 0, 9);
  cpu::check_threads(options.threads);
  if (options.subsampling < Subsampling::yuv444 || options.subsampling > Subsampling::yuv420) {
    fail(ErrorCode::invalid_argument, "subsampling is {}; it must be an enumerator of Subsampling",
         static_cast<int>(options.subsampling));
  }
  const auto resolution = metadata.resolution.value_or(Resolution{1, 1});
  if (!(resolution.x > 0 && resolution.y > 0 && std::isfinite(resolution.x + resolution.y))) {
    fail(ErrorCode::invalid_argument, "the resolution is {} by {}; both must be finite and above 0",
         resolution.x, resolution.y);
  }
  if (!metadata.exif.empty() && !is_exif(bytes_of(metadata.exif)))
    fail(ErrorCode::invalid_argument, "the EXIF block must start with a TIFF header, II or MM");
}

// Only NPY has 16-bit floats.
Format stored_format(const Codec& codec, Format format, int planes) {
  if (planes > 0) format = {Channels::gray, format.sample};
  if (format.sample != Sample::f16 || codec.format != FileFormat::npy)
    format.sample = work_sample(format.sample);
  return codec.stored_format(format);
}

std::int32_t stacked_height(std::int32_t height, int planes) {
  if (planes == 0) return height;
  if (height > longest_side / planes)
    fail(ErrorCode::limit_exceeded, "the planes together have more than {} rows", longest_side);
  return height * planes;
}

}  // namespace

Saver::Saver(Output& output, std::int32_t width, std::int32_t height, Format format, Layout layout,
             const Metadata& metadata, const Codec& codec, const SaveOptions& options,
             cuda::Nvjpeg* nvjpeg)
    : codec_(codec),
      format_(format),
      planes_(layout == Layout::planar && codec.format == FileFormat::npy
                  ? channel_count(file_order(format))
                  : 0),
      metadata_(options.metadata ? *options.metadata : metadata),
      to_{output,
          width,
          stacked_height(height, planes_),
          stored_format(codec, format, planes_),
          metadata_,
          options,
          [this](std::string_view change) { changes_.emplace_back(change); },
          planes_,
          nvjpeg},
      adapter_(planes_ > 0 ? to_.format : format, to_.format),
      changes_(adapter_.changes()) {
  check(options, metadata_);
  if (!profile_fits(bytes_of(metadata_.icc_profile), to_.format)) metadata_.icc_profile.clear();
  set_exif_size(metadata_.exif, width, height);
  writer_ = codec.open_writer(to_);
}

std::int32_t Saver::band_rows() const {
  const std::int32_t least = rows_in_cache(std::uint64_t{1} * to_.width * pixel_bytes(to_.format));
  return static_cast<std::int32_t>(
      std::min<std::int64_t>(round_up(least, writer_->row_multiple()), to_.height));
}

bool Saver::is_as_stored(const View& rows) const {
  return rows.format == to_.format && rows.layout == Layout::interleaved && is_dense(rows) &&
         alignment_of(rows) >= sample_bytes(rows.format.sample);
}

void Saver::write_from_gpu(const View& picture) const {
  if (!writer_->encodes_on_gpu()) return write(Image(picture));
  if (is_as_stored(picture)) return writer_->write_from_gpu(picture);
  Image stored(picture.width, picture.height, to_.format,
               pixfuse::cuda(cuda::locate(picture, "image").value()));
  adapter_.run(picture, stored);
  writer_->write_from_gpu(stored);
}

void Saver::write(const View& picture) const {
  if (picture.memory == Memory::cuda) return write_from_gpu(picture);
  if (planes_ == 0) return write_rows(picture);
  Format format = file_order(picture.format);
  format.sample = to_.format.sample;
  Image planes(picture.width, picture.height, format, pixfuse::cpu(), Layout::planar);
  Pipeline().run(picture, planes, {.device = pixfuse::cpu(), .threads = to_.options.threads});
  write_rows(packed_view(planes.data(), to_.width, to_.height, to_.format, Layout::interleaved,
                         Memory::host));
}

void Saver::write_rows(const View& picture) const {
  const View ordered = codec_.writes_bottom_up ? flipped(picture) : picture;
  const std::int32_t rows = band_rows();
  const std::int64_t bands = ceil_div(picture.height, rows);
  std::vector<ScratchImage> scratch(
      std::min<std::int64_t>(cpu::thread_count(to_.options.threads), bands));
  cpu::assembly_line(
      bands, static_cast<int>(scratch.size()), [](int, std::int64_t) {},
      [&](int worker, std::int64_t band) {
        const auto first = static_cast<std::int32_t>(std::max<std::int64_t>(0, band * rows - 1));
        const auto end =
            static_cast<std::int32_t>(std::min<std::int64_t>((band + 1) * rows, picture.height));
        return prepare(ordered.region(0, first, picture.width, end - first),
                       static_cast<std::int32_t>(band * rows), scratch[worker]);
      });
}

cpu::LastStep Saver::prepare(View rows, std::int32_t y, ScratchImage& scratch) const {
  if (!is_as_stored(rows)) {
    if (scratch.view().height < rows.height)
      scratch = ScratchImage(rows.width, rows.height + 1, to_.format);
    const View stored = scratch.view().region(0, 0, rows.width, rows.height);
    adapter_.run(rows, stored);
    rows = stored;
  }
  if (y == 0) return writer_->prepare(rows, y, nullptr);
  return writer_->prepare(rows.region(0, 1, rows.width, rows.height - 1), y, row_of(rows, 0));
}

void Saver::finish() {
  writer_->finish();
  if (to_.options.on_warning && !changes_.empty()) {
    to_.options.on_warning(fmt::format("{} can't hold all of this {} picture, so it was {}",
                                       codec_.name, to_string(format_),
                                       fmt::join(changes_, " and ")));
  }
}

}  // namespace pixfuse::detail::io
