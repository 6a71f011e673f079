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

/// The filter that does a resize: a `Resampling`, or a `NearestResize` for the nearest pixels. In
/// Pillow's style only one axis may change. With `is_one_of_many`, as in a batch of mixed sizes,
/// each short axis is remembered for the process's life, so no GPU may keep a copy of its table.
Filter filter_for(const Resizing& resizing, const Neighbourhood& around, bool is_one_of_many);

}  // namespace pixfuse::detail
