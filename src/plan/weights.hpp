#pragma once

// From real weights to a filter's, in the narrowest arithmetic that keeps its stated bound.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/filters.hpp"

namespace pixfuse::detail {

/// An `Axis` before it is rounded.
struct RealAxis {
  std::vector<std::int32_t> firsts;
  std::vector<double> weights;  ///< As many for each of `firsts`.
  bool is_uniform = true;
  double step = 1;

  /// Around each pixel, with an odd number of weights.
  static RealAxis centred(std::vector<double> weights);

  [[nodiscard]] std::size_t taps() const { return weights.size() / firsts.size(); }
  [[nodiscard]] std::span<const double> line(std::size_t i) const {
    return std::span(weights).subspan(i * taps(), taps());
  }
};

/// The sum of their sizes.
double gain_of(std::span<const double> weights);

/// Past this gain, integers are filtered as floats.
inline constexpr double most_integer_gain = 4096;
/// The same for whole weights, which integers sum exactly.
inline constexpr double most_whole_gain = 1 << 30;
/// In the sample's units.
inline constexpr double largest_offset = 65535;

/// Each line's weights sum to 1. The caller sets the neighbourhood.
Resampling average_with(const RealAxis& down, const RealAxis& across, Sample sample);

/// An axis with its weights rounded, apart from the axis that it will be paired with.
struct RoundedAxis {
  Axis axis;
  int bits = 0;  ///< The bits of fraction in its weights, if they are narrow.
  /// The greatest rounding error of any line, and the greatest sum of a line's weights' sizes, in
  /// units of the last bit.
  double error = 0;
  double gain = 0;
};

/// The rounding that `average_with` tries first, along either axis.
RoundedAxis usual_axis(const RealAxis& real, Sample sample);
/// What `average_with` gives for two such axes. Empty if they are 8-bit ones that would pass the
/// stated bound together, so that it would round them in another way.
std::optional<Resampling> usual_average_with(const RoundedAxis& down, const RoundedAxis& across,
                                             Sample sample);

/// For any weights. The offset is in the sample's units.
Resampling separable_convolution(const std::vector<double>& down, std::vector<double> across,
                                 double offset, Sample sample);
Convolution convolution_with(std::span<const double> weights, double offset, Sample sample);

/// An axis for 8-bit samples, with each weight rounded alone to 22 bits, as Pillow rounds them.
Axis pillow_axis_of(const RealAxis& real);
Resampling pillow_average_with(Axis down, Axis across);

/// exp(-(x / sigma)² / 2) at each whole x within the radius, normalised.
std::vector<double> gaussian_weights(double sigma, int radius);

// These give the same bits everywhere, which the C library's don't.
double portable_exp(double exponent);
/// sin(π × half_turns), exact at multiples of a half.
double portable_sine(double half_turns);

}  // namespace pixfuse::detail
