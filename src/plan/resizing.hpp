#pragma once

// Makes the filter and weights for a resize. Pixel centres lie at halves: the first is at 0.5.

#include <cstdint>
#include <memory>

#include "ir/filters.hpp"

namespace pixfuse::detail {

/// The values match those of `pixfuse::ResizeFilter`.
enum class Interpolant { linear, nearest, area, cubic, lanczos };

/// A resize along one axis, from `from` pixels to `to`. Only `count` results are wanted, starting
/// at result `first`.
struct AxisScale {
  std::int32_t from;
  std::int32_t to;
  std::int32_t first;
  std::int32_t count;
  /// These two describe a source that was already reduced, which only an antialiased resize takes.
  /// Each of its pixels stands for `reduction` of the `from` pixels, except that the first stands
  /// for `lacking` fewer.
  int reduction = 1;
  int lacking = 0;

  bool operator==(const AxisScale&) const = default;
};

struct Resizing {
  enum class Style { antialiased, sampled, pillow };

  AxisScale across;
  AxisScale down;
  Interpolant interpolant;
  Style style;
  Sample sample;

  bool operator==(const Resizing&) const = default;
};

/// The filter that does a resize: a `Resampling`, or a `NearestResize` for the nearest pixels. In
/// Pillow's style, if both axes change, neither may shrink by more than
/// `Resampling::most_step_of_both`. With `is_one_of_many`, as in a batch of mixed sizes,
/// each short axis is cached for the life of the process, so no GPU may keep a device copy of its
/// table.
Filter filter_for(const Resizing& resizing, const Neighbourhood& around, bool is_one_of_many);

}  // namespace pixfuse::detail
