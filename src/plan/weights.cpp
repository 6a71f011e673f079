#include "plan/weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ir/constant_table.hpp"
#include "ir/program.hpp"

namespace pixfuse::detail {
namespace {

// The most error, in levels, that narrow arithmetic may add. With the half level of the last
// rounding, a result stays within one level.
constexpr double most_narrow_error = 0.45;
constexpr int largest_narrow_weight = 32767;
constexpr int usual_bits = 14;
constexpr int usual_fraction_bits = 6;
constexpr int pillow_bits = Resampling::pillow_bits;

struct Rounded {
  std::vector<std::int32_t> weights;
  // Each of these is the greatest over all lines, in units of the weights' last bit.
  double error = 0;
  double gain = 0;
  double largest = 0;
};

// Rounds each line of weights to `bits` fraction bits. It rounds the running sum rather than each
// weight, so that a line keeps its total, and errors don't build up where the picture has an edge.
Rounded round_lines(std::span<const double> weights, std::size_t taps, int bits) {
  Rounded result;
  result.weights.reserve(weights.size());
  const double one = std::ldexp(1, bits);
  for (std::size_t first = 0; first < weights.size(); first += taps) {
    double sum = 0;
    double rounded_sum = 0;
    double error = 0;
    double gain = 0;
    for (const double weight : weights.subspan(first, taps)) {
      sum += weight * one;
      const double rounded = std::floor(sum + 0.5) - rounded_sum;
      rounded_sum += rounded;
      error += std::abs(rounded - weight * one);
      gain += std::abs(rounded);
      result.largest = std::max(result.largest, std::abs(rounded));
      result.weights.push_back(static_cast<std::int32_t>(rounded));
    }
    // Samples that all have one sign can gather only the errors of one sign, so the bound is the
    // larger of the positive errors' sum and the negative errors' sum.
    result.error = std::max(result.error, (error + std::abs(rounded_sum - sum)) / 2);
    result.gain = std::max(result.gain, gain);
  }
  return result;
}

std::vector<std::int32_t> float_words(std::span<const double> weights) {
  std::vector<std::int32_t> words;
  for (const double weight : weights) words.push_back(encode_immediate(weight, Sample::f32));
  return words;
}

Axis make_axis(const RealAxis& real, const std::vector<std::int32_t>& weights) {
  std::vector<std::int32_t> words;
  words.reserve(weights.size() + Axis::header_words * real.firsts.size());
  for (std::size_t i = 0; i < real.firsts.size(); ++i) {
    const std::span<const double> line = real.line(i);
    words.push_back(real.firsts[i]);
    words.push_back(static_cast<std::int32_t>(std::ranges::max_element(line) - line.begin()));
    const auto own = std::span(weights).subspan(i * line.size(), line.size());
    words.insert(words.end(), own.begin(), own.end());
  }
  // Back ends keep what they derive from an axis with its table, and that also depends on whether
  // the axis is uniform. So only uniform axes share tables.
  const Coefficients lines = real.is_uniform
                                 ? shared_words(std::move(words))
                                 : std::make_shared<const ConstantTable>(std::move(words));
  return {lines, static_cast<int>(real.taps()), real.is_uniform, real.step};
}

// How many times a gain must be halved to bring it down to 2 at most.
int excess_bits(double gain) {
  int bits = 0;
  while (gain > std::ldexp(2, bits)) ++bits;
  return bits;
}

// The most fraction bits, up to `most`, with which the weights fit 16 bits.
int narrow_bits(std::span<const double> weights, int most) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, std::abs(weight));
  while (std::ldexp(largest, most) > largest_narrow_weight - 1) --most;
  return most;
}

int wide_bits(Sample sample) {
  return sample == Sample::u8 ? 24 : 28;
}

int term_bits(Sample sample) {
  return sample == Sample::u8 ? math::term_bits<math::u8> : math::term_bits<math::u16>;
}

// The fraction bits that a wide average keeps of an opaque column's sum. With so few, a double
// holds the sum across exactly.
int average_fraction_bits(Sample sample) {
  return sample == Sample::u8 ? 14 : 6;
}

math::Scaling scaling_of(int down_bits, int fraction_bits, int last_bits, double offset) {
  return {down_bits, fraction_bits, last_bits, 0,
          std::llround(std::ldexp(offset, fraction_bits + last_bits))};
}

bool fits_31_bits(double most_sum, const math::Scaling& scaling) {
  const int bits = scaling.fraction_bits + scaling.last_bits;
  return bits >= 0 &&
         most_sum + std::abs(static_cast<double>(scaling.offset)) + std::ldexp(1, bits) < 0x1p31;
}

RoundedAxis narrow_axis(const RealAxis& real, int most_bits) {
  const int bits = narrow_bits(real.weights, most_bits);
  const Rounded rounded = round_lines(real.weights, real.taps(), bits);
  return {make_axis(real, rounded.weights), bits, rounded.error, rounded.gain};
}

// The filter with narrow sums, unless their worst case would overflow or err by too much.
std::optional<Resampling> narrow_sums(const RoundedAxis& down, const RoundedAxis& across,
                                      int fraction_bits, double offset) {
  const double column = 255 * std::ldexp(down.gain, -down.bits);
  const double column_error =
      255 * std::ldexp(down.error, -down.bits) + std::ldexp(0.5, -fraction_bits);
  const double error = std::ldexp(column_error * across.gain + column * across.error, -across.bits);
  const double column_term = std::ldexp(column, fraction_bits) + 1;
  const math::Scaling scaling = scaling_of(down.bits, fraction_bits, across.bits, offset);
  if (error <= most_narrow_error && column_term <= largest_narrow_weight &&
      fits_31_bits(column_term * across.gain, scaling))
    return Resampling{{}, down.axis, across.axis, scaling, true};
  return std::nullopt;
}

// Rounds both axes for the narrowest arithmetic that serves. The gain of `down` must be at most 2,
// and that of `across` at most 2 × 2^excess.
Resampling weigh(const RealAxis& down, const RealAxis& across, int excess, double offset,
                 Sample sample, int wide_fraction_bits) {
  Resampling result;
  const auto with = [&](const std::vector<std::int32_t>& down_weights,
                        const std::vector<std::int32_t>& across_weights) {
    result.down = make_axis(down, down_weights);
    result.across = make_axis(across, across_weights);
    return result;
  };
  if (sample == Sample::f32) {
    result.scaling.real_offset = static_cast<float>(offset);
    return with(float_words(down.weights), float_words(across.weights));
  }

  // The rounding errors of a very long line would add up to too much.
  constexpr std::size_t most_narrow_taps = 1 << 15;
  if (sample == Sample::u8 && std::max(down.taps(), across.taps()) <= most_narrow_taps) {
    const auto narrow = [&](int down_bits, int last_bits, int fraction_bits) {
      return narrow_sums(narrow_axis(down, down_bits), narrow_axis(across, last_bits - excess),
                         fraction_bits, offset);
    };
    if (const auto usual = narrow(usual_bits, usual_bits, usual_fraction_bits)) return *usual;
    // Long lines have small weights, which need more fraction bits and also leave room for them.
    if (const auto finer = narrow(21, 18, 4)) return *finer;
  }
  const int bits = wide_bits(sample);
  result.scaling = scaling_of(bits, wide_fraction_bits, bits - excess, offset);
  return with(round_lines(down.weights, down.taps(), bits).weights,
              round_lines(across.weights, across.taps(), bits - excess).weights);
}

}  // namespace

RealAxis RealAxis::centred(std::vector<double> weights) {
  return {{-static_cast<std::int32_t>(weights.size() / 2)}, std::move(weights)};
}

double gain_of(std::span<const double> weights) {
  double gain = 0;
  for (const double weight : weights) gain += std::abs(weight);
  return gain;
}

Resampling average_with(const RealAxis& down, const RealAxis& across, Sample sample) {
  return weigh(down, across, 0, 0, sample, average_fraction_bits(sample));
}

RoundedAxis usual_axis(const RealAxis& real, Sample sample) {
  if (sample == Sample::u8) return narrow_axis(real, usual_bits);
  return {make_axis(real, sample == Sample::f32
                              ? float_words(real.weights)
                              : round_lines(real.weights, real.taps(), wide_bits(sample)).weights)};
}

std::optional<Resampling> usual_average_with(const RoundedAxis& down, const RoundedAxis& across,
                                             Sample sample) {
  if (sample == Sample::u8) return narrow_sums(down, across, usual_fraction_bits, 0);
  if (sample == Sample::f32) return Resampling{{}, down.axis, across.axis};
  const int bits = wide_bits(sample);
  return Resampling{
      {}, down.axis, across.axis, scaling_of(bits, average_fraction_bits(sample), bits, 0)};
}

Resampling separable_convolution(const std::vector<double>& down, std::vector<double> across,
                                 double offset, Sample sample) {
  const int moved = excess_bits(gain_of(down));
  RealAxis first = RealAxis::centred(down);
  for (double& weight : first.weights) weight = std::ldexp(weight, -moved);
  for (double& weight : across) weight = std::ldexp(weight, moved);
  const int excess = excess_bits(gain_of(across));
  Resampling result =
      weigh(first, RealAxis::centred(std::move(across)), excess, offset, sample, term_bits(sample));
  result.averages = false;
  return result;
}

Convolution convolution_with(std::span<const double> weights, double offset, Sample sample) {
  Convolution result;
  if (sample == Sample::f32) {
    result.scaling.real_offset = static_cast<float>(offset);
    result.weights = shared_words(float_words(weights));
    return result;
  }
  const int excess = excess_bits(gain_of(weights));
  const int bits = narrow_bits(weights, 20 - excess);
  Rounded rounded = round_lines(weights, weights.size(), bits);
  result.scaling = scaling_of(0, 0, bits, offset);
  result.is_narrow =
      sample == Sample::u8 &&
      255 * std::ldexp(rounded.error, -bits) + std::ldexp(0.5, -bits) <= most_narrow_error &&
      fits_31_bits(255 * rounded.gain, result.scaling);
  // Drops fraction bits that are all zero. Whole weights need none, and may then fit a byte.
  const auto is_even = [](std::int64_t value) { return value % 2 == 0; };
  while (result.is_narrow && result.scaling.last_bits > 0 && is_even(result.scaling.offset) &&
         std::ranges::all_of(rounded.weights, is_even)) {
    for (std::int32_t& weight : rounded.weights) weight /= 2;
    result.scaling.offset /= 2;
    --result.scaling.last_bits;
  }
  if (!result.is_narrow) {
    const int wide = std::min(wide_bits(sample), 29 - excess);
    result.scaling = scaling_of(0, term_bits(sample), wide, offset);
    rounded = round_lines(weights, weights.size(), wide);
  }
  result.weights = shared_words(std::move(rounded.weights));
  return result;
}

Axis pillow_axis_of(const RealAxis& real) {
  std::vector<std::int32_t> weights;
  for (const double weight : real.weights) {
    weights.push_back(
        static_cast<std::int32_t>(weight * (1 << pillow_bits) + (weight < 0 ? -0.5 : 0.5)));
  }
  return make_axis(real, weights);
}

Resampling pillow_average_with(Axis down, Axis across) {
  return {{},
          std::move(down),
          std::move(across),
          scaling_of(pillow_bits, term_bits(Sample::u8), pillow_bits, 0)};
}

std::vector<double> gaussian_weights(double sigma, int radius) {
  std::vector<double> weights;
  for (int x = -radius; x <= radius; ++x)
    weights.push_back(x == 0 ? 1 : portable_exp(-(x / sigma) * (x / sigma) / 2));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

double portable_exp(double exponent) {
  if (exponent < -700) return 0;
  const double twos = std::floor(exponent / std::numbers::ln2 + 0.5);
  const double rest = exponent - twos * std::numbers::ln2;
  double series = 1;
  for (int n = 14; n > 0; --n) series = 1 + series * rest / n;
  return std::ldexp(series, static_cast<int>(twos));
}

double portable_log(double value) {
  int twos = 0;
  const double near_one = 2 * std::frexp(value, &twos);
  const double s = (near_one - 1) / (near_one + 1);
  double series = 0;
  for (int k = 33; k > 0; k -= 2) series = series * s * s + 1.0 / k;
  return (twos - 1) * std::numbers::ln2 + 2 * s * series;
}

double portable_sine(double half_turns) {
  const double whole = std::floor(half_turns + 0.5);
  const double rest = half_turns - whole;
  const double angle = rest * std::numbers::pi;
  double series = 1;
  for (int n = 22; n > 0; n -= 2) series = 1 - series * (angle * angle * (1.0 / (n * (n + 1))));
  const double sine = rest == -0.5 ? -1 : angle * series;
  return std::floor(whole / 2) * 2 == whole ? sine : -sine;
}

}  // namespace pixfuse::detail
