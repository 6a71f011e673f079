#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_gray() {
  return {
      .name = "gray",
      .summary = "Converts colour to gray.",
      .details =
          "Gray is a weighted sum of red, green and blue. For integers, bt601 is (9798 R + 19235 G "
          "+ 3735 B + 16384) >> 15, bt709 is (6966 R + 23436 G + 2366 B + 16384) >> 15, and "
          "average is (R + G + B) / 3, truncated. Floats use the same weights, without rounding. A "
          "gray picture is unchanged.",
      .alpha = "Kept.",
      .example = "gray(bt709)",
      .parameters = {{.name = "formula",
                      .kind = Parameter::Kind::choice,
                      .help = "How red, green and blue are weighted.",
                      .positional = true,
                      .choices = {"bt601", "bt709", "average"}}},
      .lower =
          [](const Step& step, Planner& planner) {
            planner.pixel().require_picture();
            std::vector<Value>& color = planner.pixel().color;
            if (color.size() == 1) return;
            const std::array rgb{color[0], color[1], color[2]};
            ProgramBuilder& program = planner.program();
            switch (step.choice<GrayFormula>("formula")) {
              case GrayFormula::bt601: color = {luma_of(planner.pixel())}; break;
              case GrayFormula::bt709: color = {program.mix(rgb, {6966, 23436, 2366})}; break;
              case GrayFormula::average: color = {program.average(rgb)}; break;
            }
          },
  };
}

}  // namespace detail

Pipeline gray(GrayFormula formula) {
  return detail::single_step("gray", {static_cast<int>(formula)});
}

}  // namespace pixfuse
