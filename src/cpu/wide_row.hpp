#pragma once

#include <cstring>
#include <span>

#include "cpu/bordered_rows.hpp"
#include "cpu/weighted_sums.hpp"

namespace pixfuse::detail::cpu {

inline WideRow wide_row_of(const Stage& stage, const math::Scaling& scaling) {
  return {stage.work, stage.around().weight_slot(stage.work), scaling, stage.result.sample};
}

inline BorderedRows rows_of_terms(const Band& band, const WideRow& how, int radius, int rows) {
  return {band, radius, rows,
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
        memory_(count_ * sizeof(math::i64)) {}

  void clear() {
    std::memset(memory_.data(), 0, count_ * (is_float_ ? sizeof(float) : sizeof(math::i64)));
  }
  void add(std::span<const Tap> taps, const float* anchors) const {
    add_taps(taps, anchors, is_float_, count_, data());
  }
  [[nodiscard]] void* data() const { return memory_.data(); }

 private:
  bool is_float_;
  std::size_t count_;
  Buffer memory_;
};

}  // namespace pixfuse::detail::cpu
