#include "ops/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "plan/weights.hpp"

namespace pixfuse::detail {
namespace {

constexpr double max_sigma = 2048;

}  // namespace

Parameter alpha_mode_parameter() {
  return {
      .name = "alpha",
      .kind = Parameter::Kind::choice,
      .help = "Whether colour is weighted by alpha, or every channel is filtered independently.",
      .choices = {"weighted", "independent"}};
}

Parameter radius_parameter(int highest, std::string_view help) {
  return {"radius", Parameter::Kind::whole_number, help, true, true, 0, 1.0 * highest};
}

Parameter radius_y_parameter(int highest) {
  return {"radius_y",
          Parameter::Kind::whole_number,
          "The vertical radius, in pixels. By default it equals radius.",
          true,
          false,
          0,
          1.0 * highest};
}

Parameter sigma_parameter(std::string_view help) {
  return {"sigma", Parameter::Kind::number, help, true, true, 0, max_sigma};
}

Parameter sigma_y_parameter(bool positional) {
  return {"sigma_y",
          Parameter::Kind::number,
          "The vertical standard deviation, in pixels. By default it equals sigma.",
          positional,
          false,
          0,
          max_sigma};
}

Parameter side_parameter(std::string_view name, std::string_view help, bool positional) {
  return {name, Parameter::Kind::whole_number, help, positional, false, 1, max_side};
}

Parameter switch_parameter(std::string_view name, std::string_view help, bool fallback) {
  return {.name = name,
          .kind = Parameter::Kind::choice,
          .help = help,
          .choices = {fallback ? "true" : "false", fallback ? "false" : "true"}};
}

bool is_on(const Step& step, std::string_view parameter) {
  const auto& choices =
      std::ranges::find(step.op->parameters, parameter, &Parameter::name)->choices;
  return choices[step.choice<int>(parameter)] == "true";
}

std::vector<Parameter> with_border(std::vector<Parameter> parameters) {
  parameters.push_back(border_parameter());
  parameters.push_back(border_value_parameter());
  return parameters;
}

std::vector<Parameter> with_border_and_alpha(std::vector<Parameter> parameters) {
  parameters = with_border(std::move(parameters));
  parameters.push_back(alpha_mode_parameter());
  return parameters;
}

double number_or(const Step& step, std::string_view parameter, std::string_view other) {
  return step.number(step.has(parameter) ? parameter : other);
}

std::int32_t sample_immediate(const Step& step, std::string_view parameter, double value,
                              Sample sample) {
  if (sample == Sample::f32) return encode_immediate(value, sample);
  if (value < lowest_value(sample) || value > full_scale(sample)) {
    fail(ErrorCode::invalid_pipeline, "{}: {} is {}; for {} samples it must be {} to {}",
         step.op->name, parameter, value, to_string(sample), lowest_value(sample),
         full_scale(sample));
  }
  return encode_immediate(std::floor(value + 0.5), sample);
}

Neighbourhood neighbourhood(const Step& step, Planner& planner, int radius_x, int radius_y) {
  const Sample sample = planner.sample();
  // The two halves of a label differ, so only a `Fill` can hold its value.
  if (planner.pixel().is_i32) return {radius_x, radius_y, step.choice<math::Edge>("border")};
  return {radius_x, radius_y, step.choice<math::Edge>("border"),
          sample_immediate(step, "value", step.pixel_value("value", planner.white()), sample)};
}

Neighbourhood averaging(const Step& step, Planner& planner, int radius_x, int radius_y) {
  Neighbourhood around = neighbourhood(step, planner, radius_x, radius_y);
  around.weighted = planner.pixel().alpha && !planner.pixel().premultiplied &&
                    step.choice<AlphaMode>("alpha") == AlphaMode::weighted;
  return around;
}

void average_alone(const Neighbourhood& around, Planner& planner) {
  if (!around.weighted) return;
  Pixel& pixel = planner.pixel();
  const Level hidden = planner.level(pixel.sample(), 0);
  for (Value& color : pixel.color) color = planner.program().above(*pixel.alpha, hidden, color);
}

void add_box_blur(const Neighbourhood& around, Planner& planner) {
  if (around.area() == 1) return average_alone(around, planner);
  planner.filter(BoxFilter{around});
}

void add_gaussian_blur(const Neighbourhood& around, double sigma_x, double sigma_y,
                       Planner& planner) {
  if (around.area() == 1) return average_alone(around, planner);
  planner.filter(
      within(around, average_with(RealAxis::centred(gaussian_weights(sigma_y, around.radius_y)),
                                  RealAxis::centred(gaussian_weights(sigma_x, around.radius_x)),
                                  planner.sample())));
}

int gaussian_radius(double sigma) {
  return static_cast<int>(std::ceil(3 * sigma));
}

}  // namespace pixfuse::detail
