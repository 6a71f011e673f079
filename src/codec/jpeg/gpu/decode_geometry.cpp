#include "codec/jpeg/gpu/decode_geometry.hpp"

#include <algorithm>

#include "base/integers.hpp"
#include "codec/jpeg/zigzag.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

constexpr int dct_side = 8;

// The side of a chroma block in a reduced picture. libjpeg reduces chroma less than luma where that
// spares it upsampling along both axes.
int chroma_block_side(int luma_side, int ratio_x, int ratio_y) {
  int factor = 1;
  while (luma_side * factor < dct_side && ratio_x % (2 * factor) == 0 &&
         ratio_y % (2 * factor) == 0)
    factor *= 2;
  return luma_side * factor;
}

// The samples that some pixels are made from, if a sample covers `step` pixels. Interpolation reads
// one more at each end.
Interval samples_for(Interval pixels, int step, int pixel_count) {
  const int margin = step > 1 ? 1 : 0;
  return {std::max(pixels.begin / step - margin, 0),
          static_cast<std::int32_t>(
              std::min(ceil_div(pixels.end, step) + margin, ceil_div(pixel_count, step)))};
}

void choose_blocks(Rect samples, kernels::jpeg::Component& component) {
  const int side = component.block_side;
  component.left = samples.columns.begin / side;
  component.top = samples.rows.begin / side;
  component.last_x = samples.columns.end - 1 - component.left * side;
  component.last_y = samples.rows.end - 1 - component.top * side;
  component.columns = component.last_x / side + 1;
  component.rows = component.last_y / side + 1;
  component.pitch = static_cast<int>(round_up(std::int64_t{component.columns} * side, 8));
}

}  // namespace

kernels::jpeg::DecodedPicture describe_picture(const PlainScan& scan, int reduction, int channels,
                                               Rect region) {
  kernels::jpeg::DecodedPicture picture{};
  std::ranges::copy(scan.tables, picture.tables);
  const JpegCoding::Component& luma = scan.components[0];
  const JpegCoding::Component& chroma = scan.components.at(scan.component_count - 1);
  const auto width = static_cast<int>(ceil_div(scan.size.width, reduction));
  const auto height = static_cast<int>(ceil_div(scan.size.height, reduction));
  const int luma_side = dct_side / reduction;
  const int ratio_x = luma.across / chroma.across;
  const int ratio_y = luma.down / chroma.down;
  const int chroma_side = chroma_block_side(luma_side, ratio_x, ratio_y);
  const int step_x = picture.chroma_width = ratio_x * luma_side / chroma_side;
  const int step_y = picture.chroma_height = ratio_y * luma_side / chroma_side;
  // libjpeg only repeats chroma at an eighth of the size, and where it has two columns or fewer.
  const bool interpolates =
      luma_side > 1 && step_x <= 2 && step_y <= 2 && (step_x == 1 || ceil_div(width, 2) > 2);
  picture.interpolates = interpolates ? 1 : 0;

  for (int c = 0; c < scan.component_count; ++c) {
    const JpegCoding::Component& coded = scan.components.at(c);
    kernels::jpeg::Component& own = picture.components[c];
    own.first_in_mcu = picture.scan.mcu_blocks;
    own.across = coded.across;
    own.down = coded.down;
    picture.scan.mcu_blocks += coded.across * coded.down;
    if (c >= channels) continue;
    own.block_side = c == 0 ? luma_side : chroma_side;
    choose_blocks(c == 0 ? region
                         : Rect{samples_for(region.columns, step_x, width),
                                samples_for(region.rows, step_y, height)},
                  own);
    for (std::size_t i = 0; i < coded.steps.size(); ++i)
      own.steps[i] = coded.steps.at(zigzag_order.at(i));
  }
  picture.scan.luma_blocks = luma.across * luma.down;
  picture.mcus_across = ceil_div(scan.size.width, std::int64_t{dct_side} * luma.across);
  const auto mcus = static_cast<unsigned>(
      picture.mcus_across * ceil_div(scan.size.height, std::int64_t{dct_side} * luma.down));
  picture.block_count = mcus * picture.scan.mcu_blocks;
  picture.interval_mcus = scan.restart_interval > 0 ? scan.restart_interval : mcus;
  picture.scan.intervals = ceil_div(mcus, picture.interval_mcus);
  picture.channels = channels;
  picture.left = region.columns.begin;
  picture.top = region.rows.begin;
  picture.width = region.columns.length();
  picture.height = region.rows.length();
  return picture;
}

std::int64_t tile_count(const kernels::jpeg::Component& component) {
  return ceil_div(std::int64_t{component.columns} * component.rows, kernels::jpeg::tile_blocks);
}

// A row's first lane may start up to three pixels before the row.
std::int64_t color_tile_count(const kernels::jpeg::DecodedPicture& picture) {
  return ceil_div(picture.width + 3, kernels::jpeg::color_tile_width) *
         ceil_div(picture.height, kernels::jpeg::color_tile_height);
}

std::int64_t sample_bytes_of(const kernels::jpeg::Component& component) {
  return std::int64_t{component.pitch} * component.rows * component.block_side;
}

}  // namespace pixfuse::detail::io::jpeg
