#include "ops/random/branching.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_maybe(const Step& step, Planner& planner) {
  lower_drawn_branch(step, decide_case(step, planner) != 0 ? 1 : -1, planner);
}

}  // namespace

Operator define_maybe() {
  return {
      .name = "maybe",
      .summary = "Runs some steps, or leaves them out, at random.",
      .details =
          "The steps must keep the sample type, and can't add colour or add or drop alpha. If they "
          "turn a colour picture gray, it keeps three channels.",
      .alpha = alpha_as_in_the_steps,
      .example = "maybe(0.8, gray | invert)",
      .parameters = {{"p", Parameter::Kind::number, "The probability that the steps run.", true,
                      true, 0, 1},
                     {"steps", Parameter::Kind::steps, "The steps that may run.", true, true}},
      .takes_labels = true,
      .is_random = true,
      .drawn_case = is_taken,
      .lower = lower_maybe,
  };
}

}  // namespace detail

Pipeline maybe(const Number& p, const Pipeline& steps) {
  return detail::single_step("maybe", {p, detail::argument(ImageArgument(steps))});
}

}  // namespace pixfuse
