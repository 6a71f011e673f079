#pragma once

// The steps. docs/operators.md gives each one's arithmetic.

#include <optional>
#include <string>
#include <utility>

#include <pixfuse/export.hpp>
#include <pixfuse/format.hpp>
#include <pixfuse/number.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

enum class GrayFormula { bt601, bt709, average };

/// What lies past the edge of the row `abcd`.
enum class Border {
  replicate,   ///< aaa|abcd|ddd
  reflect,     ///< cba|abcd|dcb
  reflect101,  ///< dcb|abcd|cba
  wrap,        ///< bcd|abcd|abc
  constant,    ///< 0 in every channel, or the given value
};

/// Whether a step that averages pixels weights colour by alpha.
enum class AlphaMode { weighted, independent };

struct BlurOptions {
  Border border = Border::replicate;
  std::optional<Number> value = {};  ///< For `Border::constant`.
  AlphaMode alpha = AlphaMode::weighted;
};

/// A step's second picture.
class ImageArgument {
 public:
  [[nodiscard]] const std::string& name() const { return name_; }

  friend ImageArgument named_input(std::string name);

 private:
  explicit ImageArgument(std::string name) : name_(std::move(name)) {}

  std::string name_;
};

/// A picture that each run takes from `RunOptions::inputs`. `$other` in pipeline text.
inline ImageArgument named_input(std::string name) {
  return ImageArgument(std::move(name));
}

/// The mean of the square of (2 radius + 1)² pixels around each pixel.
PIXFUSE_API Pipeline box_blur(const Number& radius, const BlurOptions& options = {});
/// Changes the sample type, scaling full scale to full scale.
PIXFUSE_API Pipeline convert(Sample sample);
/// Changes nothing; storing the result changes layout, channel order or device.
PIXFUSE_API Pipeline copy();
/// How far each colour channel is from another picture's; keeps alpha.
PIXFUSE_API Pipeline difference(const ImageArgument& other);
/// Removes the alpha channel.
PIXFUSE_API Pipeline drop_alpha();
/// Turns colour to gray, and keeps alpha.
PIXFUSE_API Pipeline gray(GrayFormula formula = GrayFormula::bt601);
/// Full scale minus each colour channel; keeps alpha.
PIXFUSE_API Pipeline invert();
/// Sets alpha to full scale.
PIXFUSE_API Pipeline opaque();
/// Full scale where a colour channel is above the level, else 0; keeps alpha.
PIXFUSE_API Pipeline threshold(const Number& level);

// The measuring steps, which end a pipeline and yield numbers for each channel.

/// How many samples aren't zero.
PIXFUSE_API Pipeline count_nonzero();
/// How many samples lie in each of `bins` equal parts of the sample type's range.
PIXFUSE_API Pipeline histogram(const Number& bins = 256);
// The parentheses keep the macros of <windows.h> away.
PIXFUSE_API Pipeline(max)();
PIXFUSE_API Pipeline mean();
PIXFUSE_API Pipeline(min)();
/// The standard deviation of the whole population.
PIXFUSE_API Pipeline stddev();
PIXFUSE_API Pipeline sum();

}  // namespace pixfuse
