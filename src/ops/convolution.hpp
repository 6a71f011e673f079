#pragma once

// Parameters and lowering shared by the steps that convolve with a kernel of weights.

#include <vector>

#include "ops/neighbours.hpp"

namespace pixfuse::detail {

/// A convolution kernel, stored row by row. Its width and height are odd.
struct WeightGrid {
  std::vector<double> weights;
  int columns;

  [[nodiscard]] int rows() const { return static_cast<int>(weights.size()) / columns; }
};

/// Appends `scale`, `offset`, `output`, `border` and `value` to the parameters.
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

/// Replaces colour with weighted sums, in the units of `output`, and keeps alpha. With two kernels,
/// the result is the magnitude of the vector of their two sums. From u8 to s16, levels aren't
/// scaled. The offset is in the units of the result. `scale` multiplies an integer picture's sums.
void convolve_color(const Step& step, Planner& planner, const std::vector<WeightGrid>& kernels,
                    double offset, Sample output, double scale = 1);

/// Calls `convolve_color` with the step's `scale`, `offset` and `output` arguments. `usual_output`
/// is the sample type that output=auto stands for.
void convolve_scaled(const Step& step, Planner& planner, std::vector<WeightGrid> kernels,
                     Sample usual_output);

inline constexpr std::string_view signed_output_help =
    "The sample type of the result. By default it is s16 for 8-bit input, and otherwise f32. From "
    "8 bits to s16, values aren't rescaled, and later steps and files still treat 255 as white. "
    "Any other conversion maps full scale to full scale.";

inline Sample signed_output(Sample input) {
  return input == Sample::u8 ? Sample::s16 : Sample::f32;
}

/// Fills in the alpha text, parameters and check that `sobel` and `scharr` share.
Operator slope_operator(Operator op);
/// Lowers a 3×3 gradient: a central difference along one axis, smoothed along the other axis by
/// [side, middle, side].
void lower_slope(const Step& step, Planner& planner, double side, double middle);

}  // namespace pixfuse::detail
