#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/drafts.hpp"
#include "plan/pixel.hpp"

namespace pixfuse::detail {

/// What operators lower themselves into. Per-pixel work only adds instructions. A filter, a
/// statistic or a read of other pixels drafts a stage, whose result later instructions read.
class Planner {
 public:
  /// Without an input, the first step is a source. Only the formats of `named` matter. It must
  /// outlive the planner.
  Planner(std::optional<Format> input, const NamedViews& named);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  ProgramBuilder& program() { return program_; }
  Pixel& pixel() { return pixel_; }
  [[nodiscard]] Sample sample() const { return pixel_.sample(); }

  /// One that may change from run to run without anything being compiled.
  Real number(double value) { return {program_, program_.number(value)}; }
  /// `x`, `y`, `width` or `height`.
  Real position(Opcode which) { return {program_, program_.position(which)}; }

  /// Calls `lower`, and records the text for `explain`.
  void step(std::string text, const std::function<void()>& lower);
  /// The result of steps, which `lower` adds, on a named input or else on the picture as it is.
  Pixel branch(std::string_view step, const std::string& name, const std::function<void()>& lower);
  /// `role` is what the error calls `second`.
  void require_same_size(const Pixel& second, std::string role);

  /// Starts again from black, at this size or else the present one.
  void start_picture(Sample type, std::int32_t width, std::int32_t height);
  /// Makes each channel an `input`, which can be fetched at other pixels.
  void hold(Pixel& pixel);
  void filter(const BoxFilter& box);

  PictureId add_table(std::shared_ptr<const Table> table);
  /// A table with a row for each channel, or for each channel of each tile.
  PictureId tabulate(const std::vector<Value>& channels, math::Statistic statistic,
                     const math::Tabulation& how);
  /// Column and row are whole, and are kept inside the table.
  Real entry(PictureId table, Real column, Real row, int slot = 0);

  /// These end the pipeline: with numbers for each channel, or with a rule's one for a mean.
  void measure(const Measurement& measurement);
  void measure_mean(Real value, const math::Tabulation& how);

  /// Stores the result in `destination`, or else in the format nearest the input's.
  Plan finish(std::optional<Format> destination);

 private:
  PictureId add_picture(Picture picture);
  PictureId add_numbers(Picture::Kind kind, int count);
  PictureId add_draft(StageDraft draft, PictureId target, bool is_for_step);
  PictureId reduce(const std::vector<Value>& channels, const Measurement& measurement,
                   Picture::Kind kind);
  void tabulate_numbers(PictureId numbers, const math::Tabulation& how, PictureId target);
  Pixel open(Picture picture);
  void read_from(PictureId picture, Pixel& pixel);
  [[nodiscard]] bool reads_a_filter() const;
  void adapt_to(Format destination);
  // plan/planner_video.cpp has these.
  Pixel open_video(Picture picture);
  void store_video(Format destination);

  const NamedViews& named_;
  Plan plan_;
  ProgramBuilder program_;
  std::vector<StageDraft> drafts_;
  Pixel pixel_;
  std::vector<Value> as_opened_;         // The input's channels.
  std::map<std::string, Pixel> opened_;  // Named inputs.
  std::vector<std::string> steps_;       // Those that no draft has yet.
  std::string step_;                     // The one being lowered, until a filter takes it.
};

}  // namespace pixfuse::detail
