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

// A kernel with an even width or height gets a last column or row of zeros, which makes it odd.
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
          "The kernel is centred on each pixel in turn. As in OpenCV's filter2D, it isn't "
          "mirrored, and an even side has its extra row or column before the centre. A separable "
          "kernel larger than 3×3 runs as a column and a row; any other kernel takes time for "
          "every weight, except a large one on integer samples on the CPU, which takes time for "
          "every column. On integer samples, whole weights give exact sums if their absolute "
          "values add up to at most 2^30, or at most 65536 where output changes the scale. Other "
          "weights are within 1 of a float64 computation for 8-bit samples.",
      .alpha = alpha_is_kept,
      .example = "convolve([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])",
      .parameters = with_scaling(
          {{"kernel", Parameter::Kind::matrix,
            "The kernel's weights, row by row. Each row may have its own brackets.", true, true},
           {"width", Parameter::Kind::whole_number,
            "The length of the kernel's rows, if they aren't in brackets. By default the kernel is "
            "square if the number of weights allows, and otherwise one row.",
            false, false, 1, 65536},
           switch_parameter("normalize", "Whether the weights are divided by their sum.", false)},
          "The sample type of the result. By default it is the input's type. From 8 bits to s16, "
          "values aren't rescaled, and 255 is still white. Any other conversion maps full scale to "
          "full scale."),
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
