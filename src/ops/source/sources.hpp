#pragma once

// What the steps that make a picture share.

#include "ops/define.hpp"

namespace pixfuse::detail {

/// Up to this, a float holds every position.
inline constexpr int longest_source_side = 1 << 24;

/// A width and a height, then `own`, then a sample type.
inline std::vector<Parameter> source_parameters(std::initializer_list<Parameter> own) {
  std::vector<Parameter> all{{.name = "width",
                              .kind = Parameter::Kind::whole_number,
                              .help = "Without a size, it has the input's.",
                              .positional = true,
                              .lowest = 1,
                              .highest = longest_source_side},
                             {.name = "height",
                              .kind = Parameter::Kind::whole_number,
                              .help = "Given with the width.",
                              .positional = true,
                              .lowest = 1,
                              .highest = longest_source_side}};
  all.insert(all.end(), own);
  all.push_back({.name = "sample",
                 .kind = Parameter::Kind::choice,
                 .help = "The result's type.",
                 .choices = {"u8", "u16", "s16", "f32", "f16", "bf16"}});
  return all;
}

inline void check_source(const Step& step) {
  if (step.has("width") != step.has("height"))
    fail(ErrorCode::invalid_pipeline,
         "{0}: give both a width and a height, as in {0}(800, 600), or neither", step.op->name);
}

/// Replaces the picture with a black one of three channels.
inline Pixel& start_source(const Step& step, Planner& planner) {
  const auto side = [&](std::string_view name) {
    return step.has(name) ? step.whole_number(name) : 0;
  };
  planner.start_picture(step.choice<Sample>("sample"), {side("width"), side("height")});
  return planner.pixel();
}

}  // namespace pixfuse::detail
