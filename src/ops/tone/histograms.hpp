#pragma once

// Helpers shared by the steps that first make a histogram of the picture.

#include "ops/define.hpp"

namespace pixfuse::detail {

/// The picture's colour as a histogram counts it: u8 unchanged, and any other sample type converted
/// to u16.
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

  /// Sets a channel of the planner's picture to `level`, which is in the units of the counted type.
  void store(std::size_t channel, Real level, Planner& planner) const {
    planner.pixel().color[channel] =
        planner.program().convert(pixel.from_level(level), planner.sample());
    planner.pixel().outcome.has_8_bit_levels = false;
  }

  Pixel pixel;
  int bins;
};

inline constexpr std::string_view alpha_is_not_counted =
    "Kept. The colour of transparent pixels is counted too. Premultiplied colour is made straight "
    "first.";

/// Thresholds each colour channel at `level`, as `mode` says. If `level` is empty, Otsu's method
/// finds one for each channel.
void lower_threshold(const Planner::OfItem<double>& level, ThresholdMode mode, Planner& planner);

inline Parameter threshold_mode_parameter() {
  return {.name = "mode",
          .kind = Parameter::Kind::choice,
          .help =
              "What values above the level, and the rest, become: binary gives full scale and 0, "
              "and binary_inv the reverse. trunc lowers values above the level to it, tozero sets "
              "the rest to 0, and tozero_inv sets those above it to 0.",
          .positional = true,
          .choices = {"binary", "binary_inv", "trunc", "tozero", "tozero_inv"}};
}

}  // namespace pixfuse::detail
