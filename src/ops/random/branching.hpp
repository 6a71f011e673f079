#pragma once

// What `maybe` and `one_of` share.

#include "ops/random/shared/drawing.hpp"

namespace pixfuse::detail {

/// Throws unless the steps of each branch keep the picture's sample type, alpha and gray. They may
/// turn colour gray.
inline void check_branch_formats(const Step& step, Planner& planner) {
  // A trial has no sizes, so the branches within a branch are tried only once.
  if (!planner.item().knows_sizes()) return;
  const Pixel& pixel = planner.pixel();
  Format given = pixel.is_i32 ? gray32i : pixel.format();
  given.sample = pixel.half.value_or(given.sample);
  Item item = planner.item();
  item.size.reset();
  item.reads = nullptr;
  for (const Argument& argument : step.arguments) {
    const auto* const branch = std::get_if<Branch>(&argument);
    if (branch == nullptr) continue;
    Planner trial(given, item, {});
    lower_branch(step, *branch, trial);
    const Format made = trial.finish(std::nullopt).plan->result_type().format;
    const bool keeps_channels =
        is_data(given) || is_data(made)
            ? is_data(given) == is_data(made) && channel_count(given) == channel_count(made)
            : has_alpha(made) == has_alpha(given) && (has_color(given) || !has_color(made));
    if (made.sample == given.sample && keeps_channels) continue;
    fail(ErrorCode::format_mismatch,
         "{}: {} turns {} into {}, but the result's format can't depend on chance; convert the "
         "picture first",
         step.op->name, printable(to_text(*branch->steps)), to_string(given), to_string(made));
  }
}

/// Lowers the branch that is the step's argument at `index`, or none if that is -1.
inline void lower_drawn_branch(const Step& step, int index, Planner& planner) {
  check_branch_formats(step, planner);
  planner.fenced([&] {
    if (index < 0) return;
    const Pixel before = planner.pixel();
    lower_branch(step, std::get<Branch>(step.arguments[index]), planner);
    Pixel& pixel = planner.pixel();
    if (before.has_color()) pixel.spread();
    before.premultiplied ? pixel.premultiply() : pixel.unpremultiply();
    pixel.order = before.order;
    pixel.layout = before.layout;
  });
}

inline constexpr std::string_view alpha_as_in_the_steps = "As in the steps that are drawn.";

}  // namespace pixfuse::detail
