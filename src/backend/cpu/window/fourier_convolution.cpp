// Large convolutions of integers. A Fourier transform down the columns leaves, for each frequency,
// one row to convolve with one row of weights. A vector's lanes are neighbouring columns, so
// nothing is transposed. Two pieces of a band of rows go through at once, as the real and imaginary
// parts.
//
// The results are exact. The transforms err by far less than a level, and a sum that comes too near
// to being rounded the other way is made again from its taps.

#include "backend/cpu/window/fourier_convolution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/fourier_convolution.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;
using Tag = hn::ScalableTag<double>;
using Reals = hn::Vec<Tag>;
constexpr size_t lanes = HWY_LANES(double);

// A complex number in each lane. In memory, the imaginary parts lie `gap` after the real ones.
struct Complexes {
  static HWY_INLINE Complexes load(const double* from, size_t gap = lanes) {
    return {hn::LoadU(Tag(), from), hn::LoadU(Tag(), from + gap)};
  }
  static HWY_INLINE Complexes all(std::complex<double> value) {
    return {hn::Set(Tag(), value.real()), hn::Set(Tag(), value.imag())};
  }
  HWY_INLINE void store(double* to, size_t gap = lanes) const {
    hn::StoreU(re, Tag(), to);
    hn::StoreU(im, Tag(), to + gap);
  }
  [[nodiscard]] HWY_INLINE Complexes plus(const Complexes& b) const {
    return {hn::Add(re, b.re), hn::Add(im, b.im)};
  }
  [[nodiscard]] HWY_INLINE Complexes minus(const Complexes& b) const {
    return {hn::Sub(re, b.re), hn::Sub(im, b.im)};
  }
  [[nodiscard]] HWY_INLINE Complexes times(const Complexes& b) const {
    return {hn::NegMulAdd(im, b.im, hn::Mul(re, b.re)), hn::MulAdd(im, b.re, hn::Mul(re, b.im))};
  }
  HWY_INLINE void add_product(const Complexes& a, const Complexes& b) {
    re = hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, re));
    im = hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, im));
  }

  Reals re;
  Reals im;
};

// Columns of complex numbers, one to a lane, and their transforms in place. The frequencies lie in
// the order of their reversed bits, and the inverse doesn't divide by the length.
class FourierColumns {
 public:
  explicit FourierColumns(size_t length)
      : length_(length), memory_(2 * length * lanes * sizeof(double)) {
    for (size_t i = 0; i < length / 2; ++i)
      turns_.push_back(std::polar(
          1.0, -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length)));
  }

  [[nodiscard]] double* at(size_t row) const { return memory_.data<double>() + 2 * lanes * row; }

  void transform() const {
    for (size_t half = length_ / 2; half > 0; half /= 2) {
      for_each_pair(half, false,
                    [](const Complexes& a, const Complexes& b, const Complexes& turn, double* first,
                       double* second) HWY_ATTR {
                      a.plus(b).store(first);
                      a.minus(b).times(turn).store(second);
                    });
    }
  }

  void invert() const {
    for (size_t half = 1; half < length_; half *= 2) {
      for_each_pair(half, true,
                    [](const Complexes& a, const Complexes& b, const Complexes& turn, double* first,
                       double* second) HWY_ATTR {
                      const Complexes turned = b.times(turn);
                      a.plus(turned).store(first);
                      a.minus(turned).store(second);
                    });
    }
  }

 private:
  template <class Butterfly>
  HWY_INLINE void for_each_pair(size_t half, bool turns_back, const Butterfly butterfly) const {
    const size_t step = length_ / (2 * half);
    double* const end = at(length_);
    for (size_t i = 0; i < half; ++i) {
      const Complexes turn =
          Complexes::all(turns_back ? std::conj(turns_[i * step]) : turns_[i * step]);
      for (double* first = at(i); first < end - 2 * lanes * half; first += 4 * lanes * half) {
        double* const second = first + 2 * lanes * half;
        butterfly(Complexes::load(first), Complexes::load(second), turn, first, second);
      }
    }
  }

  size_t length_;
  Buffer memory_;
  std::vector<std::complex<double>> turns_;
};

// How the sums are turned into levels.
struct Rounding {
  Rounding(const Convolution& convolution, Sample source, size_t length)
      : exact(convolution.scaling), bias(exact.bias) {
    double gain = 0;
    math::u32 bits = 0;
    for (const int32_t weight : convolution.weights->words()) {
      gain += std::abs(weight * exact.unit);
      bits |= static_cast<math::u32>(weight);
    }
    // Each of the three transforms errs by less than 2^6 roundings, and the sum across by two for
    // each tap. Those count against the norm of a column of the largest samples.
    const double norm = std::sqrt(2.0 * static_cast<double>(length)) * (full_scale(source) + 1);
    doubt = std::ldexp((256.0 + 4 * convolution.columns()) * (norm * gain + std::abs(bias)), -52);
    // Exact sums lie on a grid. If that is coarse, half a step settles every doubt.
    double grid = std::min(std::ldexp(exact.unit, std::countr_zero(bits)), 1.0);
    while (std::fmod(bias, grid) != 0) grid /= 2;
    if (grid > 2 * doubt) {
      bias += grid / 2;
      doubt = 0;
    }
  }

  RealScaling exact;
  double bias;
  double doubt;  // A sum that is nearer than this to a whole number may have the wrong floor.
};

template <class Source, class Result>
class FourierStrip {
 public:
  FourierStrip(const StripTask& task, const Convolution& convolution, size_t length,
               const Rounding& rounding)
      : task_(task),
        convolution_(convolution),
        rounding_(rounding),
        length_(length),
        slots_(channel_count(task.stage.work)),
        taps_(convolution.columns()),
        piece_(
            round_up(ceil_div(task.row_samples(), 2 * ceil_div(task.row_samples(), 2 * most_piece)),
                     vectors * lanes)),
        reach_(round_up(piece_ + (taps_ - 1) * slots_, lanes)),
        gap_(((reach_ / 8 + 1) | 1) * 8),
        columns_(length),
        spectrum_(2 * length * gap_ * sizeof(double)),
        rows_(length),
        results_(length) {
    transform_weights();
  }

  void run() {
    const auto height = static_cast<int32_t>(length_) - convolution_.rows() + 1;
    BorderedRows source(task_, convolution_.radius_x, static_cast<int>(length_));
    RowWriter writer(task_, height);
    const size_t count = task_.row_samples();
    for (int32_t top = task_.begin; top < task_.end; top += height) {
      const int32_t made = std::min(height, task_.end - top);
      for (int32_t i = 0; i < std::ssize(rows_); ++i)
        rows_[i] = source.row<Source>(top - convolution_.radius_y +
                                      std::min(i, made + convolution_.rows() - 2));
      for (int32_t i = 0; i < made; ++i) results_[i] = writer.start<Result>(top + i);
      for (size_t first = 0; first < count; first += 2 * piece_) {
        const Starts starts{std::min(first, count - piece_),
                            std::min(first + piece_, count - piece_)};
        transform_pieces(starts);
        for (size_t frequency = 0; frequency < length_; ++frequency) convolve_row(frequency);
        store_pieces(starts, made);
        stop_if_interrupted();
      }
      for (int32_t i = 0; i < made; ++i) writer.finish(top + i);
    }
  }

 private:
  using Starts = std::array<size_t, 2>;
  static constexpr size_t most_piece = 256;
  static constexpr size_t vectors = 4;

  [[nodiscard]] double* spectrum_at(size_t frequency, size_t x) const {
    return spectrum_.data<double>() + 2 * gap_ * frequency + x;
  }

  // The weights' rows go in backwards, since a window's taps count from its top.
  void transform_weights() {
    const std::span<const int32_t> weights = convolution_.weights->words();
    weights_.resize(length_ * taps_);
    for (size_t first = 0; first < taps_; first += lanes) {
      const size_t count = std::min(lanes, taps_ - first);
      std::fill(columns_.at(0), columns_.at(length_), 0);
      for (size_t row = 0; row < weights.size() / taps_; ++row) {
        for (size_t i = 0; i < count; ++i)
          columns_.at((length_ - row) % length_)[i] = weights[row * taps_ + first + i] *
                                                      rounding_.exact.unit /
                                                      static_cast<double>(length_);
      }
      columns_.transform();
      for (size_t row = 0; row < length_; ++row) {
        for (size_t i = 0; i < count; ++i)
          weights_[row * taps_ + first + i] = {columns_.at(row)[i], columns_.at(row)[lanes + i]};
      }
    }
  }

  void transform_pieces(const Starts starts) {
    const hn::Rebind<int32_t, Tag> integers;
    for (size_t x = 0; x < reach_; x += lanes) {
      for (size_t y = 0; y < length_; ++y) {
        const auto load = [&](size_t start) HWY_ATTR {
          return hn::PromoteTo(Tag(), load_wide(integers, rows_[y] + start + x));
        };
        Complexes{load(starts[0]), load(starts[1])}.store(columns_.at(y));
      }
      columns_.transform();
      for (size_t y = 0; y < length_; ++y)
        Complexes::load(columns_.at(y)).store(spectrum_at(y, x), gap_);
    }
  }

  // No result reads to the left of its own place, so the row is overwritten from left to right.
  void convolve_row(size_t frequency) const {
    const std::complex<double>* const weights = &weights_[frequency * taps_];
    const size_t gap = gap_;
    for (size_t x = 0; x < piece_; x += vectors * lanes) {
      double* const place = spectrum_at(frequency, x);
      Complexes sums[vectors];  // NOLINT(modernize-avoid-c-arrays)
      HWY_UNROLL(4)
      for (Complexes& sum : sums) sum = Complexes::all(0);
      for (size_t k = 0; k < taps_; ++k) {
        const Complexes weight = Complexes::all(weights[k]);
        HWY_UNROLL(4)
        for (size_t v = 0; v < vectors; ++v)
          sums[v].add_product(Complexes::load(place + k * slots_ + v * lanes, gap), weight);
      }
      HWY_UNROLL(4)
      for (size_t v = 0; v < vectors; ++v) sums[v].store(place + v * lanes, gap);
    }
  }

  void store_pieces(const Starts starts, size_t made) {
    const Tag d;
    const hn::Rebind<Result, Tag> narrow;
    const Reals bias = hn::Set(d, rounding_.bias);
    const Reals most_sure = hn::Set(d, 0.5 - rounding_.doubt);
    const Reals lowest = hn::Set(d, std::numeric_limits<Result>::lowest());
    const Reals highest = hn::Set(d, std::numeric_limits<Result>::max());
    for (size_t x = 0; x < piece_; x += lanes) {
      for (size_t y = 0; y < length_; ++y)
        Complexes::load(spectrum_at(y, x), gap_).store(columns_.at(y));
      columns_.invert();
      for (size_t y = 0; y < made; ++y) {
        for (size_t part = 0; part < 2; ++part) {
          const Reals sum = hn::Add(hn::LoadU(d, columns_.at(y) + part * lanes), bias);
          Reals level = hn::Floor(sum);
          const Reals off_centre = hn::Abs(hn::Sub(hn::Sub(sum, level), hn::Set(d, 0.5)));
          if (HWY_UNLIKELY(!hn::AllFalse(d, hn::Gt(off_centre, most_sure))))
            level = hn::Floor(exact_sums(y, starts[part] + x));
          const auto whole =
              hn::DemoteTo(hn::Rebind<int32_t, Tag>(), hn::Min(hn::Max(level, lowest), highest));
          hn::StoreU(hn::DemoteTo(narrow, whole), narrow, results_[y] + starts[part] + x);
        }
      }
    }
  }

  [[nodiscard]] HWY_INLINE Reals exact_sums(size_t y, size_t x) const {
    const std::span<const int32_t> weights = convolution_.weights->words();
    Reals sums = hn::Set(Tag(), rounding_.exact.bias);
    for (size_t k = 0; k < weights.size(); ++k) {
      const auto samples =
          load_wide(hn::Rebind<int32_t, Tag>(), rows_[y + k / taps_] + x + k % taps_ * slots_);
      sums = hn::MulAdd(hn::PromoteTo(Tag(), samples),
                        hn::Set(Tag(), weights[k] * rounding_.exact.unit), sums);
    }
    return sums;
  }

  const StripTask& task_;
  const Convolution& convolution_;
  Rounding rounding_;
  size_t length_;  // Of the transform.
  size_t slots_;
  size_t taps_;   // The kernel's columns.
  size_t piece_;  // The samples across one piece of the result.
  size_t reach_;  // The samples across the source that one piece reads.
  // The doubles from a frequency's real parts to its imaginary parts. They fill an odd number of
  // cache lines, so that the spectrum's rows fall in different sets of the cache.
  size_t gap_;
  FourierColumns columns_;
  Buffer spectrum_;
  std::vector<std::complex<double>> weights_;  // A row for each frequency.
  std::vector<const Source*> rows_;
  std::vector<Result*> results_;
};

// The cheapest length of transform for a strip, or 0 if summing the taps is cheaper. The unit of
// cost is one tap of doubles.
size_t best_length(const StripTask& task, const Convolution& convolution) {
  const std::span<const int32_t> weights = convolution.weights->words();
  const double taps = static_cast<double>(std::ssize(weights) - std::ranges::count(weights, 0));
  const int32_t height = task.end - task.begin;
  double least = height * taps / (convolution.is_narrow ? 3.5 : 1);
  size_t best = 0;
  const int shortest =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(convolution.rows()) + 1));
  for (int length = std::max(shortest, 16); length <= std::max(4 * shortest, 64); length *= 2) {
    const double cost =
        static_cast<double>(ceil_div(height, length - convolution.rows() + 1) * length) *
        (2.2 * convolution.columns() + 8.0 * std::log2(length));
    if (cost < least) best = length;
    least = std::min(least, cost);
  }
  return best;
}

bool fourier_strip(const StripTask& task, const Convolution& convolution) {
  const size_t length =
      task.row_samples() >= least_row_samples ? best_length(task, convolution) : 0;
  if (length == 0) return false;
  const Rounding rounding(convolution, task.stage.work.sample, length);
  if (rounding.doubt > 0x1p-12) return false;
  return visit_sample(task.stage.work.sample, [&]<class Source>(Source) HWY_ATTR {
    return visit_sample(task.stage.result.sample, [&]<class Result>(Result) HWY_ATTR {
      // A result has the source's type, or else is signed.
      constexpr bool is_known = std::is_integral_v<Source> && (std::is_same_v<Result, Source> ||
                                                               std::is_same_v<Result, math::s16>);
      if constexpr (is_known)
        FourierStrip<Source, Result>(task, convolution, length, rounding).run();
      return is_known;
    });
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(fourier_strip);

// The offset has more fraction bits than a sum. Those bits can't change how the sum rounds, so the
// bias drops them.
RealScaling::RealScaling(const math::Scaling& scaling) : unit(std::ldexp(1, -scaling.last_bits)) {
  const int bits = scaling.fraction_bits + scaling.last_bits;
  const int idle_bits = std::min(scaling.fraction_bits, bits);
  bias =
      std::ldexp(static_cast<double>((scaling.offset + (math::i64{1} << bits >> 1)) >> idle_bits),
                 idle_bits - bits);
}

bool convolve_by_fourier(const StripTask& task, const Convolution& convolution) {
  return task.stage.work.sample != Sample::f32 &&
         HWY_DYNAMIC_DISPATCH(fourier_strip)(task, convolution);
}

}  // namespace pixfuse::detail::cpu
#endif
