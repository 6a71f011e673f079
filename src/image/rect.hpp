#pragma once

#include <algorithm>
#include <cstdint>

namespace pixfuse::detail {

struct Size {
  std::int32_t width = 0;
  std::int32_t height = 0;

  bool operator==(const Size&) const = default;
};

/// A run of columns or of rows: from `begin` up to, but not including, `end`.
struct Interval {
  std::int32_t begin = 0;
  std::int32_t end = 0;

  [[nodiscard]] std::int32_t length() const { return end - begin; }
  [[nodiscard]] bool is_empty() const { return end <= begin; }
  [[nodiscard]] Interval moved_by(std::int32_t offset) const {
    return {begin + offset, end + offset};
  }
  bool operator==(const Interval&) const = default;
};

/// The shortest interval that holds both. An empty interval adds nothing.
inline Interval hull(Interval a, Interval b) {
  if (a.is_empty() || b.is_empty()) return a.is_empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// A rectangle of a picture's pixels.
struct Rect {
  Interval columns;
  Interval rows;

  /// All of a picture of this size.
  static Rect of(Size size) { return {{0, size.width}, {0, size.height}}; }

  [[nodiscard]] Size size() const { return {columns.length(), rows.length()}; }
  [[nodiscard]] bool is_empty() const { return columns.is_empty() || rows.is_empty(); }
  bool operator==(const Rect&) const = default;
};

/// The smallest rectangle that holds both. An empty rectangle adds nothing.
inline Rect hull(Rect a, Rect b) {
  return {hull(a.columns, b.columns), hull(a.rows, b.rows)};
}

}  // namespace pixfuse::detail
