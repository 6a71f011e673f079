// Resampling on the CPU: the choice among the resamplers, and the one that takes any filter.

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/resample/pillow_pass.hpp"
#include "backend/cpu/resample/resampler.hpp"
#include "backend/cpu/resample/weighted_sums.hpp"
#include "backend/cpu/row_scans.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {
namespace {

BorderedRows rows_of_terms(const StripTask& task, const WideRow& how, int rows) {
  return {task, 0, rows,
          [=](const std::byte* samples, std::size_t pixels, std::byte* terms) {
            make_terms(how, samples, pixels, terms);
          },
          sizeof(std::int32_t) * channel_count(how.work)};
}

// A row of wide sums.
class WideSums {
 public:
  WideSums(Format work, std::size_t pixels)
      : is_float_(work.sample == Sample::f32),
        count_(pixels * channel_count(work)),
        memory_((count_ + 4) * sizeof(math::i64)) {}

  // Starts again from zero. The memory's contents mean nothing until the next `add`.
  void clear() { is_clear_ = true; }
  // Adds the taps to the sums. `can_fold` says that the sum of two integer terms fits 32 bits.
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

// Resamples with 32-bit terms. It alone can weight colour by alpha.
class WideResampler : public Resampler {
 public:
  WideResampler(const StripTask& task, const Resampling& resampling, int weight_slot)
      : task_(task),
        how_(resampling),
        row_{task.stage.work, weight_slot, resampling.scaling, task.stage.result.sample},
        writer_(task),
        slots_(channel_count(row_.work)),
        width_(task.input.width),
        has_anchors_(resampling.averages && row_.work.sample == Sample::f32),
        keeps_range_(keeps_range(resampling)),
        ring_rows_(static_cast<int>(std::clamp<std::int64_t>(
            most_kept_terms / (std::int64_t{width_} * slots_ + least_row_samples), 1,
            resampling.down.taps))),
        rows_(rows_of_terms(task, row_, ring_rows_)),
        line_(task, resampling, sizeof(std::int32_t)),
        down_(row_.work, width_),
        across_(row_.work, task.width()),
        anchors_(has_anchors_ ? static_cast<std::size_t>(width_) * slots_ : 0) {}

  void make_rows(std::int32_t y, int /*count*/) override {
    sum_down(y);
    visit_sample(row_.work.sample, [&]<class T>(T) {
      line_.fill_border(constant_column<T, false, math::Wide<T>>(how_, row_.weight_slot, y).data());
    });
    const float* anchors = nullptr;
    if (how_.across.is_uniform) {
      anchors = sum_across_uniformly();
    } else {
      resample_wide(how_.across, row_.work, line_.at<std::byte>(how_.across.first(0)), has_anchors_,
                    across_.data());
    }
    make_samples(row_, across_.data(), anchors, task_.width(), writer_.start(y));
    writer_.finish(y);
  }

 private:
  static constexpr std::int64_t most_kept_terms = 8 << 20;

  void sum_down(std::int32_t y) {
    const std::int32_t first = how_.down.first(y);
    const std::span<const std::int32_t> weights = how_.down.weights(y);
    if (has_anchors_)
      std::copy_n(rows_.row<float>(first + how_.down.anchor(y)), anchors_.size(), anchors_.begin());
    const float* const anchors = has_anchors_ ? anchors_.data() : nullptr;
    down_.clear();
    for (int group = 0; group < how_.down.taps; group += ring_rows_) {
      taps_.clear();
      for (int k = group; k < std::min(group + ring_rows_, how_.down.taps); ++k) {
        if (has_weight(weights[k])) taps_.push_back({rows_.row<void>(first + k), weights[k]});
      }
      down_.add(taps_, anchors, true);
    }
    make_column_terms(row_, down_.data(), anchors, width_, line_.at<std::byte>(0));
  }

  // Sums across with the same weights for every result. Returns the anchors, which are still to be
  // added to the sums, or null if there are none.
  const float* sum_across_uniformly() {
    const Axis& axis = how_.across;
    taps_.clear();
    std::int32_t x = axis.first(0);
    for (const std::int32_t weight : axis.weights(0)) {
      if (has_weight(weight)) taps_.push_back({line_.at<std::byte>(x), weight});
      ++x;
    }
    const float* const anchors =
        has_anchors_ ? line_.at<float>(axis.first(0) + axis.anchor(0)) : nullptr;
    across_.clear();
    across_.add(taps_, anchors, keeps_range_);
    return anchors;
  }

  const StripTask& task_;
  const Resampling& how_;
  WideRow row_;
  RowWriter writer_;
  int slots_;
  std::int32_t width_;
  bool has_anchors_;
  bool keeps_range_;
  int ring_rows_;
  BorderedRows rows_;
  TermLine line_;
  WideSums down_;
  WideSums across_;
  std::vector<float> anchors_;
  std::vector<Tap> taps_;
};

std::unique_ptr<Resampler> plain_resampler(const StripTask& task, const Resampling& resampling) {
  if (std::unique_ptr<Resampler> thin = thin_resampler(task, resampling)) return thin;
  if (std::unique_ptr<Resampler> halver = resampling.halves ? halving_resampler(task) : nullptr)
    return halver;
  if (resampling.fits_narrow) return narrow_resampler(task, resampling);
  // Pillow's terms are too long for doubles.
  const bool fits_doubles =
      !resampling.across.is_uniform && resampling.pillow_pass == Resampling::Pass::none;
  if (task.stage.work.sample == Sample::f32 || fits_doubles)
    return real_resampler(task, resampling);
  return std::make_unique<WideResampler>(task, resampling, -1);
}

}  // namespace

void filter_strip(const StripTask& task, const Resampling& resampling) {
  if (resampling.own_pillow_pass(task.input.width) != Resampling::Pass::none)
    return run_pillow_passes(task, resampling);
  const Axis& down = resampling.down;
  OpacityWatch watch(task);
  const auto is_opaque = [&](std::int32_t y) {
    return !resampling.weighted || watch.is_opaque(down.first(y), down.first(y) + down.taps);
  };
  std::unique_ptr<Resampler> plain;
  std::optional<WideResampler> weighted;
  for (std::int32_t y = task.begin, count = 0; y < task.end; y += count) {
    count = 1;
    if (!is_opaque(y)) {
      if (!weighted) weighted.emplace(task, resampling, resampling.weight_slot(task.stage.work));
      weighted->make_rows(y, count);
      continue;
    }
    if (!plain) plain = plain_resampler(task, resampling);
    while (count < std::min(plain->most_rows(), task.end - y) && is_opaque(y + count)) ++count;
    plain->make_rows(y, count);
  }
}

}  // namespace pixfuse::detail::cpu
