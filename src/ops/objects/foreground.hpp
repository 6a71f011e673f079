#pragma once

// Helpers shared by the steps that work on blobs: connected sets of pixels that aren't 0.

#include <climits>

#include <pixfuse/analysis.hpp>

#include "ops/define.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_is_dropped_unread = "Ignored and dropped.";

/// A gray8 picture that is 0 just where all of the pixel's colour channels are.
inline Pixel foreground_of(const Pixel& pixel) {
  ProgramBuilder& program = *pixel.program;
  if (pixel.color.size() == 1 && pixel.sample() == Sample::u8)
    return {&program, pixel.domain, pixel.color};
  Real is_set = 0;
  for (const Value value : pixel.color) is_set = choose(pixel.level(value), 1, is_set);
  return {&program, pixel.domain, {program.round(is_set.in(program), Sample::u8)}};
}

inline Parameter connectivity_parameter() {
  return {
      .name = "connectivity",
      .kind = Parameter::Kind::whole_number,
      .help = "8 if a blob's pixels may touch at their corners, or 4 if they must share a side.",
      .lowest = 4,
      .highest = 8,
      .fallback = Number(8)};
}

inline bool joins_corners(const Step& step) {
  const int connectivity = step.whole_number("connectivity");
  if (connectivity != 4 && connectivity != 8) {
    fail(ErrorCode::invalid_pipeline, "{}: connectivity is {}; it must be 4 or 8", step.op->name,
         connectivity);
  }
  return connectivity == 8;
}

inline Parameter max_area_parameter(std::string_view help) {
  return {.name = "max_area",
          .kind = Parameter::Kind::whole_number,
          .help = help,
          .lowest = 0,
          .highest = INT_MAX};
}

inline math::u32 max_area_of(const Step& step) {
  return step.has("max_area") ? step.whole_number("max_area") : INT_MAX;
}

inline Pixel labels_of(const Pixel& pixel, bool with_corners, Planner& planner) {
  return planner.global_filter(Labelling{{}, with_corners}, foreground_of(pixel), gray32i);
}

}  // namespace pixfuse::detail
