#include "ops/define.hpp"
#include "ops/source/sources.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_checkerboard(const Step& step, Planner& planner) {
  Pixel& pixel = start_source(step, planner);
  const Real cell = number_argument(step, "cell", planner);
  const auto is_odd = [&](Opcode axis) {
    return modulo(round_down(planner.position(axis) / cell), 2);
  };
  pixel.color.assign(3, pixel.from_share(magnitude(is_odd(Opcode::x) - is_odd(Opcode::y))));
}

}  // namespace

Operator define_checkerboard() {
  return {
      .name = "checkerboard",
      .summary = "Makes a board of black and white squares.",
      .details = "The result is an RGB picture whose top left square is black.",
      .alpha = "The result has no alpha.",
      .example = "checkerboard(64, 48, 8)",
      .parameters = source_parameters({{.name = "cell",
                                        .kind = Parameter::Kind::whole_number,
                                        .help = "The side of each square, in pixels.",
                                        .positional = true,
                                        .lowest = 1,
                                        .highest = longest_source_side,
                                        .fallback = Number(32)}}),
      .is_source = true,
      .check = check_source,
      .lower = lower_checkerboard,
  };
}

}  // namespace detail

Pipeline checkerboard(const Number& width, const Number& height, const Number& cell,
                      Sample sample) {
  return detail::single_step("checkerboard", {width, height, cell, static_cast<int>(sample)});
}

}  // namespace pixfuse
