#pragma once

// Parameters and helpers shared by the sources, which are the steps that generate a picture.

#include "ops/define.hpp"

namespace pixfuse::detail {

/// The limit on a source's sides. Up to this size, a float holds every position exactly.
inline constexpr int longest_source_side = 1 << 24;

/// A source's parameters: `width` and `height`, then `own`, then `sample`.
inline std::vector<Parameter> source_parameters(std::initializer_list<Parameter> own) {
  std::vector<Parameter> all{
      {.name = "width",
       .kind = Parameter::Kind::whole_number,
       .help = "The width of the new picture, in pixels. Without a width and a height, it has the "
               "input's size.",
       .positional = true,
       .lowest = 1,
       .highest = longest_source_side},
      {.name = "height",
       .kind = Parameter::Kind::whole_number,
       .help = "The height of the new picture, in pixels. Give it together with the width.",
       .positional = true,
       .lowest = 1,
       .highest = longest_source_side}};
  all.insert(all.end(), own);
  all.push_back({.name = "sample",
                 .kind = Parameter::Kind::choice,
                 .help = "The sample type of the new picture.",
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
