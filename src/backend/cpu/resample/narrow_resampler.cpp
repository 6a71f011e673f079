// Resamples 8-bit pictures with 16-bit terms.

#include <algorithm>
#include <vector>

#include "backend/cpu/resample/resampler.hpp"
#include "backend/cpu/resample/weighted_sums.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Returns how many rows of the result to sum down together, a block of columns at a time. That is
// more than one only if neighbouring rows share source rows, and those are too large to stay in the
// cache from one row of the result to the next.
int rows_together(const StripTask& task, const Axis& down) {
  constexpr std::int64_t cache_bytes = 1 << 20;
  constexpr int most_rows = 16;
  const std::int64_t row_bytes = std::int64_t{task.input.width} * pixel_bytes(task.stage.work);
  const bool shares_taps = !down.is_uniform && down.step > 1 && down.taps > down.step + 2;
  return shares_taps && down.taps * row_bytes > cache_bytes
             ? std::min(most_rows, task.end - task.begin)
             : 1;
}

// The most source rows that `rows` neighbouring rows of the result may read.
int rows_tapped(const Axis& down, int rows) {
  return down.taps + (rows > 1 ? static_cast<int>((rows - 1) * down.step) + 2 : 0);
}

class NarrowResampler : public Resampler {
 public:
  NarrowResampler(const StripTask& task, const Resampling& resampling)
      : task_(task),
        how_(resampling),
        slots_(channel_count(task.stage.work)),
        samples_(static_cast<std::size_t>(task.input.width) * slots_),
        most_rows_(rows_together(task, resampling.down)),
        reader_(task, rows_tapped(resampling.down, most_rows_)),
        writer_(task),
        zeros_(samples_ + least_row_samples) {
    rows_.reserve(most_rows_);
    for (int i = 0; i < most_rows_; ++i) {
      rows_.push_back({TermLine(task, resampling, sizeof(std::int16_t)),
                       std::vector<const void*>(resampling.down.taps + 1, zeros_.data())});
    }
    TermLine& line = rows_[0].line;
    const Axis& across = resampling.across;
    if (!across.is_uniform) {
      spare_.resize((line.tapped_pixels() + 2 * least_row_samples) * slots_);
      return;
    }
    across_pairs_.assign(across.weights(0), keeps_range(resampling));
    for (int k = 0; k < across.taps; ++k)
      columns_.push_back(line.at<std::int16_t>(across.first(0) + k));
    columns_.push_back(zeros_.data());
  }

  [[nodiscard]] int most_rows() const override { return most_rows_; }

  void make_rows(std::int32_t y, int count) override {
    sum_down(y, count);
    for (int i = 0; i < count; ++i) {
      sum_across(y + i, rows_[i].line, writer_.start(y + i));
      writer_.finish(y + i);
    }
  }

 private:
  // One row of the result, between its sums down and its sums across.
  struct Row {
    TermLine line;
    std::vector<const void*> taps;  // The source's rows, and then zeros.
    std::span<const std::int32_t> weights = {};
    TapPairs pairs = {};  // Made from `weights`.
  };

  void sum_down(std::int32_t y, int count) {
    for (int i = 0; i < count; ++i) {
      Row& row = rows_[i];
      const std::span<const std::int32_t> weights = how_.down.weights(y + i);
      if (!std::ranges::equal(weights, row.weights)) row.pairs.assign(row.weights = weights, true);
      const std::int32_t first = how_.down.first(y + i);
      for (int k = 0; k < how_.down.taps; ++k)
        row.taps[k] = weights[k] != 0 ? reader_.row(first + k) : static_cast<void*>(zeros_.data());
    }
    // A block of columns is sized so that the source rows for one row of the result fit the
    // second-level cache, with room for those of the next rows.
    constexpr std::size_t block_bytes = 192 << 10;
    const std::size_t block =
        count == 1 ? samples_ : std::max<std::size_t>(block_bytes / how_.down.taps / 256, 1) * 256;
    const int shift = how_.scaling.down_bits - how_.scaling.fraction_bits;
    const NextRows next = rows_to_fetch(reader_, how_.down, y + count, task_.end);
    // The last block takes the remainder too, so that none is too short for the vectors.
    for (std::size_t done = 0, length = 0; done < samples_; done += length) {
      length = samples_ - done < 2 * block ? samples_ - done : block;
      for (Row& row : std::span(rows_).first(count)) {
        weigh_narrow(row.pairs, row.taps, Sample::u8, length, {1 << shift >> 1, shift, Sample::s16},
                     row.line.at<std::int16_t>(0) + done, next);
        if (done + length == samples_) continue;
        for (const void*& tap : std::span(row.taps).first(how_.down.taps))
          tap = static_cast<const std::byte*>(tap) + length;
      }
    }
  }

  void sum_across(std::int32_t y, TermLine& line, std::byte* result) {
    line.fill_border(constant_column<math::u8, true, std::int16_t>(how_, -1, y).data());
    const NarrowRounding rounding = last_rounding(how_.scaling, task_.stage.result.sample);
    const void* const next = writer_.upcoming(y + 1);
    if (how_.across.is_uniform)
      return weigh_narrow(across_pairs_, columns_, Sample::s16, samples_, rounding, result,
                          {next, next});
    resample_narrow(how_.across, slots_, line.at<std::int16_t>(how_.across.first(0)),
                    line.tapped_pixels() * slots_, layout_, spare_.data(), rounding,
                    reinterpret_cast<math::u8*>(result), next);
  }

  const StripTask& task_;
  const Resampling& how_;
  int slots_;
  std::size_t samples_;
  int most_rows_;
  RowReader reader_;
  RowWriter writer_;
  std::vector<std::int16_t> zeros_;
  std::vector<Row> rows_;
  std::vector<const void*> columns_;  // For a uniform axis, which is summed a row at a time.
  TapPairs across_pairs_;
  std::shared_ptr<void> layout_;
  std::vector<std::int32_t, LineAllocator<std::int32_t>> spare_;
};

}  // namespace

std::unique_ptr<Resampler> narrow_resampler(const StripTask& task, const Resampling& resampling) {
  return std::make_unique<NarrowResampler>(task, resampling);
}

}  // namespace pixfuse::detail::cpu
