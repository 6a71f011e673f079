#pragma once

// The steps that read the pixels around each pixel. docs/operators.md gives their arithmetic.
// `box_blur` itself is in ops.hpp. Each `value` is for `Border::constant`.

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
  std::optional<Number> sigma_y = {};  ///< Where it differs from sigma.
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
};

struct MorphologyOptions {
  std::optional<Number> radius_y = {};  ///< Where it differs from the radius.
  MorphologyShape shape = MorphologyShape::square;
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct ConvolveOptions {
  /// The kernel's. Without it the kernel is a square if it can be, and otherwise one row.
  std::optional<Number> width = {};
  bool normalize = false;  ///< Whether the weights are divided by their sum.
  std::optional<Number> scale = {};
  std::optional<Number> offset = {};
  std::optional<Sample> output = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct EdgeOptions {
  std::optional<Number> scale = {};
  std::optional<Number> offset = {};
  std::optional<Sample> output = {};  ///< By default s16 from 8 bits, and otherwise f32.
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct UnsharpOptions {
  std::optional<Number> threshold = {};
  std::optional<Number> sigma_y = {};
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct BilateralOptions {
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

/// The mean of a rectangle around each pixel. `box_blur(5, 2)` in pipeline text.
PIXFUSE_API Pipeline box_blur_xy(const Number& radius_x, const Number& radius_y,
                                 const BlurOptions& options = {});
/// Blurs with a bell curve.
PIXFUSE_API Pipeline gaussian_blur(const Number& sigma, const GaussianOptions& options = {});
/// Blurs, but not across edges.
PIXFUSE_API Pipeline bilateral(const Number& sigma_space, const Number& sigma_color,
                               const BilateralOptions& options = {});
/// The middle value of the square around each pixel.
PIXFUSE_API Pipeline median(const Number& radius, const BorderOptions& options = {});

/// The least value around each pixel.
PIXFUSE_API Pipeline erode(const Number& radius, const MorphologyOptions& options = {});
/// The greatest value around each pixel.
PIXFUSE_API Pipeline dilate(const Number& radius, const MorphologyOptions& options = {});
/// Erodes, then dilates, which removes bright specks. `open` in pipeline text.
PIXFUSE_API Pipeline morph_open(const Number& radius, const MorphologyOptions& options = {});
/// Dilates, then erodes, which fills dark holes. `close` in pipeline text.
PIXFUSE_API Pipeline morph_close(const Number& radius, const MorphologyOptions& options = {});
/// The greatest value around each pixel less the least.
PIXFUSE_API Pipeline morph_gradient(const Number& radius, const MorphologyOptions& options = {});

/// A weighted sum around each pixel. The kernel is given row by row.
PIXFUSE_API Pipeline convolve(const NumberList& kernel, const ConvolveOptions& options = {});
/// The slope, by Sobel's 3×3 kernels.
PIXFUSE_API Pipeline sobel(EdgeDirection direction = EdgeDirection::magnitude,
                           const EdgeOptions& options = {});
/// The slope, by Scharr's 3×3 kernels.
PIXFUSE_API Pipeline scharr(EdgeDirection direction = EdgeDirection::magnitude,
                            const EdgeOptions& options = {});
/// The sum of the second derivatives.
PIXFUSE_API Pipeline laplacian(const EdgeOptions& options = {});
/// Pushes each pixel away from its four neighbours.
PIXFUSE_API Pipeline sharpen(const Number& amount = 1, const BorderOptions& options = {});
/// Pushes each pixel away from a Gaussian blur.
PIXFUSE_API Pipeline unsharp(const Number& sigma, const Number& amount = 1,
                             const UnsharpOptions& options = {});
/// Thresholds each pixel at the mean around it, less an offset.
PIXFUSE_API Pipeline adaptive_threshold(const Number& radius, const Number& offset = 0,
                                        const AdaptiveOptions& options = {});
/// Marks thin edges.
PIXFUSE_API Pipeline canny(const Number& low, const Number& high, EdgeNorm norm = EdgeNorm::l1,
                           const BorderOptions& options = {});

}  // namespace pixfuse
