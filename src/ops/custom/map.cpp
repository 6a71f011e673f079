#include <cmath>

#include <pixfuse/map.hpp>

#include "base/float_environment.hpp"
#include "base/suggest.hpp"
#include "lang/expression/expression.hpp"
#include "lang/text/scanner.hpp"
#include "ops/define.hpp"
#include "ops/parse.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_map(const Step& step, Planner& planner) {
  const auto named_number = [&](const std::string& name) {
    return planner.number(per_item(step, [name](const Step& own) {
      const double value = own.named_number(name);
      if (std::isfinite(value)) return value;
      fail(ErrorCode::invalid_pipeline, "map: ${} is {}; it must be finite", printable(name),
           value);
    }));
  };
  const auto named_picture = [&](const std::string& name, bool is_read_in_step) {
    Pixel picture = planner.branch("map", name, [] {});
    if (picture.is_i32) throw LabelsRefused{};
    if (is_read_in_step) planner.require_same_size(picture, "$" + name);
    picture.unpremultiply();
    return picture;
  };
  lower_expression(**step.find<std::shared_ptr<const Expression>>("expression"),
                   {.edge = step.choice<math::Edge>("border"),
                    .border_value = step.pixel_value("value", planner.white()),
                    .named_number = named_number,
                    .named_picture = named_picture},
                   planner);
}

}  // namespace

Operator define_map() {
  return {
      .name = "map",
      .summary = "Computes each pixel from your own expression.",
      .details =
          "map(1 - v) applies one formula to every colour channel, where v is the channel's value. "
          "map(r=g, g=r) sets only the channels that it names. Channel values run from 0 to 1. An "
          "expression can also use x, y, width, height, $names, local variables, comparisons, ?:, "
          "shader functions, v[dx, dy] to read a neighbour, and sample(x, y) to read any position. "
          "$flat.v is a channel of the second picture $flat. "
          "The manual's page on map describes the whole language.",
      .alpha =
          "Kept, unless the expression assigns to a. Premultiplied colour is made straight first.",
      .example = "map(d = hypot(x / width - 0.5, y / height - 0.5); v * (1 - d * d))",
      .parameters =
          {{.name = "expression",
            .kind = Parameter::Kind::expression,
            .help = "The formula, or the assignments, that give the channels their new values.",
            .positional = true,
            .required = true},
           border_parameter(),
           border_value_parameter()},
      .check = check_border,
      .lower = lower_map,
  };
}

}  // namespace detail

Pipeline map(std::string_view expression, const MapOptions& options) {
  detail::check_text_size(expression);
  const detail::DefaultFloatEnvironment environment;
  detail::Scanner in(expression);
  const detail::Argument read = in.pointing_at_errors([&] {
    detail::Argument result = detail::read_expression(in);
    if (!in.at_end()) in.expected("the end of the expression");
    return result;
  });
  return detail::single_step(
      "map", {read, static_cast<int>(options.border), detail::argument(options.value)});
}

}  // namespace pixfuse
