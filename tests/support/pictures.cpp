#include "support/pictures.hpp"

#include <array>
#include <limits>

#include <fmt/format.h>

#include "base/integers.hpp"
#include "image/format.hpp"

namespace test {
namespace {

template <class T>
T random_sample(Random& random) {
  using Limits = std::numeric_limits<T>;
  const std::uint64_t bits = random();
  if (bits % 8 == 0) return 0;
  if constexpr (Limits::is_integer) {
    return bits % 8 == 1    ? Limits::max()
           : bits % 64 == 2 ? Limits::min()
                            : static_cast<T>(bits >> 16);
  } else {
    constexpr std::array odd{Limits::infinity(),
                             -Limits::infinity(),
                             -Limits::quiet_NaN(),
                             Limits::max(),
                             Limits::denorm_min(),
                             -0.0F,
                             1e20F,
                             1e-39F};
    if (bits % 16384 == 3) return odd[(bits >> 16) % odd.size()];
    return bits % 8 == 1 ? 1 : static_cast<float>(bits >> 40) / (1 << 24) * 1.25F - 0.125F;
  }
}

struct Geometry {
  std::ptrdiff_t x_stride;
  std::ptrdiff_t y_stride;
  std::ptrdiff_t plane_bytes;
  std::ptrdiff_t plane_stride;
  int planes;
};

Geometry geometry_of(const Placement& placement, int width, int height, pf::Format format) {
  const int planes = placement.planar ? channel_count(format) : 1;
  const std::ptrdiff_t element = pixel_bytes(format) / planes;
  const std::ptrdiff_t inner = element + placement.pixel_gap_bytes;
  const int line_length = placement.transposed ? height : width;
  const int lines = placement.transposed ? width : height;
  const std::ptrdiff_t outer = pf::detail::round_up(inner * line_length + placement.row_gap_bytes,
                                                    placement.row_multiple_bytes);
  return {placement.transposed ? outer : inner, placement.transposed ? inner : outer,
          (lines - 1) * outer + (line_length - 1) * inner + element, lines * outer, planes};
}

}  // namespace

std::vector<pf::Format> all_formats() {
  std::vector<pf::Format> formats;
  for (int channels = 0; channels <= static_cast<int>(pf::Channels::bgrx); ++channels) {
    for (const pf::Sample sample :
         {pf::Sample::u8, pf::Sample::u16, pf::Sample::s16, pf::Sample::f32}) {
      formats.push_back({static_cast<pf::Channels>(channels), sample});
      if (has_alpha(formats.back())) formats.push_back(premultiplied(formats.back()));
    }
  }
  return formats;
}

std::vector<pf::Format> all_formats_with_halves() {
  std::vector<pf::Format> formats = all_formats();
  for (const pf::Format& format : all_formats()) {
    if (format.sample != pf::Sample::f32) continue;
    for (const pf::Sample half : {pf::Sample::f16, pf::Sample::bf16})
      formats.push_back({format.channels, half, format.alpha});
  }
  return formats;
}

int between(Random& random, int low, int high) {
  return low + static_cast<int>(random() % (high - low + 1));
}

pf::Image noise(Random& random, int width, int height, pf::Format format) {
  pf::Image image(width, height, format);
  if (pf::detail::is_half(format.sample)) {
    pf::copy().run(noise(random, width, height, {format.channels, pf::Sample::f32, format.alpha}),
                   image);
    return image;
  }
  pf::detail::visit_sample(format.sample, [&]<class T>(T) {
    for (T& sample : std::span(static_cast<T*>(image.data()), image.size_bytes() / sizeof(T))) {
      sample = random_sample<T>(random);
    }
  });
  return image;
}

Placement Placement::any(Random& random) {
  const auto chance = [&](int in) { return between(random, 1, in) == 1; };
  Placement placement{.planar = chance(4), .bottom_up = chance(4)};
  switch (between(random, 0, 7)) {
    case 0: return placement;
    case 1:
    case 2:
    case 3: placement.row_multiple_bytes = 16; return placement;
    case 4:
      placement.pixel_gap_bytes = between(random, 0, 5);
      placement.mirrored = chance(2);
      placement.transposed = chance(2);
      [[fallthrough]];
    default:
      const int unit = chance(2) ? 4 : 1;
      placement.offset_bytes = unit * between(random, 0, 17);
      placement.row_gap_bytes = unit * between(random, 0, 9);
      return placement;
  }
}

std::size_t Placement::size_bytes(int width, int height, pf::Format format) const {
  const Geometry geometry = geometry_of(*this, width, height, format);
  return offset_bytes + (geometry.planes - 1) * geometry.plane_stride + geometry.plane_bytes;
}

pf::View Placement::view(void* buffer, int width, int height, pf::Format format,
                         pf::Memory memory) const {
  const Geometry geometry = geometry_of(*this, width, height, format);
  pf::View result{width, height, format, planar ? pf::Layout::planar : pf::Layout::interleaved,
                  memory};
  for (int i = 0; i < geometry.planes; ++i) {
    const std::ptrdiff_t first = offset_bytes + i * geometry.plane_stride +
                                 (bottom_up ? (height - 1) * geometry.y_stride : 0) +
                                 (mirrored ? (width - 1) * geometry.x_stride : 0);
    result.planes[i] = {static_cast<std::byte*>(buffer) + first,
                        static_cast<std::size_t>(geometry.plane_bytes),
                        bottom_up ? -geometry.y_stride : geometry.y_stride,
                        mirrored ? -geometry.x_stride : geometry.x_stride};
  }
  return result;
}

std::string Placement::text() const {
  return fmt::format("{}offset {}, gaps {} and {}, rows of {}n{}{}{}", planar ? "planar, " : "",
                     offset_bytes, pixel_gap_bytes, row_gap_bytes, row_multiple_bytes,
                     bottom_up ? ", bottom-up" : "", mirrored ? ", mirrored" : "",
                     transposed ? ", transposed" : "");
}

}  // namespace test
