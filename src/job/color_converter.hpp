#pragma once

#include <memory>
#include <vector>

#include <pixfuse/view.hpp>

#include "base/bytes.hpp"
#include "codec/reader.hpp"

namespace pixfuse::detail::io {

/// Converts pixels between two ICC profiles of the same colour channels. Threads may share one.
class ColorConverter final : public RowConverter {
 public:
  /// Returns a converter between two profiles, where an empty one is sRGB. The latest few
  /// converters are kept, since making one takes longer than converting a small picture.
  static std::shared_ptr<const ColorConverter> between(const Blob& from, const Blob& to,
                                                       Format format);

  /// Whether a profile is damaged, or can't be converted to. Pixels are then left as they are.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// False after a failure, and also if the profiles give the same colours, as the many that are
  /// called sRGB do.
  [[nodiscard]] bool changes_pixels() const { return transform_ != nullptr; }

  /// Converts a view of host memory in place, on the calling thread. It has the channels and the
  /// sample type that the converter was made for, in any order. Alpha is kept.
  void convert(const View& view) const override;

  static constexpr std::string_view failure =
      "the ICC profile is damaged, so the colours were taken for sRGB";

  ColorConverter(const Blob& from, const Blob& to, Format format);

 private:
  Format work_;  // The format that Little CMS is given.
  std::shared_ptr<void> transform_;
  std::vector<std::uint8_t> gray_levels_;  // What each level of 8-bit gray becomes.
  bool has_failed_ = false;
};

}  // namespace pixfuse::detail::io
