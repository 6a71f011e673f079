// Convolutions. Each source row is first turned into terms that a vector can take as they are:
// floats, doubles, or pairs of 8-bit samples. Several rows of the result are made at once, and
// share their loads.

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/resample/weighted_sums.hpp"
#include "backend/cpu/window/fourier_convolution.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/convolution.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/bands_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

// AVX-512 has the registers for more sums, and its loads straddle cache lines more often.
constexpr int rows_at_once = HWY_TARGET == HWY_AVX3 ? 4 : 2;

template <class T>
HWY_INLINE void store_saturated(Column levels, std::byte* to) {
  const hn::Rebind<T, ColumnTag> narrow;
  // On x86, Highway 1.0 turns a level just past 2^15 into a small byte.
  if constexpr (sizeof(T) == 1) levels = hn::Min(levels, hn::Set(ColumnTag(), 255));
  hn::StoreU(hn::DemoteTo(narrow, levels), narrow, reinterpret_cast<T*>(to));
}

HWY_INLINE void store_saturated(Column levels, Sample type, std::byte* row, size_t i) {
  if (type == Sample::u8) return store_saturated<math::u8>(levels, row + i);
  type == Sample::u16 ? store_saturated<math::u16>(levels, row + 2 * i)
                      : store_saturated<math::s16>(levels, row + 2 * i);
}

// Each of these three kinds of sum says what a term and a weight are, and how they are added.

struct FloatSums {
  using Term = float;
  using Weight = float;
  using Vector = hn::Vec<hn::ScalableTag<float>>;
  static constexpr int taps_in_term = 1;
  static constexpr size_t vectors = 4;

  static Weight weight_of(const int32_t* weights, int /*count*/) {
    return math::from_bits<float>(*weights);
  }
  static HWY_INLINE Vector all(float value) { return hn::Set(hn::ScalableTag<float>(), value); }
  static HWY_INLINE Vector start() { return all(0); }
  static HWY_INLINE Vector load(const Term* terms) {
    return hn::LoadU(hn::ScalableTag<float>(), terms);
  }
  static HWY_INLINE void add(Vector terms, Vector weight, Vector& sum) {
    sum = hn::Add(sum, hn::Mul(weight, terms));
  }
  HWY_INLINE void store(Vector sum, std::byte* row, size_t i) const {
    hn::StoreU(canonical(hn::Add(sum, all(offset))), hn::ScalableTag<float>(),
               reinterpret_cast<float*>(row) + i);
  }

  float offset;
};

// The weights total less than 2^30, so doubles hold the sums exactly.
struct DoubleSums {
  using Term = double;
  using Weight = double;
  using Vector = Doubles;
  static constexpr int taps_in_term = 1;
  static constexpr size_t vectors = 2;

  [[nodiscard]] Weight weight_of(const int32_t* weights, int /*count*/) const {
    return *weights * scaling.unit;
  }
  static HWY_INLINE Vector all(double value) { return Doubles::all(value); }
  [[nodiscard]] HWY_INLINE Vector start() const { return all(scaling.bias); }
  static HWY_INLINE Vector load(const Term* terms) { return Doubles::load(terms); }
  static HWY_INLINE void add(const Vector& terms, const Vector& weight, Vector& sum) {
    sum.add_product(terms, weight);
  }
  HWY_INLINE void store(const Vector& sum, std::byte* row, size_t i) const {
    store_saturated(sum.floor(), result, row, i);
  }

  RealScaling scaling;
  Sample result;
};

// A term holds a sample and that of the next pixel.
struct PairSums {
  using Term = int32_t;
  using Weight = int32_t;
  using Vector = Column;
  static constexpr int taps_in_term = 2;
  static constexpr size_t vectors = 4;

  static Weight weight_of(const int32_t* weights, int count) {
    return (count > 1 ? weights[1] * 65536 : 0) + (weights[0] & 0xffff);
  }
  static HWY_INLINE Vector all(int32_t value) { return hn::Set(ColumnTag(), value); }
  [[nodiscard]] HWY_INLINE Vector start() const { return all(rounding.bias); }
  static HWY_INLINE Vector load(const Term* terms) { return hn::LoadU(ColumnTag(), terms); }
  static HWY_INLINE void add(Vector terms, Vector weight, Vector& sum) {
    sum = add_products(ColumnTag(), terms, weight, sum);
  }
  HWY_INLINE void store(Vector sum, std::byte* row, size_t i) const {
    store_saturated(hn::ShiftRightSame(sum, rounding.shift), rounding.result, row, i);
  }

  NarrowRounding rounding;
};

// A place in the windows of the rows that are made at once, and its weight in each.
template <class Sums>
struct SharedTap {
  int row;
  size_t offset;
  std::array<typename Sums::Weight, rows_at_once> weights;
  std::array<bool, rows_at_once> counts;
};

template <class Sums>
std::vector<SharedTap<Sums>> shared_taps(const Convolution& convolution, const Sums& sums,
                                         size_t slots) {
  std::vector<SharedTap<Sums>> taps;
  const int columns = convolution.columns();
  for (int row = 0; row < convolution.rows() + rows_at_once - 1; ++row) {
    for (int x = 0; x < columns; x += Sums::taps_in_term) {
      SharedTap<Sums> tap{row, x * slots, {}, {}};
      for (int k = 0; k < rows_at_once; ++k) {
        if (row - k < 0 || row - k >= convolution.rows()) continue;
        tap.weights[k] =
            sums.weight_of(&convolution.weights->words()[(row - k) * columns + x], columns - x);
        tap.counts[k] = tap.weights[k] != 0;
      }
      if (std::ranges::count(tap.counts, true) > 0) taps.push_back(tap);
    }
  }
  return taps;
}

using Results = std::array<std::byte*, rows_at_once>;

template <class Sums>
void sum_rows(const Sums how, std::span<const SharedTap<Sums>> taps,
              const typename Sums::Term* const* rows, size_t count, const Results results,
              const std::array<Upcoming, rows_at_once>& upcoming, size_t sample_bytes) {
  constexpr size_t vectors = Sums::vectors;
  for_each_group(count, vectors * band_rows, [=](size_t i) HWY_ATTR {
    for (const Upcoming& own : upcoming) {
      for (size_t offset = 0; offset < vectors * band_rows * sample_bytes; offset += 64) {
        prefetch_past(own.input, i * sample_bytes + offset);
        prefetch_past(own.output, i * sample_bytes + offset);
      }
    }
    typename Sums::Vector sums[rows_at_once][vectors];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(16)
    for (size_t v = 0; v < rows_at_once * vectors; ++v)
      sums[v / vectors][v % vectors] = how.start();
    for (const SharedTap<Sums>& tap : taps) {
      typename Sums::Vector terms[vectors];  // NOLINT(modernize-avoid-c-arrays)
      HWY_UNROLL(4)
      for (size_t v = 0; v < vectors; ++v)
        terms[v] = Sums::load(rows[tap.row] + tap.offset + i + v * band_rows);
      HWY_UNROLL(4)
      for (size_t k = 0; k < rows_at_once; ++k) {
        if (!tap.counts[k]) continue;
        const auto weight = Sums::all(tap.weights[k]);
        HWY_UNROLL(4)
        for (size_t v = 0; v < vectors; ++v) Sums::add(terms[v], weight, sums[k][v]);
      }
    }
    // Rows past the strip's end have the last row's place, so that row's own sums are stored last.
    HWY_UNROLL(16)
    for (size_t v = 0; v < rows_at_once * vectors; ++v) {
      const size_t k = rows_at_once - 1 - v / vectors;
      how.store(sums[k][v % vectors], results[k], i + v % vectors * band_rows);
    }
  });
}

template <class Sums>
void convolve_with(const StripTask& task, const Convolution& convolution, const Sums& how,
                   BorderedRows source) {
  const std::vector<SharedTap<Sums>> taps =
      shared_taps(convolution, how, channel_count(task.stage.work));
  RowWriter writer(task, rows_at_once);
  std::vector<const typename Sums::Term*> rows(convolution.rows() + rows_at_once - 1);
  for (int32_t y = task.begin; y < task.end; y += rows_at_once) {
    const int32_t last = std::min(y + rows_at_once, task.end) - 1;
    for (int k = 0; k < std::ssize(rows); ++k)
      rows[k] = source.row<typename Sums::Term>(
          std::min(y - convolution.radius_y + k, last + convolution.radius_y));
    Results results;
    std::array<Upcoming, rows_at_once> upcoming;
    for (int k = 0; k < rows_at_once; ++k) {
      results[k] = writer.start(std::min(y + k, last));
      upcoming[k] = {source.upcoming(last + 1 + k + convolution.radius_y),
                     writer.upcoming(last + 1 + k)};
    }
    sum_rows<Sums>(how, taps, rows.data(), task.row_samples(), results, upcoming,
                   sample_bytes(task.stage.work.sample));
    for (int32_t own = y; own <= last; ++own) writer.finish(own);
  }
}

// Small windows take their samples as they lie, since making terms would cost more than it saves.
void convolve_few_bytes(const StripTask& task, const Convolution& convolution) {
  BorderedRows rows(task, convolution.radius_x, convolution.rows());
  RowWriter writer(task);
  TapPairs pairs;
  pairs.assign(convolution.weights->words(), true);
  const std::ptrdiff_t slots = channel_count(task.stage.work);
  const std::vector<math::u8> zeros(task.row_samples() + least_row_samples);
  std::vector<const void*> taps(convolution.area() + 1, zeros.data());
  const NarrowRounding rounding = last_rounding(convolution.scaling, task.stage.result.sample);
  for (int32_t y = task.begin; y < task.end; ++y) {
    for (int down = 0; down < convolution.rows(); ++down) {
      const auto* const row = rows.row<math::u8>(y - convolution.radius_y + down);
      for (int x = 0; x < convolution.columns(); ++x)
        taps[down * convolution.columns() + x] = row + x * slots;
    }
    weigh_narrow(pairs, taps, Sample::u8, task.row_samples(), rounding, writer.start(y),
                 {rows.upcoming(y + convolution.radius_y + 1), writer.upcoming(y + 1)});
    writer.finish(y);
  }
}

void convolve_strip(const StripTask& task, const Convolution& convolution) {
  constexpr int most_few_taps = 9;
  const Sample type = task.stage.work.sample;
  const size_t slots = channel_count(task.stage.work);
  const int radius = convolution.radius_x;
  const int rows = convolution.rows() + rows_at_once - 1;
  if (type == Sample::f32)
    return convolve_with(task, convolution, FloatSums{convolution.scaling.real_offset},
                         {task, radius, rows});
  if (convolution.is_narrow && convolution.area() <= most_few_taps)
    return convolve_few_bytes(task, convolution);
  const auto widened = [&]<class Term>(Term) HWY_ATTR {
    return BorderedRows(
        task, radius, rows,
        [=](const std::byte* pixels, size_t count, std::byte* terms) HWY_ATTR {
          visit_sample(type, [&]<class T>(T) HWY_ATTR {
            generate(reinterpret_cast<Term*>(terms), 0, count * slots,
                     [samples = reinterpret_cast<const T*>(pixels)](size_t i)
                         HWY_ATTR { return samples[i]; });
          });
        },
        slots * sizeof(Term));
  };
  if (!convolution.is_narrow)
    return convolve_with(task, convolution,
                         DoubleSums{RealScaling(convolution.scaling), task.stage.result.sample},
                         widened(0.0));
  BorderedRows pairs = widened(int32_t{});
  pairs.after_border = [=](std::byte* row, size_t pixels) HWY_ATTR {
    auto* const terms = reinterpret_cast<int32_t*>(row);
    for_each_vector<int32_t>((pixels - 1) * slots, [=](auto d, size_t i) HWY_ATTR {
      hn::StoreU(
          hn::Or(hn::LoadU(d, terms + i), hn::ShiftLeft<16>(hn::LoadU(d, terms + i + slots))), d,
          terms + i);
    });
  };
  convolve_with(task, convolution,
                PairSums{last_rounding(convolution.scaling, task.stage.result.sample)},
                std::move(pairs));
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(convolve_strip);

void filter_strip(const StripTask& task, const Convolution& convolution) {
  if (convolve_three_by_three(task, convolution) || convolve_by_fourier(task, convolution)) return;
  HWY_DYNAMIC_DISPATCH(convolve_strip)(task, convolution);
}

}  // namespace pixfuse::detail::cpu
#endif
