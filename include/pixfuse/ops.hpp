#pragma once

// The steps, but for those in filters.hpp and geometry.hpp. docs/operators.md gives each one's
// arithmetic.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <pixfuse/arguments.hpp>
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

enum class ThresholdMode { binary, binary_inv, trunc, tozero, tozero_inv };
enum class LutInterpolation { tetrahedral, trilinear };
enum class Colormap { viridis, magma, inferno, plasma, cividis, turbo, jet, hot };
enum class YcbcrStandard { bt601, bt709 };
enum class YcbcrRange { full, limited };
enum class Channel { r, g, b, a };
enum class GradientDirection { horizontal, vertical, diagonal, radial };

struct LevelsOptions {
  Number gamma = 1;
  Number out_black = 0;
  Number out_white = percent(100);
};

/// A channel without a picture is kept.
struct MergeChannels {
  std::optional<ImageArgument> r = {};
  std::optional<ImageArgument> g = {};
  std::optional<ImageArgument> b = {};
  std::optional<ImageArgument> a = {};
};

struct GradientOptions {
  Color from = "black";
  Color to = "white";
  GradientDirection direction = GradientDirection::horizontal;
  Sample sample = Sample::u8;
};

// Sources, which need no input.

/// Makes a picture of one colour.
PIXFUSE_API Pipeline canvas(const Number& width, const Number& height, const Color& color = "black",
                            Sample sample = Sample::u8);
/// Makes a board of black and white squares.
PIXFUSE_API Pipeline checkerboard(const Number& width, const Number& height,
                                  const Number& cell = 32, Sample sample = Sample::u8);
/// Makes a ramp from one colour to another.
PIXFUSE_API Pipeline gradient(const Number& width, const Number& height,
                              const GradientOptions& options = {});
/// Makes a picture of random values.
PIXFUSE_API Pipeline noise(const Number& width, const Number& height, const Number& seed = 0,
                           Sample sample = Sample::u8);

// Tone.

/// Full scale minus each colour channel.
PIXFUSE_API Pipeline invert();
/// Full scale where a colour channel is above the level, else 0.
PIXFUSE_API Pipeline threshold(const Number& level);
/// The same, in any mode. `threshold(128, trunc)` in pipeline text.
PIXFUSE_API Pipeline threshold_with(const Number& level, ThresholdMode mode);
/// Scales each colour channel, and adds an offset.
PIXFUSE_API Pipeline brightness(const Number& factor, const Number& offset = 0);
/// Stretches each colour channel away from a pivot.
PIXFUSE_API Pipeline contrast(const Number& factor, const Number& pivot = percent(50));
/// Brightens the midtones, or darkens them.
PIXFUSE_API Pipeline gamma(const Number& g);
/// Maps one range of values to another, through a gamma.
PIXFUSE_API Pipeline levels(const Number& black, const Number& white,
                            const LevelsOptions& options = {});
/// Keeps only a few values of each colour channel.
PIXFUSE_API Pipeline posterize(const Number& levels);
/// Keeps the top bits of each colour channel. `posterize(bits=3)` in pipeline text.
PIXFUSE_API Pipeline posterize_bits(const Number& bits);
/// Inverts each colour channel from a level up.
PIXFUSE_API Pipeline solarize(const Number& level = percent(50));
/// Keeps each colour channel within a range.
PIXFUSE_API Pipeline clamp(const Number& low = 0, const Number& high = percent(100));
/// Looks each colour up in a table.
PIXFUSE_API Pipeline lut(const NumberList& entries);

/// The same with a palette, row by row. Each row has red, green and blue, and alpha if there are 4.
PIXFUSE_API Pipeline lut_palette(const NumberList& entries, int channels = 3);
/// The same, from a .cube file, which is read now. `lut(film.cube)` in pipeline text.
PIXFUSE_API Pipeline lut_file(const std::filesystem::path& path,
                              LutInterpolation interpolation = LutInterpolation::tetrahedral);
/// Spreads each colour channel's values evenly.
PIXFUSE_API Pipeline equalize();
/// Equalises each colour channel within tiles, with a limit on contrast.
PIXFUSE_API Pipeline clahe(const Number& clip = 2, const Number& tiles = 8);
/// Stretches each colour channel from its darkest value to its brightest.
PIXFUSE_API Pipeline auto_contrast(const Number& cutoff = 0);
/// Thresholds each colour channel at the level that best splits it in two.
PIXFUSE_API Pipeline otsu(ThresholdMode mode = ThresholdMode::binary);

// Colour.

/// Turns colour to gray, and keeps alpha.
PIXFUSE_API Pipeline gray(GrayFormula formula = GrayFormula::bt601);
/// Makes colours stronger or weaker.
PIXFUSE_API Pipeline saturation(const Number& factor);
/// Turns colours around the colour wheel.
PIXFUSE_API Pipeline hue(const Number& degrees);
/// Tints the picture brown.
PIXFUSE_API Pipeline sepia(const Number& amount = 1);
/// Makes each channel a weighted sum of all.
PIXFUSE_API Pipeline color_matrix(const NumberList& matrix);
/// Shows gray as colours.
PIXFUSE_API Pipeline colormap(Colormap colors = Colormap::viridis);
/// Marks the pixels whose colour lies between two others.
PIXFUSE_API Pipeline in_range(const Color& low, const Color& high);
/// Turns sRGB values to linear light.
PIXFUSE_API Pipeline to_linear();
/// Turns linear light to sRGB values.
PIXFUSE_API Pipeline from_linear();
/// Turns colour to hue, saturation and value.
PIXFUSE_API Pipeline to_hsv();
/// Turns hue, saturation and value to colour.
PIXFUSE_API Pipeline from_hsv();
/// Turns sRGB colour to CIE L*a*b*, under D65.
PIXFUSE_API Pipeline to_lab();
/// Turns CIE L*a*b* to sRGB colour.
PIXFUSE_API Pipeline from_lab();
/// Turns colour to Y, Cb and Cr.
PIXFUSE_API Pipeline to_ycbcr(YcbcrStandard standard = YcbcrStandard::bt601,
                              YcbcrRange range = YcbcrRange::full);
/// Turns Y, Cb and Cr to colour.
PIXFUSE_API Pipeline from_ycbcr(YcbcrStandard standard = YcbcrStandard::bt601,
                                YcbcrRange range = YcbcrRange::full);

// Channels, alpha and sample types.

/// Changes the sample type, scaling full scale to full scale.
PIXFUSE_API Pipeline convert(Sample sample);
/// Changes nothing; storing the result changes layout, channel order or device.
PIXFUSE_API Pipeline copy();
/// Takes one channel, as gray.
PIXFUSE_API Pipeline channel(Channel which);
/// Picks the channels of the result, in order.
PIXFUSE_API Pipeline swizzle(std::string_view pattern);
/// Makes a tensor for a neural network.
PIXFUSE_API Pipeline normalize(const NumberList& mean = 0.0, const NumberList& deviation = 1.0,
                               Sample sample = Sample::f32);
/// Removes the alpha channel.
PIXFUSE_API Pipeline drop_alpha();
/// Sets alpha to full scale.
PIXFUSE_API Pipeline opaque();
/// Multiplies colour by alpha.
PIXFUSE_API Pipeline premultiply();
/// Divides colour by alpha.
PIXFUSE_API Pipeline unpremultiply();
/// Lays the picture over a plain colour.
PIXFUSE_API Pipeline flatten(const Color& background = "white");

// Two pictures.

/// Adds another picture's colour.
PIXFUSE_API Pipeline add(const ImageArgument& other);
/// Takes away another picture's colour.
PIXFUSE_API Pipeline subtract(const ImageArgument& other);
/// Multiplies by another picture's colour.
PIXFUSE_API Pipeline multiply(const ImageArgument& other);
/// Gives how far each colour channel is from another picture's.
PIXFUSE_API Pipeline difference(const ImageArgument& other);
/// Mixes in another picture.
PIXFUSE_API Pipeline blend(const ImageArgument& other, const Number& amount = 0.5);
/// Hides the picture where another is dark.
PIXFUSE_API Pipeline mask(const ImageArgument& other);
/// Takes channels from other pictures.
PIXFUSE_API Pipeline merge(const MergeChannels& channels);
/// Lays another picture over this one.
PIXFUSE_API Pipeline composite(const ImageArgument& other, const Number& x = 0, const Number& y = 0,
                               const Number& opacity = 1);

// Filters.

/// The mean of the square of (2 radius + 1)² pixels around each pixel.
PIXFUSE_API Pipeline box_blur(const Number& radius, const BlurOptions& options = {});

// The measuring steps, which end a pipeline and yield numbers for each channel.

/// How many samples aren't zero.
PIXFUSE_API Pipeline count_nonzero();
/// How many samples lie in each of `bins` equal parts of the sample type's range.
PIXFUSE_API Pipeline histogram(const Number& bins = 256);
// The parentheses keep the macros of <windows.h> away.
PIXFUSE_API Pipeline(max)();
PIXFUSE_API Pipeline mean();
PIXFUSE_API Pipeline(min)();
/// Measures how close the picture is to another, in decibels.
PIXFUSE_API Pipeline psnr(const ImageArgument& other);
/// The standard deviation of the whole population.
PIXFUSE_API Pipeline stddev();
PIXFUSE_API Pipeline sum();

}  // namespace pixfuse
