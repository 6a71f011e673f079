#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/pending_stages.hpp"
#include "plan/pixel.hpp"

namespace pixfuse::detail {

/// What operators lower themselves into. Per-pixel work only adds instructions. A filter, a
/// statistic or a read of other pixels adds a pending stage, whose result later instructions read.
class Planner {
 public:
  /// Without an input, the first step is a source. Without its size, the plan only tells formats
  /// and stages, and the sizes of `named` don't matter either. That must outlive the planner.
  /// `keeps_video_codes` says that a video frame is only moved, into a frame of the same coding.
  Planner(std::optional<Format> input, std::optional<Size> input_size, const NamedViews& named,
          bool keeps_video_codes = false);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  ProgramBuilder& program() { return program_; }
  Pixel& pixel() { return pixel_; }
  [[nodiscard]] Sample sample() const { return pixel_.sample(); }
  [[nodiscard]] double white() const { return pixel_.white(); }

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

  /// Holds the pixel unless a filter can load it as it is. A step that also needs the pixel after
  /// its filter calls this first.
  void prepare_to_filter();
  /// `result` is the type that it gives, if that isn't the present one.
  void filter(Filter filter, std::optional<Sample> result = std::nullopt);

  // plan/planner_geometry.cpp has these.
  /// Of the present picture, or of another. The plan then holds for these sizes alone.
  Size size() { return size_of(pixel_); }
  Size size_of(const Pixel& pixel);
  /// Otherwise sizes are made up, and none is an error.
  [[nodiscard]] bool knows_sizes() const { return input_size_.has_value(); }
  /// Crops and flips, by reading the pictures behind the pixel elsewhere.
  void select_region(const Region& region);
  /// A filter whose result has this size.
  void reshape(Filter filter, Size size);
  /// The same for a stretch to a size that is fixed, by a step that asked for one size only.
  void stretch(const Neighbourhood& around, const Resizing& resizing);
  /// The places are the levels of the first channel of `columns` and the last of `rows`.
  void remap(Warp warp, Pixel columns, Pixel rows);

  PictureId add_table(std::shared_ptr<const ConstantTable> table);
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
  PictureId add_stage(PendingStage pending, PictureId target, bool is_for_step);
  PictureId reduce(const std::vector<Value>& channels, const Measurement& measurement,
                   Picture::Kind kind);
  void tabulate_numbers(PictureId numbers, const math::Tabulation& how, PictureId target);
  void add_filter(Filter filter, Picture result, std::vector<PictureId> maps = {});
  Pixel open(Picture picture);
  void read_from(PictureId picture, Pixel& pixel);
  [[nodiscard]] bool reads_a_filter() const;
  void adapt_to(Format destination);
  // plan/planner_video.cpp has these.
  Pixel open_video(Picture picture);
  void store_video(Format destination);

  bool keeps_video_codes_;
  std::optional<Size> input_size_;
  int callers_sizes_asked_ = 0;
  bool last_asked_input_ = false;
  const NamedViews& named_;
  Plan plan_;
  ProgramBuilder program_;
  std::vector<PendingStage> pending_;
  Pixel pixel_;
  std::vector<Value> as_opened_;         // The input's channels.
  std::map<std::string, Pixel> opened_;  // Named inputs.
  std::vector<std::string> steps_;       // Those that no pending stage has yet.
  std::string step_;                     // The one being lowered, until a filter takes it.
};

}  // namespace pixfuse::detail
