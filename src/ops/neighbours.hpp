#pragma once

// Parameters and helpers shared by the steps that read a pixel's neighbours.

#include <cstdint>
#include <string_view>
#include <vector>

#include <pixfuse/filters.hpp>
#include <pixfuse/geometry.hpp>

#include "ops/define.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_weights_color =
    "Colour is weighted by alpha, so the colour of transparent pixels doesn't bleed into their "
    "neighbours. Colour becomes 0 where every contributing pixel is transparent, and any stated "
    "error bound applies to colour multiplied by alpha (from 0 to 1). With alpha=independent, and "
    "in premultiplied formats, alpha is treated like any other channel.";
inline constexpr std::string_view alpha_is_plain = "Treated like any other channel.";

Parameter alpha_mode_parameter();
/// The required, positional parameter `radius`, from 0 to `highest`.
Parameter radius_parameter(int highest, std::string_view help);
Parameter radius_y_parameter(int highest);
Parameter sigma_parameter(std::string_view help);
Parameter sigma_y_parameter(bool positional);
/// An optional parameter for a picture's width or height.
Parameter side_parameter(std::string_view name, std::string_view help, bool positional);
/// A true-or-false parameter, which `is_on` reads. The default comes first among its choices, so
/// the index 0 means `fallback`, not false.
Parameter switch_parameter(std::string_view name, std::string_view help, bool fallback);
bool is_on(const Step& step, std::string_view parameter);

/// These append `border` and `value` to the parameters. The second also appends `alpha`.
std::vector<Parameter> with_border(std::vector<Parameter> parameters);
std::vector<Parameter> with_border_and_alpha(std::vector<Parameter> parameters);

/// Makes a step from `arguments`, followed by the options' border, value and any alpha mode. That
/// is the order in which `with_border` and `with_border_and_alpha` declare them.
template <class Options>
Pipeline bordered_step(std::string_view name, std::vector<Argument> arguments,
                       const Options& options) {
  arguments.emplace_back(static_cast<int>(options.border));
  arguments.push_back(argument(options.value));
  if constexpr (requires { options.alpha; })
    arguments.emplace_back(static_cast<int>(options.alpha));
  return single_step(name, std::move(arguments));
}

/// The value of `parameter` if it was given, and otherwise the value of `other`.
double number_or(const Step& step, std::string_view parameter, std::string_view other);

/// Encodes a pixel value as an instruction's immediate. Throws if the sample type can't hold it.
std::int32_t sample_immediate(const Step& step, std::string_view parameter, double value,
                              Sample sample);

/// A neighbourhood with the step's border, in the current picture's sample type. Colour isn't
/// weighted by alpha.
Neighbourhood neighbourhood(const Step& step, Planner& planner, int radius_x = 0, int radius_y = 0);
/// Returns `neighbourhood`, with colour weighted by alpha if the picture has straight alpha and the
/// step's `alpha` parameter asks for it.
Neighbourhood averaging(const Step& step, Planner& planner, int radius_x = 0, int radius_y = 0);

/// Returns the filter with its neighbourhood set to `around`.
template <class Kind>
Kind within(const Neighbourhood& around, Kind filter) {
  static_cast<Neighbourhood&>(filter) = around;
  return filter;
}

/// Averages a window of one pixel. The only effect is that, if colour is weighted by alpha, a
/// transparent pixel's colour becomes 0.
void average_alone(const Neighbourhood& around, Planner& planner);
void add_box_blur(const Neighbourhood& around, Planner& planner);
void add_gaussian_blur(const Neighbourhood& around, double sigma_x, double sigma_y,
                       Planner& planner);
/// The radius at which a Gaussian is cut off: ceil(3 sigma).
int gaussian_radius(double sigma);

}  // namespace pixfuse::detail
