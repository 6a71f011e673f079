#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/binding.hpp"

namespace pixfuse::detail::io {

/// How a result is cut into strips, and which of the input's rows are held while each is made.
struct StripLayout {
  std::int32_t strip_rows = 1;  ///< The result's rows in each strip but the last.
  int workers = 1;              ///< How many strips are in the making at once.
  /// For each strip, the input's rows that must be at hand. Neither end ever moves back up. Empty
  /// if there is no input.
  std::vector<Interval> input_rows = {};
  /// The height of the ring buffer that holds those rows for all the workers.
  std::int32_t ring_rows = 0;
  /// Whether the strips are gathered into one picture, which is saved afterwards.
  bool holds_result = false;
  /// About how much memory the ring, the strips and any held result take.
  std::uint64_t size_bytes = 0;
};

/// Why the steps can't be run in strips, or nothing if they can.
std::string_view obstacle_in_steps(const Binding& binding);

/// Cuts a binding into strips. `obstacle_in_steps` must have found no obstacle in it. A writer
/// takes strips of a multiple of `writer_rows` rows, or only the whole result if that is 0. The
/// result is also held whole where that takes less memory than such tall strips would, as for a
/// thumbnail.
StripLayout lay_out_strips(const Binding& binding, std::int32_t writer_rows, int threads);

}  // namespace pixfuse::detail::io
