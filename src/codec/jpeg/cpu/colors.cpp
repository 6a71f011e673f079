#include "codec/jpeg/cpu/colors.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/cpu/colors.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using kernels::jpeg::Component;
using kernels::jpeg::DecodedPicture;
using math::u16;
using math::u8;

// Returns a component's needed samples in a row of the whole component, or in the nearest row.
const u8* samples_in_row(const Component& own, int y) {
  return own.samples +
         std::ptrdiff_t{std::clamp(y - own.block_side * own.top, 0, own.last_y)} * own.pitch;
}

// Gives a chroma component for each pixel of a row. Interpolation weighs the nearer sample 3 and
// the farther 1, along each axis that is doubled, and alternates its rounding as libjpeg does.
class Upsampler {
 public:
  Upsampler(const DecodedPicture& picture, const Component& own)
      : picture_(picture),
        own_(own),
        sums_(own.last_x + 3),
        levels_((own.last_x + 1) * picture.chroma_width + sample_slack_bytes) {}

  const u8* row(int y) {
    const int width = picture_.chroma_width;
    const int count = own_.last_x + 1;
    const int skipped = picture_.left - own_.block_side * own_.left * width;
    const bool blends_rows = picture_.interpolates != 0 && picture_.chroma_height == 2;
    const int nearest = y / picture_.chroma_height;
    const u8* const HWY_RESTRICT nearer = samples_in_row(own_, nearest);
    const u8* const HWY_RESTRICT farther =
        blends_rows ? samples_in_row(own_, nearest + 2 * (y & 1) - 1) : nearer;
    u8* const HWY_RESTRICT levels = levels_.data();
    if (width == 1 && !blends_rows) return nearer + skipped;
    if (width == 1) {
      for (int x = 0; x < count; ++x) levels[x] = (3 * nearer[x] + farther[x] + 1 + (y & 1)) >> 2;
    } else if (picture_.interpolates != 0) {
      u16* const HWY_RESTRICT sums = &sums_[1];
      for (int x = 0; x < count; ++x) sums[x] = 3 * nearer[x] + farther[x];
      sums[-1] = sums[0];
      sums[count] = sums[count - 1];
      const u16 even = blends_rows ? 8 : 4;
      const u16 odd = blends_rows ? 7 : 8;
      for (std::ptrdiff_t x = 0; x < count; ++x) {
        levels[2 * x] = static_cast<u16>(3 * sums[x] + sums[x - 1] + even) >> 4;
        levels[2 * x + 1] = static_cast<u16>(3 * sums[x] + sums[x + 1] + odd) >> 4;
      }
    } else {
      for (std::ptrdiff_t x = 0; x < count; ++x) std::fill_n(levels + x * width, width, nearer[x]);
    }
    return levels + skipped;
  }

 private:
  const DecodedPicture& picture_;
  const Component& own_;
  std::vector<u16> sums_;
  std::vector<u8> levels_;
};

// The JFIF matrix, with 16 bits of fraction. It makes whole vectors of results.
void to_rgb(const u8* luma, const u8* cb, const u8* cr, std::size_t count, u8* red, u8* green,
            u8* blue) {
  const hn::ScalableTag<std::int32_t> d;
  const hn::Rebind<u8, decltype(d)> bytes;
  for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
    const auto load = [&](const u8* row)
                          HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(bytes, row + x)); };
    const auto base = hn::Add(hn::ShiftLeft<16>(load(luma)), hn::Set(d, 1 << 15));
    const auto blueness = hn::Sub(load(cb), hn::Set(d, 128));
    const auto redness = hn::Sub(load(cr), hn::Set(d, 128));
    const auto store = [&](auto sum, u8* row) HWY_ATTR {
      hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<16>(hn::Add(base, sum))), bytes, row + x);
    };
    store(hn::Mul(redness, hn::Set(d, 91881)), red);
    store(hn::Add(hn::Mul(blueness, hn::Set(d, -22554)), hn::Mul(redness, hn::Set(d, -46802))),
          green);
    store(hn::Mul(blueness, hn::Set(d, 116130)), blue);
  }
}

void interleave(const u8* red, const u8* green, const u8* blue, std::ptrdiff_t count, u8* pixels,
                std::ptrdiff_t pixel_stride) {
  const hn::ScalableTag<u8> d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  if (pixel_stride == 3 && count >= lanes) {
    // The last vector moves back to end with the row.
    for (std::ptrdiff_t next = 0; next < count; next += lanes) {
      const std::ptrdiff_t x = std::min(next, count - lanes);
      hn::StoreInterleaved3(hn::LoadU(d, red + x), hn::LoadU(d, green + x), hn::LoadU(d, blue + x),
                            d, pixels + 3 * x);
    }
    return;
  }
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    u8* const pixel = pixels + x * pixel_stride;
    pixel[0] = red[x];
    pixel[1] = green[x];
    pixel[2] = blue[x];
  }
}

void convert_rows(const DecodedPicture& picture, Interval rows, bool is_gray) {
  const Component& luma = picture.components[0];
  Upsampler cb(picture, picture.components[1]);
  Upsampler cr(picture, picture.components[2]);
  const std::size_t pitch = picture.width + sample_slack_bytes;
  std::vector<u8> planes(3 * pitch);
  u8* const red = planes.data();
  for (int row = rows.begin; row < rows.end; ++row) {
    const int y = picture.top + row;
    const u8* const lumas = samples_in_row(luma, y) + (picture.left - luma.block_side * luma.left);
    u8* const pixels = picture.target + row * picture.row_stride;
    const auto stride = static_cast<std::ptrdiff_t>(picture.pixel_stride);
    if (is_gray) {
      std::memcpy(pixels, lumas, picture.width);
      continue;
    }
    if (picture.channels == 1) {
      interleave(lumas, lumas, lumas, picture.width, pixels, stride);
      continue;
    }
    to_rgb(lumas, cb.row(y), cr.row(y), picture.width, red, red + pitch, red + 2 * pitch);
    interleave(red, red + pitch, red + 2 * pitch, picture.width, pixels, stride);
  }
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(convert_rows);

void convert_colors(const kernels::jpeg::DecodedPicture& picture, Interval rows, bool is_gray) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(picture, rows, is_gray);
}

}  // namespace pixfuse::detail::io::jpeg
#endif
