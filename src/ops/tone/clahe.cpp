#include "ops/define.hpp"
#include "ops/tone/histograms.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The two tiles whose centres lie on either side of a position along one axis. `share` is the
// weight of the second.
struct TilePair {
  TilePair(Real position, Real inverse_size, Real count) {
    const Real place = position * inverse_size - 0.5;
    share = place - round_down(place);
    cell = round_down(place) + 1;
    first = greatest(round_down(place), 0);
    second = least(cell, count - 1);
  }

  Real cell;  // Where the table has cells, the one between the two.
  Real first;
  Real second;
  Real share;
};

void lower_clahe(const Step& step, Planner& planner) {
  const Counted counted(planner);
  const int tiles = step.whole_number("tiles");
  if (counted.bins > 256 && tiles > 16)
    fail(ErrorCode::invalid_pipeline, "clahe: tiles is {}; for {} samples it must be 1 to 16",
         tiles, to_string(planner.sample()));
  const math::Tabulation how{math::Rule::clahe, counted.bins, step.number("clip"), tiles, tiles};
  const PictureId table = planner.tabulate(counted.pixel.color, math::Statistic::histogram, how);
  const Real count = planner.number(tiles);
  const auto inverse_size = [&](int math::TileSize::*side) {
    return planner.number_by_size([=](const Item& /*item*/, Size picture) -> double {
      return 1 / static_cast<float>(math::tile_size(how, picture.width, picture.height).*side);
    });
  };
  const TilePair across(planner.position(Opcode::x), inverse_size(&math::TileSize::width), count);
  const TilePair down(planner.position(Opcode::y), inverse_size(&math::TileSize::height), count);
  const auto channels = static_cast<int>(counted.pixel.color.size());
  for (int c = 0; c < channels; ++c) {
    const auto entry = [&](Real row, int slot) {
      return planner.entry(table, counted.bin(c),
                           channels == 1 ? row : times_plus(row, channels, c), slot);
    };
    const auto corner = [&](int below, int right) {
      if (math::has_cells(how))
        return entry(times_plus(down.cell, count + 1, across.cell), 2 * below + right);
      return entry(times_plus(below == 0 ? down.first : down.second, count,
                              right == 0 ? across.first : across.second),
                   0);
    };
    const auto along = [&](int below) {
      return between(corner(below, 0), corner(below, 1), across.share);
    };
    counted.store(c, round_to_even(between(along(0), along(1), down.share)), planner);
  }
}

}  // namespace

Operator define_clahe() {
  return {
      .name = "clahe",
      .summary = "Equalises each colour channel within tiles, with a limit on contrast.",
      .details =
          "This is contrast-limited adaptive histogram equalisation: each tile is equalised by its "
          "own histogram, and pixels are interpolated between neighbouring tiles. For u8 and u16 "
          "the result equals OpenCV's CLAHE of each channel. Other sample types are counted as "
          "u16. Every type but u8 allows at most 16 tiles along a side.",
      .alpha = alpha_is_not_counted,
      .example = "gray | clahe(3, 4)",
      .parameters = {{.name = "clip",
                      .kind = Parameter::Kind::number,
                      .help = "The contrast limit: the most that a histogram bin may hold, as a "
                              "multiple of the average bin. 0 means no limit.",
                      .positional = true,
                      .lowest = 0,
                      .highest = 65536,
                      .fallback = Number(2)},
                     {.name = "tiles",
                      .kind = Parameter::Kind::whole_number,
                      .help = "The number of tiles along each side of the picture.",
                      .positional = true,
                      .lowest = 1,
                      .highest = 256,
                      .fallback = Number(8)}},
      .lower = lower_clahe,
  };
}

}  // namespace detail

Pipeline clahe(const Number& clip, const Number& tiles) {
  return detail::single_step("clahe", {clip, tiles});
}

}  // namespace pixfuse
