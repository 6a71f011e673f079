#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/resample/wide_row.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Calls visit(tap, row) for each tap of the window around the first pixel of row `y`.
template <class Term, class Visit>
void for_each_tap(const StripTask& task, BorderedRows& rows, std::int32_t y, const Visit& visit) {
  const Neighbourhood& around = task.stage.around();
  const std::ptrdiff_t slots = channel_count(task.stage.work);
  for (int down = 0; down < around.rows(); ++down) {
    const Term* const row = rows.row<Term>(y - around.radius_y + down);
    for (int x = 0; x < around.columns(); ++x) visit(down * around.columns() + x, row + x * slots);
  }
}

void convolve_narrow(const StripTask& task, const Convolution& convolution) {
  BorderedRows rows(task, convolution.radius_x, convolution.rows());
  RowWriter writer(task);
  TapPairs pairs;
  pairs.assign(convolution.weights->words(), true);
  const std::vector<math::u8> zeros(task.row_samples() + least_row_samples);
  std::vector<const void*> taps(convolution.area() + 1, zeros.data());
  const NarrowRounding rounding = last_rounding(convolution.scaling, task.stage.result.sample);
  for (std::int32_t y = task.begin; y < task.end; ++y) {
    for_each_tap<math::u8>(task, rows, y, [&](int tap, const void* row) { taps[tap] = row; });
    weigh_narrow(pairs, taps, Sample::u8, task.row_samples(), rounding, writer.start(y));
    writer.finish(y);
  }
}

void convolve_wide(const StripTask& task, const Convolution& convolution) {
  const WideRow how = wide_row_of(task.stage, convolution.scaling);
  BorderedRows rows = rows_of_terms(task, how, convolution.radius_x, convolution.rows());
  RowWriter writer(task);
  WideSums sums(how.work, task.width());
  const std::span<const std::int32_t> weights = convolution.weights->words();
  std::vector<Tap> taps;
  for (std::int32_t y = task.begin; y < task.end; ++y) {
    taps.clear();
    for_each_tap<std::int32_t>(task, rows, y, [&](int tap, const void* row) {
      if (has_weight(weights[tap])) taps.push_back({row, weights[tap]});
    });
    sums.clear();
    sums.add(taps, nullptr, true);
    make_samples(how, sums.data(), nullptr, task.width(), writer.start(y));
    writer.finish(y);
  }
}

}  // namespace

void filter_strip(const StripTask& task, const Convolution& convolution) {
  if (convolution.is_narrow) return convolve_narrow(task, convolution);
  convolve_wide(task, convolution);
}

}  // namespace pixfuse::detail::cpu
