// Convolutions. Each source row is first turned into terms that a vector can take as they are:
// floats, doubles, or pairs of 8-bit samples. Two rows of the result are made at once, and share
// their loads.

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/resample/weighted_sums.hpp"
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

template <class T>
HWY_INLINE void store_saturated(Column levels, std::byte* to) {
  const hn::Rebind<T, ColumnTag> narrow;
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
  static constexpr size_t vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;

  // The offset has more fraction bits than a sum, and those can't change how the sum rounds.
  DoubleSums(const math::Scaling& scaling, Sample type)
      : unit(std::ldexp(1, -scaling.last_bits)), result(type) {
    const int bits = scaling.fraction_bits + scaling.last_bits;
    const int idle_bits = std::min(scaling.fraction_bits, bits);
    bias =
        std::ldexp(static_cast<double>((scaling.offset + (math::i64{1} << bits >> 1)) >> idle_bits),
                   idle_bits - bits);
  }

  [[nodiscard]] Weight weight_of(const int32_t* weights, int /*count*/) const {
    return *weights * unit;
  }
  static HWY_INLINE Vector all(double value) { return Doubles::all(value); }
  [[nodiscard]] HWY_INLINE Vector start() const { return all(bias); }
  static HWY_INLINE Vector load(const Term* terms) { return Doubles::load(terms); }
  static HWY_INLINE void add(const Vector& terms, const Vector& weight, Vector& sum) {
    sum.add_product(terms, weight);
  }
  HWY_INLINE void store(const Vector& sum, std::byte* row, size_t i) const {
    store_saturated(sum.floor(), result, row, i);
  }

  double unit;
  Sample result;
  double bias;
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

// A place in the window of two rows of the result, and its weight in each.
template <class Sums>
struct SharedTap {
  int row;
  size_t offset;
  std::array<typename Sums::Weight, 2> weights;
  std::array<bool, 2> counts;
};

template <class Sums>
std::vector<SharedTap<Sums>> shared_taps(const Convolution& convolution, const Sums& sums,
                                         size_t slots) {
  std::vector<SharedTap<Sums>> taps;
  const int columns = convolution.columns();
  for (int row = 0; row <= convolution.rows(); ++row) {
    for (int x = 0; x < columns; x += Sums::taps_in_term) {
      SharedTap<Sums> tap{row, x * slots, {}, {}};
      for (int k = 0; k < 2; ++k) {
        if (row - k < 0 || row - k >= convolution.rows()) continue;
        tap.weights[k] =
            sums.weight_of(&convolution.weights->words()[(row - k) * columns + x], columns - x);
        tap.counts[k] = tap.weights[k] != 0;
      }
      if (tap.counts[0] || tap.counts[1]) taps.push_back(tap);
    }
  }
  return taps;
}

template <class Sums>
void sum_two_rows(const Sums how, std::span<const SharedTap<Sums>> taps,
                  const typename Sums::Term* const* rows, size_t count,
                  std::array<std::byte*, 2> results) {
  constexpr size_t vectors = Sums::vectors;
  for_each_group(count, vectors * band_rows, [=](size_t i) HWY_ATTR {
    typename Sums::Vector sums[2][vectors];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(8)
    for (size_t v = 0; v < 2 * vectors; ++v) sums[v / vectors][v % vectors] = how.start();
    for (const SharedTap<Sums>& tap : taps) {
      typename Sums::Vector terms[vectors];  // NOLINT(modernize-avoid-c-arrays)
      HWY_UNROLL(4)
      for (size_t v = 0; v < vectors; ++v)
        terms[v] = Sums::load(rows[tap.row] + tap.offset + i + v * band_rows);
      HWY_UNROLL(2)
      for (size_t k = 0; k < 2; ++k) {
        // Integers add nothing with no weight, but a float that isn't finite would.
        if (std::is_same_v<Sums, FloatSums> && !tap.counts[k]) continue;
        const auto weight = Sums::all(tap.weights[k]);
        HWY_UNROLL(4)
        for (size_t v = 0; v < vectors; ++v) Sums::add(terms[v], weight, sums[k][v]);
      }
    }
    // An odd last row has the place of both, so its own sums are stored second.
    HWY_UNROLL(8)
    for (size_t v = 0; v < 2 * vectors; ++v)
      how.store(sums[1 - v / vectors][v % vectors], results[1 - v / vectors],
                i + v % vectors * band_rows);
  });
}

template <class Sums>
void convolve_with(const StripTask& task, const Convolution& convolution, const Sums& how,
                   BorderedRows source) {
  const std::vector<SharedTap<Sums>> taps =
      shared_taps(convolution, how, channel_count(task.stage.work));
  RowWriter writer(task, 2);
  std::vector<const typename Sums::Term*> rows(convolution.rows() + 1);
  for (int32_t y = task.begin; y < task.end; y += 2) {
    const int32_t next = std::min(y + 1, task.end - 1);
    for (int k = 0; k < std::ssize(rows); ++k)
      rows[k] = source.row<typename Sums::Term>(
          std::min(y - convolution.radius_y + k, next + convolution.radius_y));
    sum_two_rows<Sums>(how, taps, rows.data(), task.row_samples(),
                       {writer.start(y), writer.start(next)});
    for (int32_t own = y; own <= next; ++own) writer.finish(own);
  }
}

struct WholeTap {
  int row;
  size_t offset;
  std::int16_t weight;
  const math::u8* samples = nullptr;
};

template <class Result>
void sum_in_16_bits(std::span<const WholeTap> taps, std::int16_t offset, size_t count,
                    Result* result) {
  const hn::ScalableTag<std::int16_t> d;
  const hn::Rebind<Result, decltype(d)> results;
  constexpr size_t lanes = hn::MaxLanes(d);
  for_each_group(count, 2 * lanes, [=](size_t i) HWY_ATTR {
    auto early = hn::Set(d, offset);
    auto late = early;
    for (const WholeTap& tap : taps) {
      const auto weight = hn::Set(d, tap.weight);
      early = hn::Add(early, hn::Mul(weight, load_wide(d, tap.samples + i)));
      late = hn::Add(late, hn::Mul(weight, load_wide(d, tap.samples + i + lanes)));
    }
    const auto store = [=](auto sum, Result* to) HWY_ATTR {
      if constexpr (sizeof(Result) == 1) {
        hn::StoreU(hn::DemoteTo(results, sum), results, to);
      } else {
        hn::StoreU(sum, d, to);
      }
    };
    store(early, result + i);
    store(late, result + i + lanes);
  });
}

// Takes 8-bit samples and small whole weights, as edge filters have, or returns false.
bool convolve_in_16_bits(const StripTask& task, const Convolution& convolution) {
  const Sample type = task.stage.result.sample;
  const size_t slots = channel_count(task.stage.work);
  std::vector<WholeTap> taps;
  math::i64 most = std::abs(convolution.scaling.offset);
  for (int i = 0; const int32_t weight : convolution.weights->words()) {
    if (weight != 0)
      taps.push_back({i / convolution.columns(), i % convolution.columns() * slots,
                      static_cast<std::int16_t>(weight)});
    most += math::i64{255} * std::abs(weight);
    ++i;
  }
  if (convolution.scaling.last_bits != 0 || most > INT16_MAX || type == Sample::u16) return false;
  const auto offset = static_cast<std::int16_t>(convolution.scaling.offset);
  BorderedRows source(task, convolution.radius_x, convolution.rows());
  RowWriter writer(task);
  std::vector<const math::u8*> rows(convolution.rows());
  for (int32_t y = task.begin; y < task.end; ++y) {
    std::shift_left(rows.begin(), rows.end(), 1);
    for (int k = y == task.begin ? 0 : convolution.rows() - 1; k < convolution.rows(); ++k)
      rows[k] = source.row<math::u8>(y - convolution.radius_y + k);
    for (WholeTap& tap : taps) tap.samples = rows[tap.row] + tap.offset;
    type == Sample::u8
        ? sum_in_16_bits(taps, offset, task.row_samples(), writer.start<math::u8>(y))
        : sum_in_16_bits(taps, offset, task.row_samples(), writer.start<math::s16>(y));
    writer.finish(y);
  }
  return true;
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
    weigh_narrow(pairs, taps, Sample::u8, task.row_samples(), rounding, writer.start(y));
    writer.finish(y);
  }
}

void convolve_strip(const StripTask& task, const Convolution& convolution) {
  constexpr int most_few_taps = 9;
  const Sample type = task.stage.work.sample;
  const size_t slots = channel_count(task.stage.work);
  const int radius = convolution.radius_x;
  const int rows = convolution.rows() + 1;
  if (type == Sample::f32)
    return convolve_with(task, convolution, FloatSums{convolution.scaling.real_offset},
                         {task, radius, rows});
  if (convolution.is_narrow && convolve_in_16_bits(task, convolution)) return;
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
                         DoubleSums(convolution.scaling, task.stage.result.sample), widened(0.0));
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
  HWY_DYNAMIC_DISPATCH(convolve_strip)(task, convolution);
}

}  // namespace pixfuse::detail::cpu
#endif
