#pragma once

// What the steps that first count a picture's values share.

#include "ops/define.hpp"

namespace pixfuse::detail {

/// The picture's colour as it is counted: 8 bits as they are, and any other type as 16.
struct Counted {
  explicit Counted(Planner& planner) {
    planner.pixel().unpremultiply();
    planner.hold(planner.pixel());
    pixel = planner.pixel();
    pixel.outcome.has_8_bit_levels = false;  // Levels past white are counted too.
    pixel.convert(pixel.sample() == Sample::u8 ? Sample::u8 : Sample::u16);
    bins = static_cast<int>(full_scale(pixel.sample())) + 1;
  }

  [[nodiscard]] Real bin(std::size_t channel) const { return pixel.level(pixel.color[channel]); }

  /// Sets a channel of the planner's picture to a level of this one's type.
  void store(std::size_t channel, Real level, Planner& planner) const {
    planner.pixel().color[channel] =
        planner.program().convert(pixel.from_level(level), planner.sample());
    planner.pixel().outcome.has_8_bit_levels = false;
  }

  Pixel pixel;
  int bins;
};

inline constexpr std::string_view alpha_is_not_counted =
    "Kept; hidden colour is counted too. Premultiplied colour is made straight first.";

/// Makes each colour channel full, zero, itself or its level. Without a level, Otsu's is found.
void lower_threshold(const Planner::OfItem<double>& level, ThresholdMode mode, Planner& planner);

inline Parameter threshold_mode_parameter() {
  return {.name = "mode",
          .kind = Parameter::Kind::choice,
          .help = "What a value above the level, and any other, becomes.",
          .positional = true,
          .choices = {"binary", "binary_inv", "trunc", "tozero", "tozero_inv"}};
}

}  // namespace pixfuse::detail
