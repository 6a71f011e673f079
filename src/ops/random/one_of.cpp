#include "ops/random/branching.hpp"

namespace pixfuse {
namespace detail {
namespace {

int drawn_branch(const Step& step) {
  return static_cast<int>(step.draws().below(std::ssize(step.arguments)));
}

void lower_one_of(const Step& step, Planner& planner) {
  lower_drawn_branch(step, decide_case(step, planner), planner);
}

}  // namespace

Operator define_one_of() {
  return {
      .name = "one_of",
      .summary = "Runs one of several chains of steps, chosen at random.",
      .details =
          "Each chain is as likely as the others. A chain must keep the sample type, and can't add "
          "colour or add or drop alpha. If it turns a colour picture gray, that keeps three "
          "channels.",
      .alpha = alpha_as_in_the_steps,
      .example = "one_of(invert, solarize(50%))",
      .parameters = {{.name = "steps",
                      .kind = Parameter::Kind::steps,
                      .help = "The chains of steps to choose from, with commas between them.",
                      .positional = true,
                      .required = true,
                      .repeats = true}},
      .takes_labels = true,
      .is_random = true,
      .drawn_case = drawn_branch,
      .lower = lower_one_of,
  };
}

}  // namespace detail

Pipeline one_of(const std::vector<Pipeline>& choices) {
  std::vector<detail::Argument> arguments;
  arguments.reserve(choices.size());
  for (const Pipeline& steps : choices) arguments.push_back(detail::argument(ImageArgument(steps)));
  return detail::single_step("one_of", std::move(arguments));
}

}  // namespace pixfuse
