// Resamples a picture that is only a few pixels wide, or that has a result of one row or two.
// Vectors would lie across the rows, or hold a row in each lane, and be nearly empty. Here each sum
// is a plain loop along the picture's length.

#include <vector>

#include "backend/cpu/resample/resampler.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cpu {
namespace {

template <class T, bool IsNarrow>
class ThinResampler : public Resampler {
  using How = math::Weighing<T, IsNarrow>;
  using Term = typename How::Term;

 public:
  ThinResampler(const StripTask& task, const Resampling& resampling)
      : task_(task),
        how_(resampling),
        slots_(channel_count(task.stage.work)),
        writer_(task),
        line_(task, resampling, sizeof(Term)) {}

  void make_rows(std::int32_t y, int /*count*/) override {
    sum_down(y);
    if (how_.across.first(0) < 0 ||
        how_.across.first(task_.width() - 1) + how_.across.taps > task_.input.width)
      line_.fill_border(nullptr);
    T* result = writer_.start<T>(y);
    for (std::int32_t x = 0; x < task_.width(); ++x) {
      for (int s = 0; s < slots_; ++s) {
        const Term* const first = line_.at<Term>(how_.across.first(x)) + s;
        *result++ = static_cast<T>(
            How::template sample<T>(weigh(how_.across.weights(x), how_.across.anchor(x),
                                          [&](std::ptrdiff_t k) { return first[k * slots_]; }),
                                    how_.scaling));
      }
    }
    writer_.finish(y);
  }

 private:
  template <class At>
  static typename How::Sum weigh(std::span<const std::int32_t> weights, int anchor_tap,
                                 const At& at) {
    const Term anchor = How::anchor(at(anchor_tap));
    typename How::Sum sum = 0;
    for (std::ptrdiff_t k = 0; k < std::ssize(weights); ++k)
      sum = How::add(sum, math::from_bits<T>(weights[k]), at(k), anchor);
    return How::total(sum, anchor);
  }

  void sum_down(std::int32_t y) {
    const PlacedView& input = task_.input;
    const std::span<const std::int32_t> weights = how_.down.weights(y);
    const std::int32_t top = how_.down.first(y);
    const int anchor = how_.down.anchor(y);
    const auto row_at = [&](std::ptrdiff_t k) {
      const int row = std::clamp(top + static_cast<int>(k), 0, input.whole.height - 1);
      return reinterpret_cast<const T*>(address_of(input.planes[0], 0, input.row(row)));
    };
    const auto sum_columns = [&, terms = line_.at<Term>(0),
                              scaling = how_.scaling](const auto row_of) {
      for (std::ptrdiff_t i = 0, count = std::ptrdiff_t{input.width} * slots_; i < count; ++i)
        terms[i] = How::column_term(
            weigh(weights, anchor, [&](std::ptrdiff_t k) { return How::term(row_of(k)[i]); }),
            scaling, true);
    };
    if (top < 0 || top + how_.down.taps > input.whole.height) return sum_columns(row_at);
    const std::ptrdiff_t stride = input.planes[0].row_stride_bytes / std::ptrdiff_t{sizeof(T)};
    sum_columns([stride, first = row_at(0)](std::ptrdiff_t k) { return first + k * stride; });
  }

  const StripTask& task_;
  const Resampling& how_;
  int slots_;
  RowWriter writer_;
  TermLine line_;
};

}  // namespace

std::unique_ptr<Resampler> thin_resampler(const StripTask& task, const Resampling& resampling) {
  constexpr int most_row_samples = 4;
  constexpr int least_long_taps = 256;
  const PlacedView& input = task.input;
  const bool is_thin =
      std::int64_t{input.width} * channel_count(task.stage.work) <= most_row_samples ||
      (std::max(input.whole.height, task.bound.result_size.height) <= 2 &&
       resampling.across.taps >= least_long_taps);
  if (!is_thin || !resampling.averages || resampling.border != math::Edge::replicate ||
      !task.stage.load.is_identity || !is_sample_array(input) || input.period != 0)
    return nullptr;
  if (resampling.fits_narrow)
    return std::make_unique<ThinResampler<math::u8, true>>(task, resampling);
  return visit_sample(task.stage.work.sample, [&]<class T>(T) -> std::unique_ptr<Resampler> {
    return std::make_unique<ThinResampler<T, false>>(task, resampling);
  });
}

}  // namespace pixfuse::detail::cpu
