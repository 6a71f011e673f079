#pragma once

#include <optional>
#include <string>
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
/// load program and opens the store program, and only a second filter starts another stage.
class Planner {
 public:
  explicit Planner(Format input);

  ProgramBuilder& program() { return program_; }
  Pixel& pixel() { return pixel_; }
  [[nodiscard]] Sample sample() const { return program_.type_of(pixel_.color.front()); }
  /// Full scale in the current sample type.
  Value full();

  /// Makes colour straight, if it isn't.
  void unpremultiply();
  void convert(Sample type);
  void filter(const BoxFilter& box);

  /// Records that the step just lowered belongs to the open stage.
  void note_step(std::string text) { stage_.steps.push_back(std::move(text)); }

  /// Stores the result in `destination`, or else in the format nearest the input's.
  Plan finish(std::optional<Format> destination);

 private:
  [[nodiscard]] Format current_format() const;
  void open_program(Format format);
  Program close_program(Format format);
  void close_stage(Format output);
  void adapt_to(Format destination);

  Format input_;
  Plan plan_;
  Stage stage_;
  ProgramBuilder program_;
  int program_slots_ = 0;
  Pixel pixel_;
};

}  // namespace pixfuse::detail
