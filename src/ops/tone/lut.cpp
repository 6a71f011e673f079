#include <algorithm>
#include "base/file/paths.hpp"
#include "lang/text/cube.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// Each channel's fractional index into the curves or the lattice of a .cube file, clamped to the
// range 0 to `last`.
Triple places_in(const Cube::Part& part, Triple rgb, Real last, Planner& planner) {
  for (std::size_t c = 0; c < rgb.size(); ++c) {
    const Real place = (rgb[c] - planner.number(part.lowest[c])) *
                       planner.number((part.size - 1) / (part.highest[c] - part.lowest[c]));
    rgb[c] = least(greatest(0, place), last);
  }
  return rgb;
}

Triple through_lattice(const Cube::Part& lattice, Triple rgb, LutInterpolation interpolation,
                       Planner& planner) {
  const PictureId table = planner.add_constants(lattice.table);
  const Real last = planner.number(lattice.size - 1);
  const Triple places = places_in(lattice, rgb, last, planner);
  Triple corner;
  for (std::size_t c = 0; c < rgb.size(); ++c) corner[c] = least(round_down(places[c]), last - 1);
  const Real r = places[0] - corner[0];
  const Real g = places[1] - corner[1];
  const Real b = places[2] - corner[2];
  const Real first_column = corner[0] + corner[1] * (last + 1);
  for (int c = 0; c < 3; ++c) {
    const auto at = [&](Real red, Real green, Real blue) {
      return planner.entry(table, first_column + red + green * (last + 1), corner[2] + blue, c);
    };
    if (interpolation == LutInterpolation::trilinear) {
      const auto face = [&](Real blue) {
        return between(between(at(0, 0, blue), at(1, 0, blue), r),
                       between(at(0, 1, blue), at(1, 1, blue), r), g);
      };
      rgb[c] = between(face(0), face(1), b);
      continue;
    }
    // Tetrahedral interpolation. The path to the far corner takes the axes from the largest
    // fraction to the smallest. Where two fractions are equal, the corner between them has no
    // weight.
    const Real high = greatest(greatest(r, g), b);
    const Real low = least(least(r, g), b);
    const Real middle = greatest(least(r, g), least(greatest(r, g), b));
    rgb[c] = at(0, 0, 0) * (1 - high) + at(r >= high, g >= high, b >= high) * (high - middle) +
             at(r > low, g > low, b > low) * (middle - low) + at(1, 1, 1) * low;
  }
  return rgb;
}

void apply_cube(const Cube& cube, LutInterpolation interpolation, Planner& planner) {
  constexpr double video_black = 64.0 / 1023;
  constexpr double video_range = 876.0 / 1023;
  Triple rgb = planner.pixel().rgb_shares();
  for (Real& v : rgb) v = cube.takes_video_range ? v * video_range + video_black : v;
  if (cube.curves.size > 0) {
    const PictureId table = planner.add_constants(cube.curves.table);
    const Real last = planner.number(cube.curves.size - 1);
    rgb = places_in(cube.curves, rgb, last, planner);
    for (int c = 0; c < 3; ++c) rgb[c] = interpolate(planner, table, last, rgb[c], c);
  }
  if (cube.lattice.size > 0) rgb = through_lattice(cube.lattice, rgb, interpolation, planner);
  for (Real& v : rgb) v = cube.gives_video_range ? (v - video_black) / video_range : v;
  planner.pixel().set_shares(rgb);
}

void lower_lut(const Step& step, Planner& planner) {
  if (const auto* const cube = step.find<std::shared_ptr<const Cube>>("table"))
    return apply_cube(**cube, step.choice<LutInterpolation>("interpolation"), planner);
  const List& list = *step.find<List>("table");
  const PictureId table = planner.add_constants(list.table);
  Pixel& pixel = planner.pixel();
  const std::size_t columns = std::max<std::size_t>(list.columns, 1);
  const std::size_t entries = list.items.size() / columns;
  const auto gaps = static_cast<double>(entries - 1);
  const Real last = planner.number(gaps);
  Reals named;
  for (const int place : list.named_places)
    named.push_back(list_number(step, "table", place, planner));
  const bool has_shares = std::ranges::any_of(list.items, &Number::is_percent);
  // Looks `value` up in one column of the table. `spacing` is the number of entries for each level
  // of `value`.
  const auto look_up = [&](Value value, Real spacing, std::size_t column, bool is_alpha = false) {
    const Real place = least(greatest(0, pixel.level(value) * spacing), last);
    const auto read = [&](int slot) {
      if (columns == 1) return interpolate(planner, table, last, place, slot);
      const Real row = round_down(place);
      const auto across = static_cast<double>(column);
      return between(planner.entry(table, across, row, slot),
                     planner.entry(table, across, row + 1, slot), place - row);
    };
    Real level = read(0);
    if (has_shares) level = level + read(1) * pixel.white();
    for (std::size_t i = 0; i < named.size(); ++i) {
      const std::size_t entry = list.named_places[i] / columns;
      if (list.named_places[i] % columns == column)
        level = level + named[i] * greatest(1 - magnitude(place - static_cast<double>(entry)), 0);
    }
    const double gain = is_alpha ? full_scale(pixel.sample()) / pixel.white() : 1;
    return pixel.from_level(gain == 1 ? level : level * gain);
  };

  pixel.unpremultiply();
  const Real spacing = planner.number(gaps / pixel.white());
  if (columns > 1 && columns != pixel.color.size()) {
    const Pixel given = pixel;
    pixel.spread();
    if (!given.has_color()) pixel.outcome.space = ColorSpace::other;
    // A palette's fourth column is alpha. A gray picture looks it up by its gray value, and a
    // colour picture looks it up by its own alpha.
    const double opaque = full_scale(pixel.sample());
    if (columns == 4 && given.has_color()) {
      pixel.alpha = look_up(given.channel(3), planner.number(gaps / opaque), 3, true);
    } else if (columns == 4) {
      const Value picked = look_up(given.color[0], spacing, 3, true);
      pixel.alpha = given.alpha ? planner.program().premultiply(picked, *given.alpha) : picked;
    }
  }
  for (std::size_t c = 0; c < pixel.color.size(); ++c)
    pixel.color[c] = look_up(pixel.color[c], spacing, c % columns);
}

}  // namespace

Operator define_lut() {
  return {
      .name = "lut",
      .summary = "Looks each colour up in a table.",
      .details =
          "The table is a list, a palette or a .cube file. A list's entries are evenly spaced from "
          "0 to full scale and interpolated, so 256 entries on 8-bit samples equal cv::LUT. A "
          "palette has rows of red, green, blue and optionally alpha: a gray value picks a row, "
          "and each channel of a colour picture looks up its own column. A .cube file is read when "
          "the pipeline is made. It holds curves (LUT_1D_SIZE, up to 65536), a 3D lattice "
          "(LUT_3D_SIZE, up to 256) or both, and always gives a colour result. With "
          "interpolation=trilinear, a lattice is within 1 of Pillow's Color3DLUT. A value outside "
          "the table takes the nearest end, and NaN takes the first entry.",
      .alpha =
          "Kept, unless a palette has a fourth column. Premultiplied colour is made straight "
          "first.",
      .example = "lut([0, 20%, 80%, 100%])",
      .parameters =
          {{.name = "table",
            .kind = Parameter::Kind::table,
            .help =
                "The table's entries, or the path of a file such as film.cube or 'my luts/a.cube'.",
            .positional = true,
            .required = true},
           {.name = "interpolation",
            .kind = Parameter::Kind::choice,
            .help = "How colours are interpolated between the points of a .cube file's 3D lattice.",
            .choices = {"tetrahedral", "trilinear"}}},
      .lower = lower_lut,
  };
}

}  // namespace detail

Pipeline lut(const NumberList& entries) {
  return detail::single_step("lut", {detail::table_list(entries.items())});
}

Pipeline lut_palette(const NumberList& entries, int channels) {
  if ((channels != 3 && channels != 4) || entries.items().size() % channels != 0) {
    detail::fail(ErrorCode::invalid_pipeline,
                 "lut: a palette of {} numbers has {} channels; it must have whole rows of 3 or 4",
                 entries.items().size(), channels);
  }
  return detail::single_step("lut", {detail::table_list(entries.items(), channels)});
}

Pipeline lut_file(const std::filesystem::path& path, LutInterpolation interpolation) {
  return detail::single_step(
      "lut", {detail::read_cube(detail::path_text(path)), static_cast<int>(interpolation)});
}

}  // namespace pixfuse
