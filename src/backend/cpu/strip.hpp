#pragma once

#include <cstdint>

#include "image/view.hpp"
#include "ir/plan.hpp"

namespace pixfuse::detail::cpu {

/// Some rows of an image, or all. They start at `first_row`, and may run on from the image's last
/// row to its first, as a wrapping border needs.
struct HeldRows {
  View view;
  std::int32_t first_row;
  std::int32_t image_height;

  /// The row of `view` that holds the image's row `y`.
  [[nodiscard]] std::int32_t row(std::int32_t y) const {
    return y >= first_row ? y - first_row : y - first_row + image_height;
  }
};

/// One thread's share of a stage: its result's rows from `begin` up to `end`.
struct StripTask {
  const Stage& stage;
  const Views& views;
  const HeldRows& input;
  const HeldRows& output;
  std::int32_t begin;
  std::int32_t end;

  /// Of the result, before any region.
  [[nodiscard]] std::int32_t width() const { return stage.result_size(input.view).width; }
  [[nodiscard]] std::size_t row_samples() const {
    return static_cast<std::size_t>(width()) * channel_count(stage.result);
  }

  /// Whether the load program may take all the rows as one.
  [[nodiscard]] bool is_one_run() const {
    return is_contiguous(input.view) && input.first_row == 0 && !stage.load.reads_position &&
           (stage.other == no_picture || is_contiguous(views[stage.other]));
  }
};

/// Whether a row can be addressed as an array of interleaved samples.
inline bool is_sample_array(const View& view) {
  return view.layout == Layout::interleaved && is_dense(view) &&
         alignment_of(view) >= sample_bytes(view.format.sample);
}

}  // namespace pixfuse::detail::cpu
