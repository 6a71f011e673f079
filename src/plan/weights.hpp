#pragma once

// Turns real weights into a filter's, in the narrowest arithmetic that keeps the filter within its
// stated error bound. A line is the weights of one result along one axis.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/filters.hpp"

namespace pixfuse::detail {

/// An `Axis` before its weights are rounded.
struct RealAxis {
  std::vector<std::int32_t> firsts;
  std::vector<double> weights;  ///< A line of `taps()` weights for each entry of `firsts`.
  bool is_uniform = true;
  double step = 1;

  /// A uniform axis whose weights, an odd number of them, are centred on each pixel.
  static RealAxis centred(std::vector<double> weights);

  [[nodiscard]] std::size_t taps() const { return weights.size() / firsts.size(); }
  [[nodiscard]] std::span<const double> line(std::size_t i) const {
    return std::span(weights).subspan(i * taps(), taps());
  }
};

/// The gain of some weights: the sum of their magnitudes.
double gain_of(std::span<const double> weights);

/// If the weights' gain is above this, integer samples are filtered as floats.
inline constexpr double most_integer_gain = 4096;
/// Takes the place of `most_integer_gain` for whole weights, whose integer sums are exact.
inline constexpr double most_whole_gain = 1 << 30;
/// The largest offset, in the sample's units, that a convolution may add to integer sums.
inline constexpr double largest_offset = 65535;

/// A filter that takes weighted averages. Each line's weights must sum to 1. The caller sets the
/// filter's `Neighbourhood`.
Resampling average_with(const RealAxis& down, const RealAxis& across, Sample sample);

/// An axis whose weights were rounded without regard to the axis that it will be paired with.
struct RoundedAxis {
  Axis axis;
  int bits = 0;  ///< The bits of fraction in its weights, if they are narrow.
  /// The greatest rounding error and the greatest gain of any line, in units of the weights' last
  /// bit.
  double error = 0;
  double gain = 0;
};

/// Rounds an axis in the way that `average_with` tries first. It serves for either direction.
RoundedAxis usual_axis(const RealAxis& real, Sample sample);
/// What `average_with` would give for two axes from `usual_axis`. Empty if the samples are 8-bit
/// and the two together would pass the error bound, so that `average_with` would round them in
/// another way.
std::optional<Resampling> usual_average_with(const RoundedAxis& down, const RoundedAxis& across,
                                             Sample sample);

/// These two take weights with any sum. The offset is added to each result, in the sample's units.
Resampling separable_convolution(const std::vector<double>& down, std::vector<double> across,
                                 double offset, Sample sample);
Convolution convolution_with(std::span<const double> weights, double offset, Sample sample);

/// An axis for 8-bit samples, with each weight rounded alone to 22 bits, as Pillow rounds them.
Axis pillow_axis_of(const RealAxis& real);
Resampling pillow_average_with(Axis down, Axis across);

/// The weights exp(-(x / sigma)² / 2) at each whole x within the radius, scaled to sum to 1.
std::vector<double> gaussian_weights(double sigma, int radius);

// These three functions give the same bits on every platform, which the C library's don't.
double portable_exp(double exponent);
/// The natural logarithm of a finite number above 0.
double portable_log(double value);
/// sin(π × half_turns), exact at multiples of a half.
double portable_sine(double half_turns);

}  // namespace pixfuse::detail
