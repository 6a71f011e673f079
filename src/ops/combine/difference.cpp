#include <pixfuse/ops.hpp>

#include "ops/graph.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower(const Step& step, Planner& planner) {
  Pixel other = planner.named_input("difference", step.image_name("other"));
  planner.unpremultiply();
  ProgramBuilder& program = planner.program();
  for (Value& color : other.color) {
    if (other.premultiplied) color = program.unpremultiply(color, *other.alpha);
    color = program.convert(color, planner.sample());
  }
  std::vector<Value>& own = planner.pixel().color;
  if (own.size() < other.color.size()) own.resize(3, Value{own.front()});
  for (std::size_t c = 0; c < own.size(); ++c)
    own[c] = program.distance(own[c], other.color[c % other.color.size()]);
}

}  // namespace

Operator define_difference() {
  return {
      .name = "difference",
      .summary = "Gives how far each colour channel is from another picture's.",
      .details =
          "The other picture has the same size and any format, and is converted to this one's "
          "sample type. The result has colour if either does.",
      .alpha = "Kept; the other picture's is ignored. Premultiplied colour is made straight first.",
      .example = "difference($other)",
      .parameters = {{.name = "other",
                      .kind = Parameter::Kind::image,
                      .help = "The picture to compare with.",
                      .positional = true,
                      .required = true}},
      .lower = lower,
  };
}

}  // namespace detail

Pipeline difference(const ImageArgument& other) {
  return detail::single_step("difference", {named(other.name())});
}

}  // namespace pixfuse
