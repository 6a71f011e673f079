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

// A gigabyte, while they are doubles.
constexpr std::int64_t most_weights = 1 << 27;

double sinc(double x) {
  return x == 0 ? 1 : portable_sine(x) / (x * std::numbers::pi);
}

// A kernel, as a function of the distance in pixels.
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

// taps_of(i) gives a result's first source pixel and the one past its last; weigh(i, pixel) a
// weight. Lines repeat after `period` results, unless that is 0.
template <class TapsOf, class Weigh>
RealAxis gather_lines(const Stretch& stretch, std::int64_t period, const TapsOf& taps_of,
                      const Weigh& weigh) {
  RealAxis axis{{}, {}, false, static_cast<double>(stretch.from) / stretch.to / stretch.reduction};
  const auto check = [&](std::int64_t taps) {
    if (stretch.count * (taps + Axis::header_words) <= most_weights) return;
    fail(ErrorCode::limit_exceeded, "resize: {} pixels to {} needs more than {} weights",
         stretch.from, stretch.to, most_weights);
  };
  check(1);
  std::int64_t taps = 1;
  for (std::int32_t i = 0; i < stretch.count; ++i) {
    const auto [first, end] = taps_of(stretch.first + i);
    axis.firsts.push_back(static_cast<std::int32_t>(first));
    taps = std::max(taps, end - first);
  }
  check(taps);
  axis.weights.resize(stretch.count * taps);
  for (std::int32_t i = 0; i < stretch.count; ++i) {
    const std::span line(&axis.weights[i * taps], static_cast<std::size_t>(taps));
    if (period > 0 && i >= period) {
      std::copy_n(&axis.weights[(i - period) * taps], taps, line.begin());
      continue;
    }
    const auto [first, end] = taps_of(stretch.first + i);
    for (std::int64_t k = first; k < end; ++k) line[k - first] = weigh(stretch.first + i, k);
    const double sum = std::accumulate(line.begin(), line.end(), 0.0);
    for (double& weight : line) weight /= sum;
  }
  return axis;
}

using TapRange = std::pair<std::int64_t, std::int64_t>;

// Every place is an exact fraction.
RealAxis exact_axis(const Stretch& stretch, Interpolant interpolant, Style style) {
  const std::int64_t common = stretch.reduction > 1 ? 1 : std::gcd(stretch.from, stretch.to);
  const std::int64_t from = stretch.from / common;
  const std::int64_t to = stretch.to / common * stretch.reduction;
  const std::int64_t lead = std::int64_t{stretch.to} * stretch.lacking;
  if (interpolant == Interpolant::area) {
    const auto edge = [=](std::int64_t i) { return i * from + lead; };
    return gather_lines(
        stretch, to,
        [=](std::int64_t i) {
          return TapRange{edge(i) / to, ceil_div(edge(i + 1), to)};
        },
        [=](std::int64_t i, std::int64_t k) {
          return static_cast<double>(std::min(edge(i + 1), (k + 1) * to) -
                                     std::max(edge(i), k * to));
        });
  }
  // Lengths are in units of half a source pixel, over `to`.
  const Curve curve(interpolant, style);
  const std::int64_t unit = 2 * (style == Style::sampled ? to : std::max(from, to));
  const std::int64_t reach = static_cast<std::int64_t>(curve.support()) * unit;
  const auto centre = [=](std::int64_t i) { return (2 * i + 1) * from - to + 2 * lead; };
  return gather_lines(
      stretch, to,
      [=](std::int64_t i) {
        return TapRange{floor_div(centre(i) - reach, 2 * to) + 1,
                        floor_div(centre(i) + reach - 1, 2 * to) + 1};
      },
      [=](std::int64_t i, std::int64_t k) {
        return curve(static_cast<double>(2 * k * to - centre(i)) / static_cast<double>(unit));
      });
}

// Pillow holds the source's size as a float, and leaves out what lies past the edges.
double pillow_step(const Stretch& stretch) {
  return static_cast<double>(static_cast<float>(stretch.from)) / stretch.to;
}

RealAxis pillow_axis(const Stretch& stretch, Interpolant interpolant) {
  const Curve curve(interpolant, Style::pillow);
  const double step = pillow_step(stretch);
  const double widening = std::max(step, 1.0);
  const double reach = curve.support() * widening;
  const auto centre = [=](std::int64_t i) { return (static_cast<double>(i) + 0.5) * step; };
  return gather_lines(
      stretch, 0,
      [=](std::int64_t i) {
        const auto first = static_cast<std::int64_t>(std::floor(centre(i) - reach + 0.5));
        return TapRange{first, static_cast<std::int64_t>(std::floor(centre(i) + reach + 0.5))};
      },
      [=](std::int64_t i, std::int64_t k) {
        if (k < 0 || k >= stretch.from) return 0.0;
        return curve((static_cast<double>(k) - centre(i) + 0.5) * (1 / widening));
      });
}

RealAxis real_axis(const Stretch& stretch, const Resizing& resizing) {
  if (stretch.from == stretch.to) return exact_axis(stretch, Interpolant::area, resizing.style);
  if (resizing.style == Style::pillow) return pillow_axis(stretch, resizing.interpolant);
  return exact_axis(stretch, resizing.interpolant, resizing.style);
}

bool is_halving(const Stretch& stretch, const RealAxis& axis) {
  return stretch.first == 0 && stretch.reduction == 1 &&
         stretch.from == std::int64_t{2} * stretch.to && axis.taps() == 2;
}

Words nearest_pixels(const Stretch& stretch, Style style) {
  std::vector<std::int32_t> pixels;
  pixels.reserve(stretch.count);
  // Pillow adds up its steps, with their errors.
  double place = pillow_step(stretch) / 2;
  for (std::int64_t i = 0; i < std::int64_t{stretch.first} + stretch.count; ++i) {
    const std::int64_t pixel = style == Style::pillow
                                   ? std::min<std::int64_t>(place, stretch.from - 1)
                                   : (2 * i + 1) * stretch.from / (2 * std::int64_t{stretch.to});
    if (i >= stretch.first) pixels.push_back(static_cast<std::int32_t>(pixel));
    place += pillow_step(stretch);
  }
  return shared_words(std::move(pixels));
}

// The latest short axis for each of a few thousand lengths. A place that another thread has is
// skipped: waiting could hang a forked child, in which that thread no longer exists.
NarrowAxis remembered_axis(const Stretch& stretch, const Resizing& resizing) {
  struct Place {
    std::mutex mutex;
    Resizing key{};
    NarrowAxis narrow;
  };
  constexpr std::size_t most_words = 4096;
  // Never destroyed: threads may outlive statics.
  static auto& places = *new std::array<Place, 2048>();
  const Resizing key{stretch, {}, resizing.interpolant, resizing.style, resizing.sample};
  Place& place = places[(stretch.from + std::size_t{131} * stretch.to) % places.size()];
  // Another thread that only reads it is done in a moment.
  for (int tries = 0; tries < 100; ++tries) {
    if (const std::unique_lock lock{place.mutex, std::try_to_lock}) {
      if (place.key == key) return place.narrow;
      break;
    }
  }
  NarrowAxis narrow = narrow_average_axis(real_axis(stretch, resizing));
  if (const std::unique_lock lock{place.mutex, std::try_to_lock};
      lock && narrow.axis.lines->words().size() <= most_words) {
    place.key = key;
    place.narrow = narrow;
  }
  return narrow;
}

}  // namespace

Resampling remembered_resampling_for(const Resizing& resizing) {
  if (resizing.sample == Sample::u8) {
    if (auto narrow = narrow_average_with(remembered_axis(resizing.down, resizing),
                                          remembered_axis(resizing.across, resizing)))
      return std::move(*narrow);
  }
  return resampling_for(resizing);
}

Resampling resampling_for(const Resizing& resizing) {
  // Never destroyed: threads may outlive statics.
  static auto& cache = *new WeakCache<Resizing, Resampling>();
  const std::shared_ptr<const Resampling> shared = cache.find(resizing, [&] {
    const RealAxis down = real_axis(resizing.down, resizing);
    const RealAxis across = real_axis(resizing.across, resizing);
    if (resizing.style == Style::pillow)
      return std::make_shared<const Resampling>(pillow_average_with(down, across));
    Resampling result = average_with(down, across, resizing.sample);
    result.halves = is_halving(resizing.down, down) && is_halving(resizing.across, across);
    return std::make_shared<const Resampling>(std::move(result));
  });
  // Each copy keeps the cache's entry alive.
  Resampling copy = *shared;
  copy.down.lines = Words(shared, shared->down.lines.get());
  const auto is_kept = [](const Stretch& axis) {
    return axis.from == axis.to && axis.reduction == 1;
  };
  copy.only_moves = is_kept(resizing.across) && is_kept(resizing.down);
  return copy;
}

Picking picking_for(const Resizing& resizing) {
  return {{},
          nearest_pixels(resizing.across, resizing.style),
          nearest_pixels(resizing.down, resizing.style)};
}

}  // namespace pixfuse::detail
