#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_random_affine(const Step& step) {
  check_fill(step);
  check_ranges(step, "degrees");
  check_ranges(step, "shear");
  check_ranges(step, "scale");
}

// Draws from the pair of a parameter's numbers that starts at `first`. A single number stands for
// the range from its negative to itself.
double draw_angle(RandomStream& random, const std::vector<double>& ends, std::size_t first) {
  if (ends.size() == 1) return first == 0 ? random.between(-ends[0], ends[0]) : 0;
  return first < ends.size() ? random.between(ends[first], ends[first + 1]) : 0;
}

Matrix3 drawn_affine(const Step& step, Size own) {
  RandomStream random = step.draws();
  const std::vector<double> most = step.values("translate");
  const std::vector<double> scale = step.values("scale");
  const std::vector<double> shear = step.values("shear");
  AffineMove move;
  move.degrees = draw_angle(random, step.values("degrees"), 0);
  move.shift[0] = std::nearbyint(random.between(-1, 1) * most.front() * own.width);
  move.shift[1] = std::nearbyint(random.between(-1, 1) * most.back() * own.height);
  move.scale = random.between(scale[0], scale[1]);
  move.shear[0] = draw_angle(random, shear, 0);
  move.shear[1] = draw_angle(random, shear, 2);
  return move.to_source(own);
}

void lower_random_affine(const Step& step, Planner& planner) {
  planner.reshape(per_item(step, [warp = warp_of(step, planner)](const Step& own, Size picture) {
    return warped(warp, drawn_affine(own, picture), picture);
  }));
}

}  // namespace

Operator define_random_affine() {
  using Kind = Parameter::Kind;
  return {
      .name = "random_affine",
      .summary = "Rotates, moves, scales and shears the picture at random.",
      .details =
          "As in torchvision's RandomAffine, each amount is uniform within its range, the picture "
          "turns clockwise about its centre, it moves by whole pixels, and it keeps its size.",
      .alpha = alpha_weights_color,
      .example = "random_affine(30, translate=0.1, scale=[0.8, 1.2])",
      .parameters = with_random_warp(
          {{.name = "degrees",
            .kind = Kind::numbers,
            .help = "The range of the clockwise angle, or one number for the most either way.",
            .positional = true,
            .lowest = -360,
            .highest = 360,
            .fallback = List{{0}},
            .counts = {1, 2}},
           {.name = "translate",
            .kind = Kind::numbers,
            .help = "The most that the picture moves either way, as shares of its width and its "
                    "height, or one share for both.",
            .lowest = 0,
            .highest = 1,
            .fallback = List{{0}},
            .counts = {1, 2}},
           {.name = "scale",
            .kind = Kind::numbers,
            .help = "The range of the factor by which the picture grows.",
            .lowest = 0.001,
            .highest = 1000,
            .fallback = List{{1, 1}},
            .counts = {2}},
           {.name = "shear",
            .kind = Kind::numbers,
            .help = "The range of the angle of shear along x, in degrees, or one number for the "
                    "most either way. Two more numbers are its range along y.",
            .lowest = -89,
            .highest = 89,
            .fallback = List{{0}},
            .counts = {1, 2, 4}}},
          Interpolation::nearest),
      .is_geometry = true,
      .is_random = true,
      .check = check_random_affine,
      .lower = lower_random_affine,
  };
}

}  // namespace detail

Pipeline random_affine(const NumberList& degrees, const RandomAffineOptions& options) {
  using detail::argument;
  return detail::random_warp_step("random_affine",
                                  {argument(degrees), argument(options.translate),
                                   argument(options.scale), argument(options.shear)},
                                  options.warp);
}

}  // namespace pixfuse
