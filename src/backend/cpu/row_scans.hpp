#pragma once

// Short SIMD loops over a row, which several filters use.

#include <cstddef>
#include <cstdint>

#include "backend/cpu/work_rows.hpp"

namespace pixfuse::detail::cpu {

/// Turns floats into their integer keys (`math::key_of`), or keys back into floats. `to` may be
/// `from`.
void convert_keys(const void* from, std::size_t count, void* to);

/// Tells whether the source rows of a filter are opaque. Weighting those by alpha changes no byte,
/// so a filter may treat their channels alike.
class OpacityWatch {
 public:
  explicit OpacityWatch(const StripTask& task);

  /// Whether these rows, which may pass the picture's edges, and any constant border, are opaque.
  /// If the filter isn't weighted, all count as opaque. `begin` may not fall from one call to the
  /// next.
  bool is_opaque(std::int32_t begin, std::int32_t end);

 private:
  const StripTask& task_;
  int slot_;
  bool has_clear_border_ = false;
  std::optional<RowReader> reader_;
  std::int32_t next_unseen_ = INT32_MIN;
  std::int32_t last_with_holes_ = INT32_MIN;
};

}  // namespace pixfuse::detail::cpu
