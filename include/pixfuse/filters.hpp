#pragma once

// Filters: the steps that read the pixels around each pixel. docs/operators.md gives their
// arithmetic. The square `box_blur` is in ops.hpp.
//
// In each struct of options, `border` says what lies past the picture's edge, and `value` is the
// value of every channel there if the border is `Border::constant`.

#include <optional>

#include <pixfuse/ops.hpp>

namespace pixfuse {

enum class MorphologyShape { square, disk, cross };
enum class EdgeDirection { magnitude, x, y };
enum class AdaptiveMethod { mean, gaussian };
enum class AdaptiveMode { binary, binary_inv };
enum class EdgeNorm { l1, l2 };

struct BorderOptions {
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct GaussianOptions {
  std::optional<Number> sigma_y = {};  ///< The vertical sigma; by default `sigma`.
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
};

struct MorphologyOptions {
  std::optional<Number> radius_y = {};  ///< The vertical radius; by default `radius`.
  MorphologyShape shape = MorphologyShape::square;
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct ConvolveOptions {
  /// The length of the kernel's rows. By default the kernel is square if the number of weights
  /// allows that, and is otherwise one row.
  std::optional<Number> width = {};
  bool normalize = false;  ///< Whether the weights are divided by their sum.
  /// The factor that the weights are multiplied by.
  std::optional<Number> scale = {};
  /// The number that is added to the result.
  std::optional<Number> offset = {};
  /// The result's sample type; by default the input's.
  std::optional<Sample> output = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

/// For `sobel`, `scharr` and `laplacian`. `scale` multiplies the weights, and `offset` is added to
/// the result.
struct EdgeOptions {
  std::optional<Number> scale = {};
  std::optional<Number> offset = {};
  /// The result's sample type. By default it is s16 for an 8-bit input, and otherwise f32.
  std::optional<Sample> output = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct UnsharpOptions {
  /// A sample that differs from the blurred one by less than this is left unchanged.
  std::optional<Number> threshold = {};
  std::optional<Number> sigma_y = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct BilateralOptions {
  /// The radius of the disk that is averaged; by default 1.5 × `sigma_space`, and at least 1.
  std::optional<Number> radius = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
};

struct AdaptiveOptions {
  AdaptiveMethod method = AdaptiveMethod::mean;
  AdaptiveMode mode = AdaptiveMode::binary;
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

/// Takes the mean of a rectangle around each pixel. In pipeline text: `box_blur(5, 2)`.
PIXFUSE_API Pipeline box_blur_xy(const Number& radius_x, const Number& radius_y,
                                 const BlurOptions& options = {});
/// Blurs with a Gaussian whose standard deviation is `sigma` pixels.
PIXFUSE_API Pipeline gaussian_blur(const Number& sigma, const GaussianOptions& options = {});
/// Blurs, but not across edges. `sigma_space` is in pixels, and `sigma_color` is a difference
/// between pixel values.
PIXFUSE_API Pipeline bilateral(const Number& sigma_space, const Number& sigma_color,
                               const BilateralOptions& options = {});
/// Takes the median of the square around each pixel.
PIXFUSE_API Pipeline median(const Number& radius, const BorderOptions& options = {});

/// Takes the minimum around each pixel, which shrinks bright areas.
PIXFUSE_API Pipeline erode(const Number& radius, const MorphologyOptions& options = {});
/// Takes the maximum around each pixel, which grows bright areas.
PIXFUSE_API Pipeline dilate(const Number& radius, const MorphologyOptions& options = {});
/// Erodes, then dilates, which removes bright specks. `open` in pipeline text.
PIXFUSE_API Pipeline morph_open(const Number& radius, const MorphologyOptions& options = {});
/// Dilates, then erodes, which fills dark holes. `close` in pipeline text.
PIXFUSE_API Pipeline morph_close(const Number& radius, const MorphologyOptions& options = {});
/// Subtracts the minimum around each pixel from the maximum, which outlines shapes.
PIXFUSE_API Pipeline morph_gradient(const Number& radius, const MorphologyOptions& options = {});
/// Subtracts the opening from the picture, which leaves its small bright details.
PIXFUSE_API Pipeline top_hat(const Number& radius, const MorphologyOptions& options = {});
/// Subtracts the picture from its closing, which leaves its small dark details, as bright ones.
PIXFUSE_API Pipeline black_hat(const Number& radius, const MorphologyOptions& options = {});

/// Takes a weighted sum around each pixel. The kernel is given row by row, and isn't mirrored.
PIXFUSE_API Pipeline convolve(const NumberList& kernel, const ConvolveOptions& options = {});
/// Finds the image gradient with Sobel's 3×3 kernels.
PIXFUSE_API Pipeline sobel(EdgeDirection direction = EdgeDirection::magnitude,
                           const EdgeOptions& options = {});
/// Finds the image gradient with Scharr's 3×3 kernels.
PIXFUSE_API Pipeline scharr(EdgeDirection direction = EdgeDirection::magnitude,
                            const EdgeOptions& options = {});
/// Sums the horizontal and vertical second derivatives.
PIXFUSE_API Pipeline laplacian(const EdgeOptions& options = {});
/// Sharpens by amplifying each pixel's difference from its four neighbours.
PIXFUSE_API Pipeline sharpen(const Number& amount = 1, const BorderOptions& options = {});
/// Sharpens with an unsharp mask: v + amount × (v - Gaussian blur of v).
PIXFUSE_API Pipeline unsharp(const Number& sigma, const Number& amount = 1,
                             const UnsharpOptions& options = {});
/// Thresholds each pixel at the mean of its neighbourhood minus `offset`.
PIXFUSE_API Pipeline adaptive_threshold(const Number& radius, const Number& offset = 0,
                                        const AdaptiveOptions& options = {});
/// Marks thin edges by Canny's method. An edge starts where the gradient is above `high`, and
/// continues while it is above `low`.
PIXFUSE_API Pipeline canny(const Number& low, const Number& high, EdgeNorm norm = EdgeNorm::l1,
                           const BorderOptions& options = {});

}  // namespace pixfuse
