#pragma once

#include <cstddef>
#include <memory>

#include <pixfuse/format.hpp>

#include "base/bytes.hpp"

namespace pixfuse::detail::io {

/// Turns CMYK into RGB: into sRGB by the file's profile, or else by multiplying.
class InkConverter {
 public:
  /// Empties `profile`, since it won't describe the converted pixels. `sample` is u8 or u16.
  InkConverter(Blob& profile, Sample sample, bool uses_profile);

  /// Whether there was a profile that could not be used.
  [[nodiscard]] bool has_ignored_profile() const { return has_ignored_profile_; }

  /// `inks` has four samples a pixel, in which 0 is no ink, and `rgb` has three.
  void convert(const void* inks, void* rgb, std::size_t pixels) const;

  static constexpr std::string_view ignored_profile =
      "the file's CMYK profile is damaged, so its colours are approximate";

 private:
  Sample sample_;
  std::shared_ptr<void> transform_;
  bool has_ignored_profile_;
};

/// Turns CIELAB into sRGB.
class LabConverter {
 public:
  /// `sample` is the type of both the input and the result: u8, u16 or f32.
  explicit LabConverter(Sample sample);

  /// `lab` and `rgb` both have three samples a pixel. Integer a and b are signed, as in TIFF.
  void convert(const void* lab, void* rgb, std::size_t pixels) const;

 private:
  Sample sample_;
  std::shared_ptr<void> transform_;
};

}  // namespace pixfuse::detail::io
