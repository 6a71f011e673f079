#include "plan/resizing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <numbers>
#include <numeric>

#include "base/fail.hpp"
#include "base/integers.hpp"
#include "base/weak_cache.hpp"
#include "ir/constant_table.hpp"
#include "plan/weights.hpp"

namespace pixfuse::detail {
namespace {

using Style = Resizing::Style;

// The limit on an axis's weights, which take a gigabyte while they are doubles.
constexpr std::int64_t most_weights = 1 << 27;

double sinc(double x) {
  return x == 0 ? 1 : portable_sine(x) / (x * std::numbers::pi);
}

// An interpolation kernel, as a function of the distance in pixels.
class Curve {
 public:
  Curve(Interpolant interpolant, Style style) : interpolant_(interpolant), style_(style) {}

  [[nodiscard]] double support() const {
    switch (interpolant_) {
      case Interpolant::linear: return 1;
      case Interpolant::cubic: return 2;
      case Interpolant::lanczos: return style_ == Style::sampled ? 4 : 3;
      default: return 0.5;
    }
  }

  double operator()(double x) const {
    if (interpolant_ == Interpolant::area) return x > -0.5 && x <= 0.5 ? 1 : 0;
    x = std::abs(x);
    if (x >= support()) return 0;
    if (interpolant_ == Interpolant::linear) return 1 - x;
    if (interpolant_ == Interpolant::lanczos) return sinc(x) * sinc(x / support());
    const double a = style_ == Style::sampled ? -0.75 : -0.5;
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
  }

 private:
  Interpolant interpolant_;
  Style style_;
};

// Builds an axis with a line of normalised weights for each result. `taps_of(i)` gives result `i`'s
// first source pixel and the one past its last, and `weigh(i, pixel)` gives one weight. The lines
// repeat after `period` results, unless that is 0.
template <class TapsOf, class Weigh>
RealAxis gather_lines(const AxisScale& scale, std::int64_t period, const TapsOf& taps_of,
                      const Weigh& weigh) {
  RealAxis axis{{}, {}, false, static_cast<double>(scale.from) / scale.to / scale.reduction};
  const auto check = [&](std::int64_t taps) {
    if (scale.count * (taps + Axis::header_words) <= most_weights) return;
    fail(ErrorCode::limit_exceeded, "resize: {} pixels to {} needs more than {} weights",
         scale.from, scale.to, most_weights);
  };
  check(1);
  std::int64_t taps = 1;
  for (std::int32_t i = 0; i < scale.count; ++i) {
    const auto [first, end] = taps_of(scale.first + i);
    axis.firsts.push_back(static_cast<std::int32_t>(first));
    taps = std::max(taps, end - first);
  }
  check(taps);
  axis.weights.resize(scale.count * taps);
  for (std::int32_t i = 0; i < scale.count; ++i) {
    const std::span line(&axis.weights[i * taps], static_cast<std::size_t>(taps));
    if (period > 0 && i >= period) {
      std::copy_n(&axis.weights[(i - period) * taps], taps, line.begin());
      continue;
    }
    const auto [first, end] = taps_of(scale.first + i);
    for (std::int64_t k = first; k < end; ++k) line[k - first] = weigh(scale.first + i, k);
    const double sum = std::accumulate(line.begin(), line.end(), 0.0);
    for (double& weight : line) weight /= sum;
  }
  return axis;
}

using TapRange = std::pair<std::int64_t, std::int64_t>;

// Builds an axis with every position held as an exact fraction, so that no error accumulates.
RealAxis exact_axis(const AxisScale& scale, Interpolant interpolant, Style style) {
  const std::int64_t common = scale.reduction > 1 ? 1 : std::gcd(scale.from, scale.to);
  const std::int64_t from = scale.from / common;
  const std::int64_t to = scale.to / common * scale.reduction;
  const std::int64_t lead = std::int64_t{scale.to} * scale.lacking;
  const std::int64_t period = to / std::gcd(from, to);
  if (interpolant == Interpolant::area) {
    const auto edge = [=](std::int64_t i) { return i * from + lead; };
    return gather_lines(
        scale, period,
        [=](std::int64_t i) {
          return TapRange{edge(i) / to, ceil_div(edge(i + 1), to)};
        },
        [=](std::int64_t i, std::int64_t k) {
          return static_cast<double>(std::min(edge(i + 1), (k + 1) * to) -
                                     std::max(edge(i), k * to));
        });
  }
  // Lengths are counted in units of 1 / (2 * to) of a source pixel.
  const Curve curve(interpolant, style);
  const std::int64_t unit = 2 * (style == Style::sampled ? to : std::max(from, to));
  const std::int64_t reach = static_cast<std::int64_t>(curve.support()) * unit;
  const auto centre = [=](std::int64_t i) { return (2 * i + 1) * from - to + 2 * lead; };
  return gather_lines(
      scale, period,
      [=](std::int64_t i) {
        return TapRange{floor_div(centre(i) - reach, 2 * to) + 1,
                        floor_div(centre(i) + reach - 1, 2 * to) + 1};
      },
      [=](std::int64_t i, std::int64_t k) {
        return curve(static_cast<double>(2 * k * to - centre(i)) / static_cast<double>(unit));
      });
}

// The distance between results in source pixels, as Pillow finds it: with the source's size held as
// a float.
double pillow_step(const AxisScale& scale) {
  return static_cast<double>(static_cast<float>(scale.from)) / scale.to;
}

// Builds an axis as Pillow does, which leaves out the taps that lie past the edges.
RealAxis pillow_axis(const AxisScale& scale, Interpolant interpolant) {
  const Curve curve(interpolant, Style::pillow);
  const double step = pillow_step(scale);
  const double widening = std::max(step, 1.0);
  const double reach = curve.support() * widening;
  const auto centre = [=](std::int64_t i) { return (static_cast<double>(i) + 0.5) * step; };
  return gather_lines(
      scale, 0,
      [=](std::int64_t i) {
        const auto first = static_cast<std::int64_t>(std::floor(centre(i) - reach + 0.5));
        return TapRange{first, static_cast<std::int64_t>(std::floor(centre(i) + reach + 0.5))};
      },
      [=](std::int64_t i, std::int64_t k) {
        if (k < 0 || k >= scale.from) return 0.0;
        return curve((static_cast<double>(k) - centre(i) + 0.5) * (1 / widening));
      });
}

RealAxis real_axis(const AxisScale& scale, const Resizing& resizing) {
  if (scale.from == scale.to) return exact_axis(scale, Interpolant::area, resizing.style);
  if (resizing.style == Style::pillow) return pillow_axis(scale, resizing.interpolant);
  return exact_axis(scale, resizing.interpolant, resizing.style);
}

bool is_halving(const AxisScale& scale, const Axis& axis) {
  return scale.first == 0 && scale.reduction == 1 && scale.from == std::int64_t{2} * scale.to &&
         axis.taps == 2;
}

Coefficients nearest_pixels(const AxisScale& scale, Style style) {
  std::vector<std::int32_t> pixels;
  pixels.reserve(scale.count);
  // Pillow finds each position by adding steps, so its rounding errors accumulate.
  double place = pillow_step(scale) / 2;
  for (std::int64_t i = 0; i < std::int64_t{scale.first} + scale.count; ++i) {
    const std::int64_t pixel = style == Style::pillow
                                   ? std::min<std::int64_t>(place, scale.from - 1)
                                   : (2 * i + 1) * scale.from / (2 * std::int64_t{scale.to});
    if (i >= scale.first) pixels.push_back(static_cast<std::int32_t>(pixel));
    place += pillow_step(scale);
  }
  return shared_words(std::move(pixels));
}

// Builds an axis with its final weights. For a nearest-pixel resize, its table only lists the
// source pixels.
RoundedAxis rounded_axis(const AxisScale& scale, const Resizing& resizing) {
  if (resizing.interpolant == Interpolant::nearest)
    return {{nearest_pixels(scale, resizing.style)}};
  const RealAxis real = real_axis(scale, resizing);
  if (resizing.style == Style::pillow) return {pillow_axis_of(real)};
  return usual_axis(real, resizing.sample);
}

// Returns `rounded_axis`, through a cache of short axes that is indexed by a hash of the two
// lengths. An entry that another thread holds is skipped: waiting could hang a forked child, in
// which that thread no longer exists.
RoundedAxis remembered_axis(const AxisScale& scale, const Resizing& resizing) {
  struct Place {
    std::mutex mutex;
    Resizing key{};
    RoundedAxis rounded;
  };
  constexpr std::size_t most_words = 4096;
  // Never destroyed: threads may outlive statics.
  static auto& places = *new std::array<Place, 2048>();
  const Resizing key{scale, {}, resizing.interpolant, resizing.style, resizing.sample};
  Place& place = places[(scale.from + std::size_t{131} * scale.to) % places.size()];
  // A few tries are worth making, since a thread holds an entry only for a moment.
  for (int tries = 0; tries < 100; ++tries) {
    if (const std::unique_lock lock{place.mutex, std::try_to_lock}) {
      if (place.key == key) return place.rounded;
      break;
    }
  }
  RoundedAxis rounded = rounded_axis(scale, resizing);
  if (const std::unique_lock lock{place.mutex, std::try_to_lock};
      lock && rounded.axis.lines->words().size() <= most_words) {
    place.key = key;
    place.rounded = rounded;
  }
  return rounded;
}

// Returns the filter for a resize. Equal resizes that are in use at the same time share their
// weights, and so the device copies of those weights.
Resampling shared_resampling(const Resizing& resizing) {
  // Never destroyed: threads may outlive statics.
  static auto& cache = *new WeakCache<Resizing, Resampling>();
  const std::shared_ptr<const Resampling> shared = cache.find(resizing, [&] {
    const RealAxis down = real_axis(resizing.down, resizing);
    const RealAxis across = real_axis(resizing.across, resizing);
    return std::make_shared<const Resampling>(
        resizing.style == Style::pillow
            ? pillow_average_with(pillow_axis_of(down), pillow_axis_of(across))
            : average_with(down, across, resizing.sample));
  });
  // Each copy keeps the cache's entry alive.
  Resampling copy = *shared;
  copy.down.lines = Coefficients(shared, shared->down.lines.get());
  return copy;
}

Resampling remembered_resampling(const Resizing& resizing) {
  RoundedAxis down = remembered_axis(resizing.down, resizing);
  RoundedAxis across = remembered_axis(resizing.across, resizing);
  if (resizing.style == Style::pillow)
    return pillow_average_with(std::move(down.axis), std::move(across.axis));
  std::optional<Resampling> usual = usual_average_with(down, across, resizing.sample);
  return usual ? std::move(*usual) : shared_resampling(resizing);
}

}  // namespace

Filter filter_for(const Resizing& resizing, const Neighbourhood& around, bool is_one_of_many) {
  if (resizing.interpolant == Interpolant::nearest) {
    const auto axis_of = is_one_of_many ? remembered_axis : rounded_axis;
    return NearestResize{{},
                         axis_of(resizing.across, resizing).axis.lines,
                         axis_of(resizing.down, resizing).axis.lines};
  }
  Resampling filter =
      is_one_of_many ? remembered_resampling(resizing) : shared_resampling(resizing);
  static_cast<Neighbourhood&>(filter) = around;
  filter.halves = resizing.style != Style::pillow && is_halving(resizing.down, filter.down) &&
                  is_halving(resizing.across, filter.across);
  const auto is_kept = [](const AxisScale& axis) {
    return axis.from == axis.to && axis.reduction == 1;
  };
  filter.only_moves = is_kept(resizing.across) && is_kept(resizing.down);
  if (resizing.style == Style::pillow) {
    filter.pillow_pass = is_kept(resizing.across) ? Resampling::Pass::down
                         : is_kept(resizing.down) ? Resampling::Pass::across
                                                  : Resampling::Pass::both;
  }
  return filter;
}

}  // namespace pixfuse::detail
