#include <algorithm>
#include <cmath>

#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_canny(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const Sample input = planner.sample();
  const double low = step.pixel_value("low", pixel.white());
  const double high = step.pixel_value("high", pixel.white());
  if (low > high)
    fail(ErrorCode::invalid_pipeline, "canny: low is {}; it must be at most high, {}", low, high);

  const Sample work = input == Sample::u8 ? input : Sample::f32;
  const bool is_squared = step.choice<EdgeNorm>("norm") == EdgeNorm::l2;
  const auto strength = [&](double level) {
    if (is_squared) level *= level;
    return encode_immediate(work == Sample::u8 ? std::min(std::floor(level), 1e9) : level, work);
  };
  NonMaxSuppression suppression{neighbourhood(step, planner, 2, 2), is_squared, strength(low),
                                strength(high)};
  if (work != input) suppression.border_value = encode_immediate(suppression.border_value, work);
  const Value luma = luma_of(pixel);
  const std::optional<Value> alpha = std::exchange(pixel.alpha, std::nullopt);
  pixel.color = {work == input ? luma : planner.program().widen(luma)};
  planner.filter(suppression, Sample::u8);
  planner.filter(Hysteresis{});
  pixel.color[0] = planner.program().convert(pixel.color[0], input);
  pixel.alpha = alpha;
  pixel.outcome.space = ColorSpace::other;
  pixel.outcome.has_8_bit_levels = false;
}

}  // namespace

Operator define_canny() {
  return {
      .name = "canny",
      .summary = "Marks thin edges, by Canny's method.",
      .details =
          "The result is gray: full scale on edges, and 0 elsewhere. A colour picture is converted "
          "to gray first. An edge pixel is a local maximum of the Sobel gradient that is above "
          "high, or that is above low and connected to such a pixel. The step doesn't blur, so put "
          "gaussian_blur before it to suppress noise. For gray8 the result equals OpenCV's Canny. "
          "The picture may have up to 2^31 - 1 pixels.",
      .alpha = alpha_is_kept,
      .example = "canny(20%, 60%)",
      .parameters =
          with_border({{"low", Parameter::Kind::pixel_value,
                        "The gradient magnitude above which an edge continues.", true, true, 0},
                       {"high", Parameter::Kind::pixel_value,
                        "The gradient magnitude above which an edge starts.", true, true, 0},
                       {.name = "norm",
                        .kind = Parameter::Kind::choice,
                        .help = "How the gradient's magnitude is measured: l1 is |x| + |y|, and l2 "
                                "is sqrt(x² + y²).",
                        .choices = {"l1", "l2"}}}),
      .check = check_border,
      .lower = lower_canny,
  };
}

}  // namespace detail

Pipeline canny(const Number& low, const Number& high, EdgeNorm norm, const BorderOptions& options) {
  return detail::bordered_step("canny", {low, high, static_cast<int>(norm)}, options);
}

}  // namespace pixfuse
