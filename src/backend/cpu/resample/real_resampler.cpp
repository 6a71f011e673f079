// Resamples in floats or wide integers, straight from the source's rows.

#include <algorithm>
#include <vector>

#include "backend/cpu/resample/real_sums.hpp"
#include "backend/cpu/resample/resampler.hpp"

namespace pixfuse::detail::cpu {
namespace {

class RealResampler : public Resampler {
 public:
  RealResampler(const StripTask& task, const Resampling& resampling)
      : task_(task),
        how_(resampling),
        type_(task.stage.work.sample),
        samples_(static_cast<std::size_t>(task.input.width) * channel_count(task.stage.work)),
        resizer_(resampling.across.is_uniform ? nullptr
                                              : BandResizer::make(resampling, task.stage.work)),
        most_rows_(resizer_ ? std::min(resizer_->most_rows(), task.end - task.begin) : 1),
        reader_(task, resampling.down.taps),
        writer_(task, most_rows_) {
    lines_.reserve(most_rows_);
    if (resizer_) return;
    std::int32_t x = how_.across.first(0);
    for (const std::int32_t weight : how_.across.weights(0)) {
      if (has_weight(weight)) across_.push_back({line(0).at<float>(x), weight});
      ++x;
    }
  }

  [[nodiscard]] int most_rows() const override { return most_rows_; }

  void make_rows(std::int32_t y, int count) override {
    terms_.clear();
    results_.clear();
    for (int i = 0; i < count; ++i) {
      sum_down(y + i, line(i));
      terms_.push_back(line(i).at<std::byte>(how_.across.first(0)));
      results_.push_back(writer_.start(y + i));
    }
    if (!resizer_) {
      const float* const anchors =
          how_.averages ? line(0).at<float>(how_.across.first(0) + how_.across.anchor(0)) : nullptr;
      sum_floats(across_, anchors, samples_, &how_.scaling.real_offset,
                 reinterpret_cast<float*>(results_[0]),
                 {writer_.upcoming(y + 1), writer_.upcoming(y + 1)});
    } else {
      resizer_->resize(terms_, results_);
    }
    for (int i = 0; i < count; ++i) writer_.finish(y + i);
  }

 private:
  TermLine& line(std::size_t i) {
    while (lines_.size() <= i) lines_.emplace_back(task_, how_, sizeof(float));
    return lines_[i];
  }

  void sum_down(std::int32_t y, TermLine& line) {
    const std::int32_t first = how_.down.first(y);
    const NextRows next = rows_to_fetch(reader_, how_.down, y + 1, task_.end);
    down_.clear();
    for (std::int32_t row = first; const std::int32_t weight : how_.down.weights(y)) {
      if (has_weight(weight)) down_.push_back({reader_.row(row), weight});
      ++row;
    }
    if (type_ == Sample::f32) {
      const std::byte* const anchors =
          how_.averages ? reader_.row(first + how_.down.anchor(y)) : nullptr;
      sum_floats(down_, reinterpret_cast<const float*>(anchors), samples_, nullptr,
                 line.at<float>(0), next);
      return line.fill_border(constant_column<float, false, float>(how_, -1, y).data());
    }
    sum_integers(down_, type_, how_.scaling.down_bits - how_.scaling.fraction_bits, samples_,
                 line.at<std::int32_t>(0), next);
    // A line's weights sum to 1.
    std::array<std::int32_t, 4> constant{};
    constant.fill(how_.border_value * (1 << how_.scaling.fraction_bits));
    line.fill_border(constant.data());
  }

  const StripTask& task_;
  const Resampling& how_;
  Sample type_;
  std::size_t samples_;
  std::unique_ptr<BandResizer> resizer_;  // Null if every result has the same weights across.
  int most_rows_;
  RowReader reader_;
  RowWriter writer_;
  std::vector<TermLine> lines_;
  std::vector<Tap> down_;
  std::vector<Tap> across_;
  std::vector<const std::byte*> terms_;
  std::vector<std::byte*> results_;
};

}  // namespace

std::unique_ptr<Resampler> real_resampler(const StripTask& task, const Resampling& resampling) {
  return std::make_unique<RealResampler>(task, resampling);
}

}  // namespace pixfuse::detail::cpu
