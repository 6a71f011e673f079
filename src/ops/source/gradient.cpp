#include "ops/define.hpp"
#include "ops/source/sources.hpp"

namespace pixfuse {
namespace detail {
namespace {

// How far the pixel lies along the gradient, from 0 at the first colour to 1 at the last.
Real ramp(GradientDirection direction, Planner& planner) {
  const Real x = planner.position(Opcode::x);
  const Real y = planner.position(Opcode::y);
  const Real right = planner.position(Opcode::width) - 1;
  const Real bottom = planner.position(Opcode::height) - 1;
  const auto squared = [](Real a, Real b) { return a * a + b * b; };
  switch (direction) {
    case GradientDirection::horizontal: return x / greatest(right, 1);
    case GradientDirection::vertical: return y / greatest(bottom, 1);
    case GradientDirection::diagonal: return (x + y) / greatest(right + bottom, 1);
    default:
      return Real::apply(math::Function::square_root, {squared(2 * x - right, 2 * y - bottom) /
                                                       greatest(squared(right, bottom), 1)});
  }
}

void lower_gradient(const Step& step, Planner& planner) {
  Pixel& pixel = start_source(step, planner);
  const Real t = ramp(step.choice<GradientDirection>("direction"), planner);
  const Paint from(step, "from", planner);
  const Paint to(step, "to", planner);
  Real share = t;
  if (from.alpha || to.alpha) {
    const double full = full_scale(pixel.sample());
    const Real alpha = between(from.alpha.value_or(full), to.alpha.value_or(full), t);
    share = choose(alpha > 0, to.alpha.value_or(full) * t / alpha, t);
    pixel.alpha = pixel.from_level(alpha);
  }
  pixel.set_levels(Triple{between(from[0], to[0], share), between(from[1], to[1], share),
                          between(from[2], to[2], share)});
}

}  // namespace

Operator define_gradient() {
  return {
      .name = "gradient",
      .summary = "Makes a ramp from one colour to another.",
      .details =
          "The result is an RGB picture that runs evenly between the two colours: from left to "
          "right, from top to bottom, from top left to bottom right, or from the centre to the "
          "corners. The first and last pixels have exactly those colours. The values between them "
          "equal NumPy's linspace, rounded with halves up.",
      .alpha = "The result has alpha only if either colour does. Colour is then weighted by alpha.",
      .example = "gradient(64, 48, red, blue, radial)",
      .parameters =
          source_parameters({{.name = "from",
                              .kind = Parameter::Kind::color,
                              .help = "The colour at the start of the gradient.",
                              .positional = true,
                              .fallback = List{{Number(0)}, "black"},
                              .counts = {1, 2, 3, 4}},
                             {.name = "to",
                              .kind = Parameter::Kind::color,
                              .help = "The colour at the end of the gradient.",
                              .positional = true,
                              .fallback = List{{percent(100)}, "white"},
                              .counts = {1, 2, 3, 4}},
                             {.name = "direction",
                              .kind = Parameter::Kind::choice,
                              .help = "The direction in which the gradient runs.",
                              .positional = true,
                              .choices = {"horizontal", "vertical", "diagonal", "radial"}}}),
      .is_source = true,
      .check = check_source,
      .lower = lower_gradient,
  };
}

}  // namespace detail

Pipeline gradient(const Number& width, const Number& height, const GradientOptions& options) {
  return detail::single_step(
      "gradient", {width, height, detail::argument(options.from), detail::argument(options.to),
                   static_cast<int>(options.direction), static_cast<int>(options.sample)});
}

}  // namespace pixfuse
