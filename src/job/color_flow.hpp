#pragma once

#include <list>
#include <optional>

#include <pixfuse/io.hpp>
#include <pixfuse/pipeline.hpp>

#include "ir/plan.hpp"
#include "job/color_converter.hpp"

namespace pixfuse::detail::io {

/// Returns a copy of the picture with its colours converted, on the device that holds the picture.
/// It first waits for the options' stream.
Image converted(const View& picture, const ColorConverter& converter, const RunOptions& options);

/// Manages colour profiles for one run of a pipeline on a picture that has metadata. It decides
/// which inputs must be converted first, and whether the result keeps the input's profile.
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

  /// The converter that the input must pass through first, because its profile won't describe the
  /// result. Null if the input is used as it is.
  [[nodiscard]] const std::shared_ptr<const ColorConverter>& to_srgb() const { return to_srgb_; }
  /// The run's options, with each named input converted to the main input's colour space.
  [[nodiscard]] const RunOptions& options() const {
    return own_options_ ? *own_options_ : options_;
  }
  /// Whether the run reads converted copies, which must stay alive until it has finished.
  [[nodiscard]] bool has_copies() const { return to_srgb_ || !copies_.empty(); }

  /// Returns the input's metadata, updated to describe the result.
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
  bool loses_colors_ = false;  // Whether the result must drop the input's colour metadata.
  std::list<Image> copies_;
};

}  // namespace pixfuse::detail::io
