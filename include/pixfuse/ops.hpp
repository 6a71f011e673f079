#pragma once

// The steps. docs/operators.md gives each one's arithmetic.

#include <optional>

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

/// The mean of the square of (2 radius + 1)² pixels around each pixel.
PIXFUSE_API Pipeline box_blur(const Number& radius, const BlurOptions& options = {});
/// Changes the sample type, scaling full scale to full scale.
PIXFUSE_API Pipeline convert(Sample sample);
/// Changes nothing; storing the result changes layout, channel order or device.
PIXFUSE_API Pipeline copy();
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

}  // namespace pixfuse
