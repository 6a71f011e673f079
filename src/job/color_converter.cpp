#include "job/color_converter.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include <pixfuse/pipeline.hpp>

#include "base/float_environment.hpp"
#include "codec/color/lcms.hpp"
#include "codec/color/profile.hpp"
#include "codec/rows.hpp"
#include "image/scratch_image.hpp"

namespace pixfuse::detail::io {
namespace {

cmsUInt32Number lcms_layout(Format format) {
  return FLOAT_SH(format.sample == Sample::f32 ? 1 : 0) |
         COLORSPACE_SH(has_color(format) ? PT_RGB : PT_GRAY) | EXTRA_SH(has_alpha(format) ? 1 : 0) |
         CHANNELS_SH(has_color(format) ? 3 : 1) | BYTES_SH(sample_bytes(format.sample));
}

// The 8-bit samples that show whether two profiles differ: every gray, and for colour a 6x6x6
// lattice too.
std::vector<std::uint8_t> probe_levels(bool is_color) {
  std::vector<std::uint8_t> levels;
  for (int level = 0; level < 256; ++level) levels.insert(levels.end(), is_color ? 3 : 1, level);
  for (int point = 0; is_color && point < 6 * 6 * 6; ++point) {
    for (const int step : {1, 6, 36}) levels.push_back(point / step % 6 * 51);
  }
  return levels;
}

// Whether the converted samples differ from the given ones only by rounding. A colour's zero
// channel may move further: sRGB's curve is so steep near black that the rounding of a profile's
// own numbers shows there, if another channel is bright.
bool are_same_colors(const std::vector<std::uint8_t>& given, const std::vector<std::uint8_t>& made,
                     bool is_color) {
  const std::size_t grays = is_color ? 3 * 256 : 256;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (std::abs(given[i] - made[i]) > (i >= grays && given[i] == 0 ? 4 : 1)) return false;
  }
  return true;
}

}  // namespace

ColorConverter::ColorConverter(const Blob& from, const Blob& to, Format format)
    : work_(
          file_order({format.channels, is_unsigned(format.sample) ? format.sample : Sample::f32})) {
  const DefaultFloatEnvironment environment;
  const bool is_color = has_color(format);
  const auto open = [&](const Blob& profile) {
    if (!profile.empty()) return open_profile(bytes_of(profile));
    return is_color ? srgb_profile() : open_profile(bytes_of(srgb_gray_profile()));
  };
  const auto source = open(from);
  const auto target = open(to);
  const auto transform_for = [&](Format pixels, cmsUInt32Number flags) {
    return make_transform(source.get(), lcms_layout(pixels), target.get(), lcms_layout(pixels),
                          flags);
  };

  const std::shared_ptr<void> probe = transform_for(is_color ? rgb8 : gray8, cmsFLAGS_NOOPTIMIZE);
  has_failed_ = !probe;
  if (has_failed_) return;
  const std::vector<std::uint8_t> given = probe_levels(is_color);
  std::vector<std::uint8_t> made(given.size());
  LCMS(cmsDoTransform)(probe.get(), given.data(), made.data(), given.size() / (is_color ? 3 : 1));
  if (are_same_colors(given, made, is_color)) return;

  // The tables that Little CMS would make for 16 bits are too coarse near black.
  transform_ = transform_for(work_, work_.sample == Sample::u8 ? 0 : cmsFLAGS_NOOPTIMIZE);
  has_failed_ = !transform_;
  if (!is_color && work_.sample == Sample::u8) gray_levels_ = std::move(made);
}

// The cache is skipped while another thread has it. Waiting could hang a forked child, in which
// that thread no longer exists.
std::shared_ptr<const ColorConverter> ColorConverter::between(const Blob& from, const Blob& to,
                                                              Format format) {
  struct Entry {
    Blob from;
    Blob to;
    Format format;
    std::shared_ptr<const ColorConverter> converter;
  };
  constexpr std::size_t most_entries = 8;
  constexpr std::size_t most_profile_bytes = 1 << 20;
  // Never destroyed: threads may outlive statics.
  static auto& cache = *new std::pair<std::mutex, std::deque<Entry>>;
  auto& [mutex, entries] = cache;
  if (const std::unique_lock lock{mutex, std::try_to_lock}) {
    for (const Entry& entry : entries) {
      if (entry.format == format && entry.from == from && entry.to == to) return entry.converter;
    }
  }
  auto converter = std::make_shared<const ColorConverter>(from, to, format);
  if (const std::unique_lock lock{mutex, std::try_to_lock};
      lock && from.size() + to.size() <= most_profile_bytes) {
    if (entries.size() == most_entries) entries.pop_front();
    entries.push_back({from, to, format, converter});
  }
  return converter;
}

void ColorConverter::convert(const View& view) const {
  if (!transform_) return;
  if (view.format != work_ || view.layout != Layout::interleaved || !is_dense(view)) {
    const RunOptions options{.device = pixfuse::cpu(), .threads = 1};
    const Pipeline copy;
    const std::int32_t rows =
        std::min(view.height, rows_in_cache(std::uint64_t{1} * view.width * pixel_bytes(work_)));
    const ScratchImage scratch(view.width, rows, work_);
    for_each_strip(view, rows, [&](const View& strip, std::int32_t) {
      const View held = scratch.view().region(0, 0, strip.width, strip.height);
      copy.run(strip, held, options);
      convert(held);
      copy.run(held, strip, options);
    });
    return;
  }
  const DefaultFloatEnvironment environment;
  const std::size_t step = channel_count(work_);
  for (std::int32_t y = 0; y < view.height; ++y) {
    std::uint8_t* const row = row_of(view, y);
    if (gray_levels_.empty()) {
      LCMS(cmsDoTransform)(transform_.get(), row, row, view.width);
    } else {
      for (std::size_t i = 0; i < step * view.width; i += step) row[i] = gray_levels_[row[i]];
    }
  }
}

}  // namespace pixfuse::detail::io
