#include "ops/define.hpp"

#include "lang/text/color.hpp"
#include "lang/text/names.hpp"

namespace pixfuse::detail {

Argument argument(const Color& color) {
  if (!color.values().empty()) return List{color.values()};
  if (auto items = read_color(color.word())) return List{*std::move(items), color.word()};
  fail(ErrorCode::invalid_pipeline,
       "there is no colour '{}'; it must be such as white or #ff8000{}", printable(color.word()),
       did_you_mean(color.word(), color_names()));
}

Argument argument(const ImageArgument& picture) {
  if (picture.is_named()) check_name(picture.name(), "a picture");
  const std::vector<Step>& steps = Graph::of(picture.steps()).steps();
  return Branch{picture.name(),
                std::make_shared<const std::vector<Step>>(
                    steps.empty() && !picture.is_named() ? Graph::of(copy()).steps() : steps)};
}

std::vector<double> color_levels(const Step& step, std::string_view parameter, const Pixel& pixel) {
  std::vector<double> levels = step.values(parameter, pixel.white());
  if (levels.size() % 2 == 0 && !pixel.is_data())
    levels.back() *= full_scale(pixel.sample()) / pixel.white();
  return levels;
}

Paint::Paint(const Step& step, std::string_view parameter, Planner& planner) {
  for (const double value : color_levels(step, parameter, planner.pixel()))
    color.push_back(planner.number(value));
  if (color.size() % 2 != 0 || planner.pixel().is_data()) return;
  alpha = color.back();
  color.pop_back();
}

Real level_argument(const Step& step, std::string_view parameter, Planner& planner) {
  return planner.number(step.pixel_value(parameter, planner.white()));
}

Parameter border_parameter() {
  return {.name = "border",
          .kind = Parameter::Kind::choice,
          .help = "What lies past the edge.",
          .choices = {"replicate", "reflect", "reflect101", "wrap", "constant"}};
}

Parameter border_value_parameter() {
  return {.name = "value",
          .kind = Parameter::Kind::pixel_value,
          .help = "For border=constant: the value of every channel, alpha too.",
          .fallback = Number(0)};
}

void check_border(const Step& step) {
  if (step.has("value") && step.choice<Border>("border") != Border::constant) {
    fail(ErrorCode::invalid_pipeline, "{}: value has no effect without border=constant",
         step.op->name);
  }
}

Real interpolate(Planner& planner, PictureId table, Real last, Real place, int slot) {
  const Real inside = least(greatest(0, place), last);
  const Real first = round_down(inside);
  return between(planner.entry(table, first, 0, slot), planner.entry(table, first + 1, 0, slot),
                 inside - first);
}

Pixel second_picture(const Step& step, std::string_view parameter, Planner& planner) {
  const Branch& branch = *step.find<Branch>(parameter);
  return planner.branch(step.op->name, branch.name,
                        [&] { lower_steps(*branch.steps, *step.named_numbers, planner); });
}

Pixel matching_picture(const Step& step, std::string_view parameter, Planner& planner) {
  Pixel second = second_picture(step, parameter, planner);
  const std::string& name = step.find<Branch>(parameter)->name;
  planner.require_same_size(
      second, name.empty() ? fmt::format("{}'s {}", step.op->name, parameter) : "$" + name);
  planner.pixel().unpremultiply();
  second.unpremultiply();
  return second;
}

Value luma_of(const Pixel& pixel) {
  pixel.require_picture();
  const std::vector<Value>& color = pixel.color;
  return pixel.has_color() ? pixel.program->mix({color[0], color[1], color[2]}, {9798, 19235, 3735})
                           : color[0];
}

}  // namespace pixfuse::detail
