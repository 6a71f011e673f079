#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_convert() {
  return {
      .name = "convert",
      .summary = "Changes the sample type.",
      .details =
          "Values are rescaled so that full scale stays full scale: 255 in u8, 65535 in u16, 32767 "
          "in s16, and 1 in the float types. Integer results are rounded with halves up and "
          "saturated, and NaN becomes 0. f16 and bf16 round to the nearest value, with ties to "
          "even.",
      .alpha = "Converted like colour.",
      .example = "convert(u16) | box_blur(2)",
      .parameters = {{.name = "sample",
                      .kind = Parameter::Kind::choice,
                      .help = "The new sample type.",
                      .positional = true,
                      .required = true,
                      .choices = {"u8", "u16", "s16", "f32", "f16", "bf16"}}},
      .lower = [](const Step& step,
                  Planner& planner) { planner.pixel().convert(step.choice<Sample>("sample")); },
  };
}

}  // namespace detail

Pipeline convert(Sample sample) {
  return detail::single_step("convert", {static_cast<int>(sample)});
}

}  // namespace pixfuse
