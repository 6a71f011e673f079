#include "ops/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plan/weights.hpp"

namespace pixfuse::detail {
namespace {

struct Factors {
  std::vector<double> down;
  std::vector<double> across;
};

// A column and a row whose product is the kernel, to about the precision of floats.
std::optional<Factors> factors_of(const WeightGrid& kernel) {
  const std::vector<double>& weights = kernel.weights;
  const auto size = [](double weight) { return std::abs(weight); };
  const auto pivot =
      static_cast<int>(std::ranges::max_element(weights, {}, size) - weights.begin());
  if (weights[pivot] == 0) return std::nullopt;
  Factors factors;
  const auto row = weights.begin() + (pivot - pivot % kernel.columns);
  factors.across.assign(row, row + kernel.columns);
  double error = 0;
  for (int y = 0; y < kernel.rows(); ++y) {
    const double* const own = &weights[static_cast<std::size_t>(y) * kernel.columns];
    factors.down.push_back(own[pivot % kernel.columns] / weights[pivot]);
    for (int x = 0; x < kernel.columns; ++x)
      error += std::abs(own[x] - factors.down[y] * factors.across[x]);
  }
  if (error > std::min(2e-7 * gain_of(weights), 1e-5)) return std::nullopt;
  return factors;
}

void add_kernel(const WeightGrid& kernel, Neighbourhood around, double offset, Sample result,
                Planner& planner) {
  around.radius_x = kernel.columns / 2;
  around.radius_y = kernel.rows() / 2;
  const Sample sample = planner.sample();
  // Nine weights are quicker in one sum than in two.
  const bool is_small = kernel.columns <= 3 && kernel.rows() <= 3;
  if (const auto factors = is_small ? std::nullopt : factors_of(kernel)) {
    planner.filter(
        within(around, separable_convolution(factors->down, factors->across, offset, sample)),
        result);
  } else {
    planner.filter(within(around, convolution_with(kernel.weights, offset, sample)), result);
  }
}

}  // namespace

std::vector<Parameter> with_scaling(std::vector<Parameter> parameters,
                                    std::string_view output_help) {
  parameters.push_back({.name = "scale",
                        .kind = Parameter::Kind::number,
                        .help = "What the weights are multiplied by.",
                        .fallback = Number(1)});
  parameters.push_back({.name = "offset",
                        .kind = Parameter::Kind::pixel_value,
                        .help = "What is added to the result.",
                        .fallback = Number(0)});
  parameters.push_back({.name = "output",
                        .kind = Parameter::Kind::choice,
                        .help = output_help,
                        .choices = {"auto", "u8", "u16", "s16", "f32"}});
  return with_border(std::move(parameters));
}

void convolve_color(const Step& step, Planner& planner, const std::vector<WeightGrid>& kernels,
                    double offset, Sample output) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const Sample input = planner.sample();
  const Pixel own = pixel;
  const bool keeps_levels = output == input || (input == Sample::u8 && output == Sample::s16);
  const double unit = keeps_levels ? 1 : full_scale(output) / full_scale(input);
  const bool is_single = kernels.size() == 1;
  const double gain = gain_of(kernels[0].weights);
  if (!(gain < 1e30)) {
    fail(ErrorCode::invalid_pipeline,
         "{}: its weights' sizes add up to {}; that must be under 1e30", step.op->name, gain);
  }
  // Two sums must not be rounded or saturated before they meet.
  const bool is_whole =
      std::ranges::all_of(kernels[0].weights, [](double w) { return w == std::floor(w); });
  const bool on_integers =
      input != Sample::f32 && keeps_levels && std::abs(offset) <= largest_offset &&
      (is_single ? gain <= most_integer_gain : input == Sample::u8 && is_whole && gain <= 128);

  Neighbourhood around = neighbourhood(step, planner);
  if (!on_integers && input != Sample::f32)
    around.border_value = encode_immediate(around.border_value, Sample::f32);
  const bool is_final = is_single && (on_integers || (input == Sample::f32 && keeps_levels));
  const Sample summed = !on_integers ? Sample::f32 : is_single ? output : Sample::s16;
  std::vector<std::vector<Value>> sums;
  for (const WeightGrid& kernel : kernels) {
    pixel = own;
    pixel.alpha.reset();
    for (Value& value : pixel.color) value = on_integers ? value : planner.program().widen(value);
    add_kernel(kernel, around, is_final ? offset : 0, summed, planner);
    sums.push_back(pixel.color);
  }
  for (std::size_t c = 0; c < pixel.color.size() && !is_final; ++c) {
    Real level = pixel.level(sums[0][c]);
    if (!is_single) {
      const Real other = pixel.level(sums[1][c]);
      level = Real::apply(math::Function::square_root, {level * level + other * other});
    }
    if (unit != 1) level = level * unit;
    pixel.color[c] =
        planner.program().round((level + planner.number(offset)).in(planner.program()), output);
  }
  if (own.alpha) pixel.alpha = planner.program().convert(*own.alpha, output);
}

void convolve_scaled(const Step& step, Planner& planner, std::vector<WeightGrid> kernels,
                     Sample usual_output) {
  const int chosen = step.choice<int>("output");
  const Sample output = chosen == 0 ? usual_output : static_cast<Sample>(chosen - 1);
  for (WeightGrid& kernel : kernels) {
    for (double& weight : kernel.weights) weight *= step.number("scale");
  }
  const bool has_byte_levels = planner.sample() == Sample::u8 && output == Sample::s16;
  convolve_color(step, planner, kernels,
                 step.pixel_value("offset", has_byte_levels ? Sample::u8 : output), output);
  if (chosen != 0) planner.pixel().half.reset();
}

Operator slope_operator(Operator op) {
  op.alpha = alpha_is_kept;
  op.parameters = with_scaling(
      {{.name = "direction",
        .kind = Parameter::Kind::choice,
        .help =
            "The slope to the right, the slope downwards, or the root of the sum of their squares.",
        .positional = true,
        .choices = {"magnitude", "x", "y"}}},
      signed_output_help);
  op.check = check_border;
  return op;
}

void lower_slope(const Step& step, Planner& planner, double side, double middle) {
  const auto direction = step.choice<EdgeDirection>("direction");
  std::vector<WeightGrid> kernels;
  if (direction != EdgeDirection::y)
    kernels.push_back({{-side, 0, side, -middle, 0, middle, -side, 0, side}, 3});
  if (direction != EdgeDirection::x)
    kernels.push_back({{-side, -middle, -side, 0, 0, 0, side, middle, side}, 3});
  convolve_scaled(step, planner, std::move(kernels), signed_output(planner.sample()));
}

}  // namespace pixfuse::detail
