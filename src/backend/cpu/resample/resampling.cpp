// Resampling on the CPU. For each row of the result, the source's rows are summed down into a line
// of terms. That line is given its border, and then summed across.

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/resample/pillow_pass.hpp"
#include "backend/cpu/resample/wide_row.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {
namespace {

// A line of terms for the source's columns, and for those past its edges that the taps reach.
class TermLine {
 public:
  TermLine(const StripTask& task, const Resampling& resampling, std::size_t term_bytes)
      : first_(resampling.across.first(0)),
        end_(resampling.across.first(task.width() - 1) + resampling.across.taps),
        border_{task.input.width, term_bytes * channel_count(task.stage.work), std::max(-first_, 0),
                std::max(end_ - task.input.width, 0), resampling.border},
        memory_((border_.pixels() + 2 * least_row_samples) * border_.pixel_bytes /
                sizeof(std::int32_t)) {}

  /// Returns the address of the terms for the source's column `x`.
  template <class Term>
  [[nodiscard]] Term* at(std::int32_t x) {
    return reinterpret_cast<Term*>(reinterpret_cast<std::byte*>(memory_.data()) +
                                   static_cast<std::size_t>(border_.left + x) *
                                       border_.pixel_bytes);
  }
  [[nodiscard]] std::size_t tapped_pixels() const { return std::int64_t{end_} - first_; }
  void fill_border(const void* constant) { border_.fill(at<std::byte>(0), constant); }

 private:
  std::int32_t first_;
  std::int32_t end_;
  RowBorder border_;
  std::vector<std::int32_t> memory_;
};

// Returns the terms that a column of a constant border sums to, for the result's row `y`.
template <class T, bool IsNarrow, class Term>
std::array<Term, 4> constant_column(const Stage& stage, const Resampling& resampling,
                                    std::int32_t y) {
  using How = math::Weighing<T, IsNarrow>;
  if (resampling.border != math::Edge::constant) return {};
  const int weight_slot = IsNarrow ? -1 : resampling.weight_slot(stage.work);
  std::array<math::Wide<T>, 4> pixel;
  pixel.fill(math::from_bits<T>(resampling.border_value));
  std::array<typename How::Term, 4> terms;
  How::terms(pixel.data(), 4, weight_slot, terms.data());
  std::array<typename How::Sum, 4> sums{};
  for (std::size_t s = 0; s < sums.size(); ++s) {
    const auto anchor = resampling.averages ? How::anchor(terms[s]) : 0;
    for (const std::int32_t weight : resampling.down.weights(y))
      sums[s] = How::add(sums[s], math::from_bits<T>(weight), terms[s], anchor);
    sums[s] = How::total(sums[s], anchor);
  }
  How::column_terms(sums.data(), 4, weight_slot, resampling.scaling, terms.data());
  std::array<Term, 4> result;
  std::ranges::copy(terms, result.begin());
  return result;
}

// Whether every column's term stays within the samples' range, so that two terms can be added
// without overflow.
bool keeps_range(const Resampling& resampling) {
  const Axis& down = resampling.down;
  return resampling.averages && down.is_uniform && std::ranges::min(down.weights(0)) >= 0;
}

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

// Resamples 8-bit pictures with 16-bit terms.
class NarrowResampler {
 public:
  NarrowResampler(const StripTask& task, const Resampling& resampling)
      : task_(task),
        how_(resampling),
        slots_(channel_count(task.stage.work)),
        samples_(static_cast<std::size_t>(task.input.width) * slots_),
        most_rows_(rows_together(task, resampling.down)),
        reader_(task, rows_tapped(resampling.down, most_rows_)),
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

  /// Whether the pixels that row `y` is made of all have full scale in this slot.
  bool is_opaque(std::int32_t y, int slot) {
    if (how_.border == math::Edge::constant && how_.border_value != 255) return false;
    const std::int32_t first = how_.down.first(y);
    for (next_unseen_ = std::max(next_unseen_, first); next_unseen_ < first + how_.down.taps;
         ++next_unseen_) {
      if (!is_all_full(reader_.row(next_unseen_), slot)) last_with_holes_ = next_unseen_;
    }
    return last_with_holes_ < first;
  }

  [[nodiscard]] int most_rows() const { return most_rows_; }

  /// Makes `count` rows, starting at row `y`. `count` is at most `most_rows()`.
  void make_rows(std::int32_t y, int count, RowWriter& writer) {
    if (!how_.halves) sum_down(y, count);
    for (int i = 0; i < count; ++i) {
      std::byte* const result = writer.start(y + i);
      if (how_.halves) {
        halve(y + i, result);
      } else {
        sum_across(y + i, rows_[i].line, result);
      }
      writer.finish(y + i);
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

  void halve(std::int32_t y, std::byte* result) {
    const auto row = [&](int k) {
      return reinterpret_cast<const math::u8*>(reader_.row(2 * y + k));
    };
    halve_rows(row(0), row(1), slots_, task_.width(), rows_[0].line.at<math::u8>(0),
               reinterpret_cast<math::u8*>(result));
  }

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
    // The last block takes the remainder too, so that none is too short for the vectors.
    for (std::size_t done = 0, length = 0; done < samples_; done += length) {
      length = samples_ - done < 2 * block ? samples_ - done : block;
      for (Row& row : std::span(rows_).first(count)) {
        weigh_narrow(row.pairs, row.taps, Sample::u8, length, {1 << shift >> 1, shift, Sample::s16},
                     row.line.at<std::int16_t>(0) + done);
        if (done + length == samples_) continue;
        for (const void*& tap : std::span(row.taps).first(how_.down.taps))
          tap = static_cast<const std::byte*>(tap) + length;
      }
    }
  }

  void sum_across(std::int32_t y, TermLine& line, std::byte* result) {
    line.fill_border(constant_column<math::u8, true, std::int16_t>(task_.stage, how_, y).data());
    const NarrowRounding rounding = last_rounding(how_.scaling, task_.stage.result.sample);
    if (how_.across.is_uniform)
      return weigh_narrow(across_pairs_, columns_, Sample::s16, samples_, rounding, result);
    resample_narrow(how_.across, slots_, line.at<std::int16_t>(how_.across.first(0)),
                    line.tapped_pixels() * slots_, layout_, spare_.data(), rounding,
                    reinterpret_cast<math::u8*>(result));
  }

  [[nodiscard]] bool is_all_full(const std::byte* row, int slot) const {
    std::array<std::byte, 16> least;
    least.fill(std::byte{255});
    const std::size_t whole = samples_ / least.size() * least.size();
    for (std::size_t i = 0; i < whole; i += least.size()) {
      for (std::size_t k = 0; k < least.size(); ++k) least[k] &= row[i + k];
    }
    for (std::size_t i = whole; i < samples_; ++i) least[i - whole] &= row[i];
    for (std::size_t k = slot; k < least.size(); k += slots_) least[slot] &= least[k];
    return least[slot] == std::byte{255};
  }

  const StripTask& task_;
  const Resampling& how_;
  int slots_;
  std::size_t samples_;
  int most_rows_;
  RowReader reader_;
  std::vector<std::int16_t> zeros_;
  std::vector<Row> rows_;
  std::vector<const void*> columns_;  // For a uniform axis, which is summed a row at a time.
  TapPairs across_pairs_;
  std::shared_ptr<void> layout_;
  std::vector<std::int32_t> spare_;
  std::int32_t next_unseen_ = INT32_MIN;
  std::int32_t last_with_holes_ = INT32_MIN;
};

// Resamples with 32-bit terms, for the rows that `NarrowResampler` can't make.
class WideResampler {
 public:
  WideResampler(const StripTask& task, const Resampling& resampling)
      : task_(task),
        how_(resampling),
        row_(wide_row_of(task.stage, resampling.scaling)),
        slots_(channel_count(row_.work)),
        width_(task.input.width),
        has_anchors_(resampling.averages && row_.work.sample == Sample::f32),
        keeps_range_(keeps_range(resampling)),
        ring_rows_(static_cast<int>(std::clamp<std::int64_t>(
            most_kept_terms / (std::int64_t{width_} * slots_ + least_row_samples), 1,
            resampling.down.taps))),
        rows_(rows_of_terms(task, row_, 0, ring_rows_)),
        line_(task, resampling, sizeof(std::int32_t)),
        down_(row_.work, width_),
        across_(row_.work, task.width()),
        anchors_(has_anchors_ ? static_cast<std::size_t>(width_) * slots_ : 0) {}

  void make_row(std::int32_t y, std::byte* result) {
    sum_down(y);
    visit_sample(row_.work.sample, [&]<class T>(T) {
      line_.fill_border(constant_column<T, false, math::Wide<T>>(task_.stage, how_, y).data());
    });
    const float* anchors = nullptr;
    if (how_.across.is_uniform) {
      anchors = sum_across_uniformly();
    } else {
      resample_wide(how_.across, row_.work, line_.at<std::byte>(how_.across.first(0)), has_anchors_,
                    across_.data());
    }
    make_samples(row_, across_.data(), anchors, task_.width(), result);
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

}  // namespace

// Where colour is weighted by alpha, a row whose source pixels are all opaque can still use the
// narrow sums.
void filter_strip(const StripTask& task, const Resampling& resampling) {
  if (is_pillow_pass(task, resampling)) return run_pillow_pass(task, resampling);
  const int alpha = resampling.weight_slot(task.stage.work);
  std::optional<NarrowResampler> narrow;
  std::optional<WideResampler> wide;
  if (resampling.fits_narrow) narrow.emplace(task, resampling);
  RowWriter writer(task);
  for (std::int32_t y = task.begin; y < task.end;) {
    const int most = narrow ? std::min(narrow->most_rows(), task.end - y) : 0;
    int count = 0;
    while (count < most && (alpha < 0 || narrow->is_opaque(y + count, alpha))) ++count;
    if (count > 0) narrow->make_rows(y, count, writer);
    y += count;
    if (narrow && count == most) continue;
    (wide ? *wide : wide.emplace(task, resampling)).make_row(y, writer.start(y));
    writer.finish(y++);
  }
}

}  // namespace pixfuse::detail::cpu
