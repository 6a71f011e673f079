#include <pixfuse/ops.hpp>

#include "ops/graph.hpp"

namespace pixfuse {
namespace detail {

Operator define_threshold() {
  return {
      .name = "threshold",
      .summary = "Makes each colour channel full or zero.",
      .details = "A channel above the level becomes full scale; any other, NaN too, becomes 0.",
      .alpha = "Kept. Premultiplied colour is compared as straight, and becomes alpha or 0.",
      .example = "gray | threshold(50%)",
      .parameters = {{.name = "level",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The highest value that becomes 0.",
                      .positional = true,
                      .required = true}},
      .lower =
          [](const Step& step, Planner& planner) {
            Pixel& pixel = planner.pixel();
            ProgramBuilder& program = planner.program();
            const double level = step.pixel_value("level", planner.sample());
            const Value white = pixel.premultiplied ? *pixel.alpha : planner.full();
            for (Value& color : pixel.color) {
              if (pixel.premultiplied) color = program.unpremultiply(color, *pixel.alpha);
              color = program.above(color, level, white);
            }
          },
  };
}

}  // namespace detail

Pipeline threshold(const Number& level) {
  return detail::single_step("threshold", {level});
}

}  // namespace pixfuse
