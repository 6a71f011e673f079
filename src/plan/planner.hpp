#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.hpp"

namespace pixfuse::detail {

/// The picture between two steps, with channels by meaning.
struct Pixel {
  std::vector<Value> color;  ///< Gray; or red, green and blue.
  std::optional<Value> alpha;
  bool premultiplied = false;
};

/// What operators lower themselves into. Per-pixel work joins the open program; a filter ends the
/// load program and opens the store program. A stage has one filter, or else up to one named input
/// and a measurement; anything more starts another.
class Planner {
 public:
  /// Only the formats of `named` matter. It must outlive the planner.
  explicit Planner(Format input, const NamedViews* named = nullptr);

  ProgramBuilder& program() { return program_; }
  Pixel& pixel() { return pixel_; }
  [[nodiscard]] Sample sample() const { return program_.type_of(pixel_.color.front()); }
  /// Full scale in the current sample type.
  Value full();

  /// Makes colour straight, if it isn't.
  void unpremultiply();
  void convert(Sample type);
  void filter(const BoxFilter& box);
  /// The named input's pixel, in its own format. It may start a stage, so call it before `pixel`.
  Pixel named_input(std::string_view step, const std::string& name);
  /// Ends the pipeline.
  void measure(const Measurement& measurement);

  /// Records that the step just lowered belongs to the open stage.
  void note_step(std::string text) { stage_.steps.push_back(std::move(text)); }

  /// Stores the result in `destination`, or else in the format nearest the input's.
  Plan finish(std::optional<Format> destination);

 private:
  [[nodiscard]] Format current_format() const;
  void start_stage();
  void open_program(Format format);
  Program close_program(Format format);
  void close_stage(Format output);
  void adapt_to(Format destination);

  Format input_;
  const NamedViews* named_;
  Plan plan_;
  Stage stage_;
  ProgramBuilder program_;
  int program_slots_ = 0;
  Pixel pixel_;
};

}  // namespace pixfuse::detail
