#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "image/view.hpp"
#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// One thread's share of a stage: the rows from `begin` up to `end`. For a filter these are rows of
/// its result, before any crop or flip. For other stages they are rows of the source.
struct StripTask {
  const Stage& stage;
  const BoundStage& bound;
  /// The stage's source and target windows. Each may hold only the rows that this strip uses.
  const PlacedView& input;
  const PlacedView& output;
  std::int32_t begin;
  std::int32_t end;

  /// The width of the rows being made, before any crop.
  [[nodiscard]] std::int32_t width() const { return bound.result_size.width; }
  [[nodiscard]] std::size_t row_samples() const {
    return static_cast<std::size_t>(width()) * channel_count(stage.result);
  }
  /// Whether a view's rows for this strip are one run of bytes.
  [[nodiscard]] bool is_one_run(const PlacedView& view) const {
    return is_contiguous(view) && view.holds_in_order({begin, end});
  }
  /// Whether nothing but its source and its target keeps a program from taking all the strip's rows
  /// as one long row.
  [[nodiscard]] bool may_run_on(const Program& program) const {
    const auto is_relative = [](const Instruction& own) {
      return own.reach != math::Reach::absolute;
    };
    return (!bound.other || is_one_run(*bound.other)) &&
           (!program.reads_position || std::ranges::none_of(program.code, is_relative));
  }
  [[nodiscard]] bool loads_one_run() const { return is_one_run(input) && may_run_on(stage.load); }
};

/// Whether a row can be addressed as an array of interleaved samples.
inline bool is_sample_array(const View& view) {
  return view.layout == Layout::interleaved && is_dense(view) &&
         alignment_of(view) >= sample_bytes(view.format.sample);
}

}  // namespace pixfuse::detail::cpu
