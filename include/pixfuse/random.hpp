#pragma once

// The steps that draw random numbers, with torchvision's distributions and names. What they draw
// depends only on `RunOptions::seed`, `epoch` and `index`. docs/operators.md describes each.
//
// A range is two numbers in braces. Without a height, a size is square.

#include <optional>
#include <vector>

#include <pixfuse/geometry.hpp>

namespace pixfuse {

struct RandomResizedCropOptions {
  std::optional<NumberList> scale = {};  ///< The range of the crop's share of the area.
  std::optional<NumberList> ratio = {};  ///< The range of the crop's width over its height.
  ResizeFilter filter = ResizeFilter::linear;
  ResizeMatch match = ResizeMatch::none;
};

struct RandomCropOptions {
  std::optional<Number> padding = {};  ///< The pixels that are first added on each side.
  bool pad_if_needed = false;          ///< Whether a picture that is too small is padded.
  std::optional<Color> color = {};     ///< Fills the padding, instead of `border`.
  Border border = Border::constant;
  std::optional<Number> value = {};
};

/// How a random step interpolates, and what it reads past the picture's edge.
struct RandomWarpOptions {
  /// By default `random_perspective` is linear, and the other steps take the nearest pixel.
  std::optional<Interpolation> filter = {};
  std::optional<Color> color = {};
  Border border = Border::constant;
  std::optional<Number> value = {};
  AlphaMode alpha = AlphaMode::weighted;
};

struct RandomAffineOptions {
  std::optional<NumberList> translate = {};  ///< The most of the width and of the height.
  std::optional<NumberList> scale = {};
  std::optional<NumberList> shear = {};  ///< In degrees: the most, a range, or ranges for x and y.
  RandomWarpOptions warp = {};
};

/// Each is how far the adjustment may go either way, or the range of its factor.
struct ColorJitterOptions {
  std::optional<NumberList> brightness = {};
  std::optional<NumberList> contrast = {};
  std::optional<NumberList> saturation = {};
  std::optional<NumberList> hue = {};  ///< In turns, up to a half.
};

struct RandomEraseOptions {
  std::optional<NumberList> scale = {};  ///< The range of the rectangle's share of the area.
  std::optional<NumberList> ratio = {};  ///< The range of its height over its width.
  std::optional<Number> value = {};
  bool random_value = false;  ///< Fills the rectangle with normal noise, instead of `value`.
};

struct GaussianNoiseOptions {
  std::optional<Number> mean = {};
  bool clip = true;  ///< Whether floats are clamped to the range from 0 to 1.
};

/// Runs the steps with the probability `p`.
PIXFUSE_API Pipeline maybe(const Number& p, const Pipeline& steps);
/// Runs one of the pipelines, each as likely as the others.
PIXFUSE_API Pipeline one_of(const std::vector<Pipeline>& choices);

/// Crops a random part, and resizes it.
PIXFUSE_API Pipeline random_resized_crop(const Number& width,
                                         const std::optional<Number>& height = {},
                                         const RandomResizedCropOptions& options = {});
/// Crops at a random place.
PIXFUSE_API Pipeline random_crop(const Number& width, const std::optional<Number>& height = {},
                                 const RandomCropOptions& options = {});
/// Mirrors the picture with the probability `p`.
PIXFUSE_API Pipeline random_flip(const Number& p = 0.5,
                                 FlipDirection direction = FlipDirection::horizontal);
/// Rotates, moves, scales and shears at random. `degrees` is the most either way, or a range.
PIXFUSE_API Pipeline random_affine(const NumberList& degrees,
                                   const RandomAffineOptions& options = {});
/// Moves each corner inwards at random, with the probability `p`.
PIXFUSE_API Pipeline random_perspective(const Number& distortion_scale = 0.5, const Number& p = 0.5,
                                        const RandomWarpOptions& options = {});
/// Changes brightness, contrast, saturation and hue at random, in a random order.
PIXFUSE_API Pipeline color_jitter(const ColorJitterOptions& options);
/// Fills a random rectangle, with the probability `p`.
PIXFUSE_API Pipeline random_erase(const Number& p = 0.5, const RandomEraseOptions& options = {});
/// Adds normal noise to each colour sample. `sigma` is a share of full scale.
PIXFUSE_API Pipeline gaussian_noise(const Number& sigma = 0.1,
                                    const GaussianNoiseOptions& options = {});
/// Gives what a JPEG of the picture would decode to. `quality` is one number or a range.
PIXFUSE_API Pipeline jpeg_artifacts(const NumberList& quality);
/// Applies one of fourteen changes, at a random strength.
PIXFUSE_API Pipeline trivial_augment(const Number& num_magnitude_bins = 31,
                                     const RandomWarpOptions& options = {});
/// Applies several of fourteen changes, at one strength.
PIXFUSE_API Pipeline rand_augment(const Number& num_ops = 2, const Number& magnitude = 9,
                                  const Number& num_magnitude_bins = 31,
                                  const RandomWarpOptions& options = {});

}  // namespace pixfuse
