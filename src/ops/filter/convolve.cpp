#include <cmath>
#include <numeric>

#include "ops/convolution.hpp"
#include "plan/weights.hpp"

namespace pixfuse {
namespace detail {
namespace {

std::size_t kernel_columns(const Step& step) {
  const List& kernel = *step.find<List>("kernel");
  const std::size_t count = kernel.items.size();
  if (!step.has("width")) {
    const auto side = static_cast<std::size_t>(std::sqrt(count));
    return kernel.columns > 0 ? kernel.columns : side * side == count ? side : count;
  }
  const std::size_t width = step.whole_number("width");
  if (count % width != 0 || (kernel.columns > 0 && kernel.columns != width)) {
    fail(ErrorCode::invalid_pipeline,
         "convolve: width is {}; it must be the length of the rows of the kernel's {} weights",
         width, count);
  }
  return width;
}

double kernel_divisor(const Step& step, const std::vector<double>& weights) {
  if (!is_on(step, "normalize")) return 1;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::abs(sum) <= 1e-12 * gain_of(weights))
    fail(ErrorCode::invalid_pipeline, "convolve: the weights sum to 0, so normalize must be false");
  return sum;
}

void check_convolve(const Step& step) {
  check_border(step);
  if (!has_unbound_numbers(step)) {
    kernel_columns(step);
    kernel_divisor(step, step.values("kernel"));
  }
}

// An even side gets a line of zeros at its end.
void lower_convolve(const Step& step, Planner& planner) {
  const std::vector<double> given = step.values("kernel");
  const std::size_t columns = kernel_columns(step);
  const double divisor = kernel_divisor(step, given);
  WeightGrid kernel{std::vector<double>((columns | 1) * (given.size() / columns | 1)),
                    static_cast<int>(columns | 1)};
  for (std::size_t i = 0; i < given.size(); ++i)
    kernel.weights[i / columns * kernel.columns + i % columns] = given[i] / divisor;
  convolve_scaled(step, planner, {std::move(kernel)}, planner.sample());
}

}  // namespace

Operator define_convolve() {
  return {
      .name = "convolve",
      .summary = "Replaces each pixel with a weighted sum of those around it.",
      .details =
          "As in OpenCV's filter2D, the kernel isn't mirrored, and an even side has its extra line "
          "before the centre. A kernel over 3×3 that is a column times a row is run as those two; "
          "any other costs time for each weight. On integers, whole weights give exact sums if "
          "their sizes add up to 2^30 at most, or to 65536 where output changes the scale. Others "
          "are "
          "within 1 of float64 at 8 bits.",
      .alpha = alpha_is_kept,
      .example = "convolve([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])",
      .parameters = with_scaling(
          {{"kernel", Parameter::Kind::matrix, "The weights.", true, true},
           {"width", Parameter::Kind::whole_number,
            "The length of its rows, if they aren't in brackets. Without it, the kernel is a "
            "square if it can be, and otherwise one row.",
            false, false, 1, 65536},
           switch_parameter("normalize", "Whether the weights are divided by their sum.", false)},
          "The result's type: by default the picture's own. From 8 bits, s16 holds the same "
          "levels, and 255 is still white. Otherwise full scale becomes full scale."),
      .check = check_convolve,
      .lower = lower_convolve,
  };
}

}  // namespace detail

Pipeline convolve(const NumberList& kernel, const ConvolveOptions& options) {
  return detail::scaled_step(
      "convolve",
      {detail::List{kernel.items()}, detail::argument(options.width), options.normalize ? 1 : 0},
      options);
}

}  // namespace pixfuse
