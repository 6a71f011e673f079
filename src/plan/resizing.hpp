#pragma once

// The weights that change a picture's size. A pixel's centre lies at a half.

#include <cstdint>
#include <memory>

#include "ir/filters.hpp"

namespace pixfuse::detail {

/// Has the values of `pixfuse::ResizeFilter`.
enum class Interpolant { linear, nearest, area, cubic, lanczos };

/// A line of `from` pixels becomes one of `to`, of which `count` are wanted, from `first` on.
struct AxisScale {
  std::int32_t from;
  std::int32_t to;
  std::int32_t first;
  std::int32_t count;
  /// If the source was reduced already: how many of the `from` each of its pixels stands for, and
  /// how many its first one lacks. Only with antialiasing.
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

/// The caller sets the border and the weighting. In Pillow's style only one axis may change.
Resampling resampling_for(const Resizing& resizing);
/// The same weights, for one of many sizes in a row. Each axis is remembered for the process's
/// life, so no back end may keep anything with its table. `halves` isn't set.
Resampling remembered_resampling_for(const Resizing& resizing);
/// For the nearest pixels.
NearestResize nearest_resize_for(const Resizing& resizing);

}  // namespace pixfuse::detail
