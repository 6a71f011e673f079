#pragma once

// What the CPU's resamplers share. Each sums the source's rows down into a line of terms, gives
// that line its border, and sums it across.

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/prefetch.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {

/// Makes a strip's rows in order, perhaps leaving some to another resampler.
class Resampler {
 public:
  virtual ~Resampler() = default;

  [[nodiscard]] virtual int most_rows() const { return 1; }
  /// Makes `count` rows, starting at row `y`. `count` is at most `most_rows()`.
  virtual void make_rows(std::int32_t y, int count) = 0;
};

/// For 8-bit pictures whose filter `fits_narrow`. It treats all channels alike.
std::unique_ptr<Resampler> narrow_resampler(const StripTask& task, const Resampling& resampling);
/// For floats, and for other resizes. It treats all channels alike.
std::unique_ptr<Resampler> real_resampler(const StripTask& task, const Resampling& resampling);
/// For a filter that `halves`. Returns null where there are no vectors.
std::unique_ptr<Resampler> halving_resampler(const StripTask& task);
/// For an average of a picture that is little more than a line. Returns null for any other.
std::unique_ptr<Resampler> thin_resampler(const StripTask& task, const Resampling& resampling);

/// A line of terms for the source's columns, and for those past its edges that the taps reach.
class TermLine : public BorderedLine {
 public:
  TermLine(const StripTask& task, const Resampling& resampling, std::size_t term_bytes)
      : TermLine(task, resampling, term_bytes, resampling.across.first(0),
                 resampling.across.first(task.width() - 1) + resampling.across.taps) {}

  [[nodiscard]] std::size_t tapped_pixels() const { return tapped_pixels_; }

 private:
  TermLine(const StripTask& task, const Resampling& resampling, std::size_t term_bytes,
           std::int32_t first, std::int32_t end)
      : BorderedLine({task.input.width, term_bytes * channel_count(task.stage.work),
                      std::max(-first, 0), std::max(end - task.input.width, 0), resampling.border},
                     late_bytes_like(task, term_bytes)),
        tapped_pixels_(std::int64_t{end} - first) {}

  std::size_t tapped_pixels_;
};

/// The last source rows that the result's row `y` reads, unless it is past the strip's end.
inline NextRows rows_to_fetch(const RowReader& reader, const Axis& down, std::int32_t y,
                              std::int32_t end) {
  const std::int32_t last = down.first(std::min(y, end - 1)) + down.taps - 1;
  return {reader.upcoming(last), reader.upcoming(down.step > 1 ? last - 1 : last)};
}

/// Returns the terms that a column of a constant border sums to, for the result's row `y`.
template <class T, bool IsNarrow, class Term>
std::array<Term, 4> constant_column(const Resampling& resampling, int weight_slot, std::int32_t y) {
  using How = math::Weighing<T, IsNarrow>;
  if (resampling.border != math::Edge::constant) return {};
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

/// Whether every column's term stays within the samples' range, so that two terms can be added
/// without overflow.
inline bool keeps_range(const Resampling& resampling) {
  const Axis& down = resampling.down;
  return resampling.averages && down.is_uniform && std::ranges::min(down.weights(0)) >= 0;
}

}  // namespace pixfuse::detail::cpu
