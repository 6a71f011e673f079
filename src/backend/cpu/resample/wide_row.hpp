#pragma once

#include <cstring>
#include <span>
#include <utility>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/resample/weighted_sums.hpp"

namespace pixfuse::detail::cpu {

inline WideRow wide_row_of(const Stage& stage, const math::Scaling& scaling) {
  return {stage.work, stage.around().weight_slot(stage.work), scaling, stage.result.sample};
}

inline BorderedRows rows_of_terms(const StripTask& task, const WideRow& how, int radius, int rows) {
  return {task, radius, rows,
          [=](const std::byte* samples, std::size_t pixels, std::byte* terms) {
            make_terms(how, samples, pixels, terms);
          },
          sizeof(std::int32_t) * channel_count(how.work)};
}

/// A row of wide sums.
class WideSums {
 public:
  WideSums(Format work, std::size_t pixels)
      : is_float_(work.sample == Sample::f32),
        count_(pixels * channel_count(work)),
        memory_((count_ + 4) * sizeof(math::i64)) {}

  /// Starts again from zero. The memory's contents mean nothing until the next `add`.
  void clear() { is_clear_ = true; }
  /// Adds the taps to the sums. `can_fold` says that the sum of two integer terms fits 32 bits.
  void add(std::span<const Tap> taps, const float* anchors, bool can_fold) {
    const bool starts = std::exchange(is_clear_, false);
    if (!is_float_)
      return add_taps(taps, can_fold, starts, count_, static_cast<math::i64*>(data()));
    if (starts) std::memset(data(), 0, count_ * sizeof(float));
    add_taps(taps, anchors, count_, static_cast<float*>(data()));
  }
  [[nodiscard]] void* data() const { return memory_.data(); }

 private:
  bool is_float_;
  bool is_clear_ = true;
  std::size_t count_;
  Buffer memory_;
};

}  // namespace pixfuse::detail::cpu
