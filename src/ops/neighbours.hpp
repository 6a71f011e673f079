#pragma once

// What the steps that read other pixels share.

#include <cstdint>
#include <string_view>
#include <vector>

#include <pixfuse/filters.hpp>
#include <pixfuse/geometry.hpp>

#include "ops/define.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_weights_color =
    "Colour is weighted by alpha, so hidden colour makes no halo, and is 0 where all that it comes "
    "from is transparent. Any stated bound then holds for colour times alpha's share. With "
    "alpha=independent, and in premultiplied formats, alpha is a plain "
    "channel.";
inline constexpr std::string_view alpha_is_plain = "A plain channel.";

Parameter alpha_mode_parameter();
/// A required one, from 0, that comes first.
Parameter radius_parameter(int highest, std::string_view help);
Parameter radius_y_parameter(int highest);
Parameter sigma_parameter(std::string_view help);
Parameter sigma_y_parameter(bool positional);
/// A side of a picture.
Parameter side_parameter(std::string_view name, std::string_view help, bool positional);
/// Its argument is the index 0 if it has its default.
Parameter switch_parameter(std::string_view name, std::string_view help, bool fallback);
bool is_on(const Step& step, std::string_view parameter);

/// The parameters, followed by border and value, and perhaps by alpha.
std::vector<Parameter> with_border(std::vector<Parameter> parameters);
std::vector<Parameter> with_border_and_alpha(std::vector<Parameter> parameters);

/// A step of those arguments, followed by the ones that the options have for the same.
template <class Options>
Pipeline bordered_step(std::string_view name, std::vector<Argument> arguments,
                       const Options& options) {
  arguments.emplace_back(static_cast<int>(options.border));
  arguments.push_back(argument(options.value));
  if constexpr (requires { options.alpha; })
    arguments.emplace_back(static_cast<int>(options.alpha));
  return single_step(name, std::move(arguments));
}

/// The number that is given, or else the other parameter's.
double number_or(const Step& step, std::string_view parameter, std::string_view other);

/// A pixel value as an immediate. Throws if the type can't hold it.
std::int32_t sample_immediate(const Step& step, std::string_view parameter, double value,
                              Sample sample);

/// With the step's border, for the present pixel. Nothing is weighted.
Neighbourhood neighbourhood(const Step& step, Planner& planner, int radius_x = 0, int radius_y = 0);
/// The same, weighted as the step's `alpha` says.
Neighbourhood averaging(const Step& step, Planner& planner, int radius_x = 0, int radius_y = 0);

/// The filter, in that neighbourhood.
template <class Kind>
Kind within(const Neighbourhood& around, Kind filter) {
  static_cast<Neighbourhood&>(filter) = around;
  return filter;
}

/// All that is left of a weighted mean of one pixel: a transparent pixel's colour is 0.
void average_alone(const Neighbourhood& around, Planner& planner);
void add_box_blur(const Neighbourhood& around, Planner& planner);
void add_gaussian_blur(const Neighbourhood& around, double sigma_x, double sigma_y,
                       Planner& planner);
/// ceil(3 sigma)
int gaussian_radius(double sigma);

}  // namespace pixfuse::detail
