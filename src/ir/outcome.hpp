#pragma once

// What a pipeline does to a picture besides changing its samples. Metadata is brought up to date
// from this.

#include <array>

namespace pixfuse::detail {

/// How a result lies on the input.
struct Placement {
  /// How many columns and rows of the input one step to the right in the result passes.
  std::array<double, 2> across{1, 0};
  /// The same for one step down.
  std::array<double, 2> down{0, 1};
  /// False after a warp that stretches some parts more than others. The steps then mean nothing.
  bool is_uniform = true;
  /// Whether the result shows all of the input the same way up, though perhaps at another size.
  bool shows_whole_input = true;

  /// Whether each pixel of the result lies where the input's does.
  [[nodiscard]] bool is_unchanged() const { return *this == Placement(); }

  /// Follows a change whose own steps, in pixels of the present picture, are these.
  void then(std::array<double, 2> step_across, std::array<double, 2> step_down) {
    const auto in_input = [*this](std::array<double, 2> step) {
      return std::array{across[0] * step[0] + down[0] * step[1],
                        across[1] * step[0] + down[1] * step[1]};
    };
    across = in_input(step_across);
    down = in_input(step_down);
  }

  bool operator==(const Placement&) const = default;
};

/// What the colour channels hold.
enum class ColorSpace {
  as_given,  ///< Colours as the input codes them, so that its profile describes them.
  // These are worked out from colours that are taken to be sRGB.
  linear,
  hsv,
  lab,
  ycbcr,
  other,  ///< Numbers, such as a mask, a tensor or false colours, that no profile describes.
};

struct Outcome {
  Placement placement;
  ColorSpace space = ColorSpace::as_given;
  /// Whether the samples are s16 with the levels of 8 bits, so that white is 255, as after `sobel`.
  bool has_8_bit_levels = false;
};

}  // namespace pixfuse::detail
