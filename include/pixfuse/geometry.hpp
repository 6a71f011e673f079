#pragma once

// The steps that move pixels, or change a picture's size. docs/operators.md gives their arithmetic.
// Each `value` is for `Border::constant`.

#include <optional>

#include <pixfuse/ops.hpp>

namespace pixfuse {

enum class ResizeFilter { linear, nearest, area, cubic, lanczos };
enum class Fit { stretch, contain, cover, letterbox };
enum class ResizeMatch { none, pillow, pillow13 };
enum class FlipDirection { horizontal, vertical, both };
enum class Interpolation { linear, nearest, cubic };

/// It takes a width, a height or both; or else a scale.
struct ResizeOptions {
  std::optional<Number> width = {};
  std::optional<Number> height = {};
  std::optional<Number> scale = {};
  ResizeFilter filter = ResizeFilter::linear;
  bool antialias = true;
  Fit fit = Fit::stretch;
  std::optional<Color> color = {};  ///< Of a letterbox's bars.
  ResizeMatch match = ResizeMatch::none;
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
};

/// A side without a number takes `all`.
struct PadOptions {
  std::optional<Number> all = {};
  std::optional<Number> left = {};
  std::optional<Number> top = {};
  std::optional<Number> right = {};
  std::optional<Number> bottom = {};
  std::optional<Color> color = {};  ///< Instead of a border.
  Border border = Border::replicate;
  std::optional<Number> value = {};
};

struct RotateOptions {
  bool expand = true;  ///< Whether the picture grows to hold its corners.
  Interpolation filter = Interpolation::linear;
  Border border = Border::constant;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
  std::optional<Color> color = {};  ///< What lies past the edge, instead of a border.
};

struct WarpOptions {
  std::optional<Number> width = {};  ///< By default the picture's own.
  std::optional<Number> height = {};
  bool inverse = false;  ///< Whether the matrix leads from the result to the picture.
  Interpolation filter = Interpolation::linear;
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
  std::optional<Color> color = {};  ///< What lies past the edge, instead of a border.
};

struct RemapOptions {
  std::optional<ImageArgument> y = {};  ///< The rows, if the map has only the columns.
  Interpolation filter = Interpolation::linear;
  Border border = Border::replicate;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
  std::optional<Color> color = {};  ///< What lies past the edge, instead of a border.
};

/// Changes the size: `resize({.width = 512, .filter = ResizeFilter::lanczos})`.
PIXFUSE_API Pipeline resize(const ResizeOptions& options);
/// Shrinks the picture until its longer side is at most `size`.
PIXFUSE_API Pipeline thumbnail(const Number& size);
/// Keeps a rectangle.
PIXFUSE_API Pipeline crop(const Number& x, const Number& y, const Number& width,
                          const Number& height);
/// Adds a border.
PIXFUSE_API Pipeline pad(const PadOptions& options);
/// Mirrors the picture.
PIXFUSE_API Pipeline flip(FlipDirection direction = FlipDirection::horizontal);
/// Makes rows into columns.
PIXFUSE_API Pipeline transpose();
/// Turns the picture anticlockwise.
PIXFUSE_API Pipeline rotate(const Number& degrees, const RotateOptions& options = {});
/// Moves pixels by a 2×3 matrix, given row by row.
PIXFUSE_API Pipeline warp_affine(const NumberList& matrix, const WarpOptions& options = {});
/// Moves pixels by a 3×3 matrix, given row by row.
PIXFUSE_API Pipeline warp_perspective(const NumberList& matrix, const WarpOptions& options = {});
/// Takes each pixel from the place that another picture gives.
PIXFUSE_API Pipeline remap(const ImageArgument& map, const RemapOptions& options = {});

}  // namespace pixfuse
