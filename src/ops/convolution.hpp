#pragma once

// What the steps with a kernel of weights share.

#include <vector>

#include "ops/neighbours.hpp"

namespace pixfuse::detail {

/// Its sides are odd.
struct WeightGrid {
  std::vector<double> weights;
  int columns;

  [[nodiscard]] int rows() const { return static_cast<int>(weights.size()) / columns; }
};

/// The parameters, followed by scale, offset, output, border and value.
std::vector<Parameter> with_scaling(std::vector<Parameter> parameters,
                                    std::string_view output_help);

template <class Options>
Pipeline scaled_step(std::string_view name, std::vector<Argument> arguments,
                     const Options& options) {
  arguments.push_back(argument(options.scale));
  arguments.push_back(argument(options.offset));
  arguments.emplace_back(options.output ? 1 + static_cast<int>(*options.output) : 0);
  return bordered_step(name, std::move(arguments), options);
}

/// Replaces colour with weighted sums, in the units of `output`, and keeps alpha. With two kernels
/// it is the length of the vector of their sums. From u8 to s16, levels aren't scaled. The offset
/// is in the units of the result. `scale` multiplies an integer picture's sums.
void convolve_color(const Step& step, Planner& planner, const std::vector<WeightGrid>& kernels,
                    double offset, Sample output, double scale = 1);

/// The same, with the step's scale, offset and output.
void convolve_scaled(const Step& step, Planner& planner, std::vector<WeightGrid> kernels,
                     Sample usual_output);

inline constexpr std::string_view signed_output_help =
    "The result's type: by default s16 from 8 bits, and otherwise f32. From 8 bits, s16 holds the "
    "same levels, and later steps and files still take 255 for white. Otherwise full scale "
    "becomes full scale.";

inline Sample signed_output(Sample input) {
  return input == Sample::u8 ? Sample::s16 : Sample::f32;
}

/// sobel or scharr, whose `lower` is `lower_slope`.
Operator slope_operator(Operator op);
/// Differences one way are smoothed the other way by [side, middle, side].
void lower_slope(const Step& step, Planner& planner, double side, double middle);

}  // namespace pixfuse::detail
