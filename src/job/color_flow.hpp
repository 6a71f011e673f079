#pragma once

#include <list>
#include <optional>

#include <pixfuse/io.hpp>
#include <pixfuse/pipeline.hpp>

#include "ir/plan.hpp"
#include "job/color_converter.hpp"

namespace pixfuse::detail::io {

/// A converted copy, where the picture lies, once the options' stream has reached it.
Image converted(const View& picture, const ColorConverter& converter, const RunOptions& options);

/// Keeps colours true through one run of a pipeline on a picture that has metadata.
class ColorFlow {
 public:
  /// `output` is the format that the result is stored in, if that isn't its own. With
  /// `keeps_values`, as for an array, no colours are converted.
  ColorFlow(const Pipeline& pipeline, const Metadata& metadata, Format input,
            std::optional<Format> output, const RunOptions& options, bool keeps_values,
            WarningHandler on_warning);
  ColorFlow(const ColorFlow&) = delete;
  ColorFlow& operator=(const ColorFlow&) = delete;
  ~ColorFlow() = default;

  /// For the input, if its profile won't describe the result. Otherwise null.
  [[nodiscard]] const std::shared_ptr<const ColorConverter>& to_srgb() const { return to_srgb_; }
  /// The run's options, with each named picture in the input's colours.
  [[nodiscard]] const RunOptions& options() const {
    return own_options_ ? *own_options_ : options_;
  }
  /// Whether the run reads pixels that last only as long as this object.
  [[nodiscard]] bool has_copies() const { return to_srgb_ || !copies_.empty(); }

  /// The input's metadata, made true of the result.
  [[nodiscard]] Metadata follow(Metadata metadata, const Outcome& outcome,
                                const Placement& placement, bool keeps_size) const;

 private:
  [[nodiscard]] std::shared_ptr<const ColorConverter> converter_between(const Blob& from,
                                                                        const Blob& to,
                                                                        Format format) const;
  void match_named_inputs(const Pipeline& pipeline, const Blob& profile, Format input);
  NamedInput in_colors_of(NamedInput second, const Blob& profile, Format input, bool is_gain);

  const RunOptions& options_;
  WarningHandler on_warning_;
  std::optional<RunOptions> own_options_;
  std::shared_ptr<const ColorConverter> to_srgb_;
  bool loses_colors_ = false;  // Whether what describes the input's colours must go.
  std::list<Image> copies_;
};

}  // namespace pixfuse::detail::io
