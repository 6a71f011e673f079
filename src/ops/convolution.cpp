#include "ops/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "plan/weights.hpp"

namespace pixfuse::detail {
namespace {

struct Factors {
  std::vector<double> down;
  std::vector<double> across;
};

bool are_whole(const std::vector<double>& weights) {
  return std::ranges::all_of(weights, [](double weight) { return weight == std::floor(weight); });
}

// Factors the kernel into a column and a row whose product equals it to about float precision.
// Returns nothing if the kernel isn't separable.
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
  if (!are_whole(weights) || gain_of(weights) > most_whole_gain) return factors;
  // Whole factors keep the sums exact.
  std::int64_t common = 0;
  for (const double weight : factors.across)
    common = std::gcd(common, static_cast<std::int64_t>(weight));
  for (double& weight : factors.across) weight /= static_cast<double>(common);
  for (double& weight : factors.down) weight = std::round(weight * static_cast<double>(common));
  return factors;
}

void add_kernel(const WeightGrid& kernel, Neighbourhood around, double offset, Sample result,
                Planner& planner) {
  around.radius_x = kernel.columns / 2;
  around.radius_y = kernel.rows() / 2;
  const Sample sample = planner.sample();
  // A kernel of up to 3×3 is faster as one sum than as two separable passes.
  const bool is_small = kernel.columns <= 3 && kernel.rows() <= 3;
  const double most_separable_gain = sample == Sample::u8 ? 1 << 21 : (1 << 15) - 2;
  const bool may_separate =
      !is_small && (sample == Sample::f32 || gain_of(kernel.weights) <= most_separable_gain);
  if (const auto factors = may_separate ? factors_of(kernel) : std::nullopt) {
    planner.filter(
        within(around, separable_convolution(factors->down, factors->across, offset, sample)),
        result);
  } else {
    planner.filter(within(around, convolution_with(kernel.weights, offset, sample)), result);
  }
}

// Convolves an integer picture in floats, whose sums are exact below 2^24. Where integer weights
// could exceed that, the high and low bytes of the samples are summed separately.
std::vector<Value> float_sums(const WeightGrid& kernel, Neighbourhood around, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const Pixel own = pixel;
  const double border = around.border_value;
  const auto sums_of = [&](double border_part, const auto& part) {
    pixel = own;
    for (Value& value : pixel.color) value = part(own.level(value)).in(planner.program());
    around.border_value = encode_immediate(border_part, Sample::f32);
    add_kernel(kernel, around, 0, Sample::f32, planner);
    return pixel.color;
  };
  if (own.sample() == Sample::u8 || !are_whole(kernel.weights) || gain_of(kernel.weights) <= 256)
    return sums_of(border, [](Real level) { return level; });

  const double high_border = std::floor(border / 256);
  std::vector<Value> sums =
      sums_of(high_border, [](Real level) { return round_down(level / 256); });
  const std::vector<Value> low =
      sums_of(border - 256 * high_border, [](Real level) { return modulo(level, 256); });
  for (std::size_t c = 0; c < sums.size(); ++c)
    sums[c] = (own.level(sums[c]) * 256 + own.level(low[c])).in(planner.program());
  return sums;
}

}  // namespace

std::vector<Parameter> with_scaling(std::vector<Parameter> parameters,
                                    std::string_view output_help) {
  parameters.push_back({.name = "scale",
                        .kind = Parameter::Kind::number,
                        .help = "The factor by which every weight is multiplied.",
                        .fallback = Number(1)});
  parameters.push_back({.name = "offset",
                        .kind = Parameter::Kind::pixel_value,
                        .help = "The value that is added to the result, in the result's units.",
                        .fallback = Number(0)});
  parameters.push_back({.name = "output",
                        .kind = Parameter::Kind::choice,
                        .help = output_help,
                        .choices = {"auto", "u8", "u16", "s16", "f32"}});
  return with_border(std::move(parameters));
}

void convolve_color(const Step& step, Planner& planner, const std::vector<WeightGrid>& kernels,
                    double offset, Sample output, double scale) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const Sample input = planner.sample();
  const Pixel own = pixel;
  const bool keeps_levels = output == input || (input == Sample::u8 && output == Sample::s16);
  const double unit = scale * (keeps_levels ? 1 : full_scale(output) / own.white());
  const bool is_single = kernels.size() == 1;
  const double gain = gain_of(kernels[0].weights);
  if (!(gain < 1e30)) {
    fail(ErrorCode::invalid_pipeline,
         "{}: its weights' sizes add up to {}; that must be under 1e30", step.op->name, gain);
  }
  // The sums of two kernels must not be rounded or saturated before they are combined.
  const bool is_whole = are_whole(kernels[0].weights);
  const bool on_integers = input != Sample::f32 && keeps_levels && scale == 1 &&
                           std::abs(offset) <= largest_offset &&
                           (is_single ? gain <= (is_whole ? most_whole_gain : most_integer_gain)
                                      : input == Sample::u8 && is_whole && gain <= 128);
  const Neighbourhood around = neighbourhood(step, planner);

  const bool is_final = is_single && (on_integers || (input == Sample::f32 && keeps_levels));
  const Sample summed = !on_integers ? Sample::f32 : is_single ? output : Sample::s16;
  std::vector<std::vector<Value>> sums;
  for (const WeightGrid& kernel : kernels) {
    pixel = own;
    pixel.alpha.reset();
    if (on_integers || input == Sample::f32) {
      add_kernel(kernel, around, is_final ? offset : 0, summed, planner);
      sums.push_back(pixel.color);
    } else {
      sums.push_back(float_sums(kernel, around, planner));
    }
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
  pixel.outcome.has_8_bit_levels = output == Sample::s16 && own.white() == 255;
}

void convolve_scaled(const Step& step, Planner& planner, std::vector<WeightGrid> kernels,
                     Sample usual_output) {
  const int chosen = step.choice<int>("output");
  const Sample output = chosen == 0 ? usual_output : static_cast<Sample>(chosen - 1);
  // Large whole weights are summed exactly, and scaled afterwards.
  const double scale = step.number("scale");
  const bool scales_sums = planner.sample() != Sample::f32 && scale != std::floor(scale) &&
                           are_whole(kernels[0].weights) &&
                           gain_of(kernels[0].weights) * std::abs(scale) > most_integer_gain;
  for (WeightGrid& kernel : kernels) {
    for (double& weight : kernel.weights) weight *= scales_sums ? 1 : scale;
  }
  const bool has_8_bit_levels = output == Sample::s16 && planner.white() == 255;
  convolve_color(step, planner, kernels,
                 step.pixel_value("offset", has_8_bit_levels ? 255 : full_scale(output)), output,
                 scales_sums ? scale : 1);
  if (chosen != 0) planner.pixel().half.reset();
}

Operator slope_operator(Operator op) {
  op.alpha = alpha_is_kept;
  op.parameters =
      with_scaling({{.name = "direction",
                     .kind = Parameter::Kind::choice,
                     .help = "Which gradient is computed: x is the slope to the right, y is the "
                             "slope downwards, and magnitude is sqrt(x² + y²).",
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
