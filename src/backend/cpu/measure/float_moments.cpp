// Exact sums of floats, and of their squares. Doubles add a block's floats exactly if their
// exponents lie close together, and near those of the block before, as they nearly always do.
// Otherwise the block takes more passes.

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cpu/measure/block_totals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/measure/float_moments.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using std::size_t;
using Magnitudes = FloatMoments::Magnitudes;
using At = math::Cells<float>;

// What a pass adds, and in how many doubles.
enum class Terms : std::uint8_t { floats, far_floats, floats_and_squares };

// A double's 53 bits hold a float's 24, 18 of shift, and 9 for the count that each lane adds. A
// square, or one of floats that lie farther apart, is added as two halves of 42 bits.
constexpr int half_bits = 42;
constexpr size_t block_samples = size_t{12} << 9;
constexpr int exponents_in(Terms terms) {
  return terms == Terms::far_floats ? 19 + half_bits : 19;
}

// Each slot's `math::Cells`.
struct SlotCells {
  [[nodiscard]] i64* of(size_t sample) const { return &all[sample % slots * (all.size() / slots)]; }

  std::span<i64> all;
  size_t slots;
};

// The exact totals of floats whose exponents lie in a span, which ends with that of `largest`.
template <Terms Which>
class SpanTotals {
  using Tag = hn::ScalableTag<double>;
  static constexpr size_t lanes = HWY_LANES(double);
  // So many vectors hold whole pixels, and no addition waits for the one before.
  static constexpr size_t ways =
      std::max<size_t>(Which == Terms::floats_and_squares && lanes == 4 ? 3 : 6, 12 / lanes);
  static constexpr size_t stride = ways * lanes;

 public:
  HWY_INLINE explicit SpanTotals(int largest)
      : highest_(math::exponent_of(largest)),
        lowest_(std::max(highest_ - exponents_in(Which) + 1, 1)),
        rounder_(std::ldexp(1.5, 52 + half_bits + power * (lowest_ - 1 + At::unit_exponent))) {
    HWY_UNROLL(12)
    for (Lanes& own : ways_) own = {hn::Zero(Tag()), hn::Set(Tag(), rounder_), hn::Zero(Tag())};
  }

  [[nodiscard]] HWY_INLINE bool spans(Magnitudes block) const {
    return math::exponent_of(block.largest) <= highest_ &&
           (block.least == 0 || block.least >= least());
  }

  // Adds all the floats. The totals mean something only if they span the magnitudes returned.
  HWY_INLINE Magnitudes add_all(const float* samples, size_t count) {
    const hn::CappedTag<math::u32, stride % HWY_LANES(float) == 0 ? HWY_LANES(float) : lanes> d;
    // These are twice the largest magnitude, and 1 less than twice the least that isn't 0.
    auto most = hn::Zero(d);
    auto below_least = hn::Set(d, UINT32_MAX);
    for_each_stride(samples, count, [&](const float* floats) HWY_ATTR {
      HWY_UNROLL(12)
      for (size_t i = 0; i < stride; i += hn::Lanes(d)) {
        const auto twice = hn::ShiftLeft<1>(load_bytes(d, floats + i));
        most = hn::Max(most, twice);
        below_least = hn::Min(below_least, hn::Sub(twice, hn::Set(d, 1)));
      }
      HWY_UNROLL(12)
      for (size_t k = 0; k < ways; ++k) add(hn::LoadU(Floats(), floats + k * lanes), ways_[k]);
    });
    return {static_cast<int>(hn::GetLane(hn::MaxOfLanes(d, most)) / 2),
            static_cast<int>((hn::GetLane(hn::MinOfLanes(d, below_least)) + 1) / 2)};
  }

  // Adds the floats of the span that are at most `largest`. Returns the largest that is below the
  // span, or 0.
  HWY_INLINE int add_span(const float* samples, size_t count, int largest) {
    const hn::Rebind<std::int32_t, Tag> d;
    auto left = hn::Zero(d);
    for_each_stride(samples, count, [&](const float* floats) HWY_ATTR {
      HWY_UNROLL(12)
      for (size_t k = 0; k < ways; ++k) {
        const auto bits = load_bytes(d, floats + k * lanes);
        const auto size = hn::And(bits, hn::Set(d, INT32_MAX));
        const auto is_small = hn::Lt(size, hn::Set(d, least()));
        left = hn::Max(left, hn::IfThenElseZero(is_small, size));
        add(hn::BitCast(Floats(), hn::IfThenZeroElse(
                                      hn::Or(is_small, hn::Gt(size, hn::Set(d, largest))), bits)),
            ways_[k]);
      }
    });
    return hn::GetLane(hn::MaxOfLanes(d, left));
  }

  HWY_INLINE void hand_in(const SlotCells& cells) const {
    if constexpr (Which != Terms::far_floats)
      record(&Lanes::whole, 0, cells, At::sum, lowest_ - 1, 1);
    if constexpr (Which != Terms::floats) {
      const int first = power == 2 ? At::squares : At::sum;
      record(&Lanes::low, 0, cells, first, power * (lowest_ - 1), power);
      record(&Lanes::high, rounder_, cells, first, power * (lowest_ - 1) + half_bits, power);
    }
  }

 private:
  using Floats = hn::Rebind<float, Tag>;
  static constexpr int power = Which == Terms::floats_and_squares ? 2 : 1;  // Of what has halves.

  struct Lanes {
    hn::Vec<Tag> whole;
    hn::Vec<Tag> high;
    hn::Vec<Tag> low;
  };

  [[nodiscard]] HWY_INLINE int least() const { return lowest_ == 1 ? 0 : lowest_ << 23; }

  template <class Visit>
  static HWY_INLINE void for_each_stride(const float* samples, size_t count, const Visit& visit) {
    std::array<float, stride> rest{};
    std::copy(samples + count / stride * stride, samples + count, rest.begin());
    for (size_t i = 0; i < count; i += stride) {
      fetch_ahead(Floats(), samples + i, ways);
      visit(i + stride <= count ? samples + i : rest.data());
    }
  }

  // A square is exact, whether or not it is fused with its sum.
  static HWY_INLINE void add(hn::Vec<Floats> floats, Lanes& own) {
    const auto value = hn::PromoteTo(Tag(), floats);
    if constexpr (Which != Terms::far_floats) own.whole = hn::Add(own.whole, value);
    if constexpr (Which != Terms::floats) {
      const auto plus_term = [=](auto sum) HWY_ATTR {
        return power == 2 ? hn::MulAdd(value, value, sum) : hn::Add(value, sum);
      };
      const auto high = plus_term(own.high);
      own.low = hn::Add(own.low, plus_term(hn::Sub(own.high, high)));
      own.high = high;
    }
  }

  // Adds one total of every lane to the cells from `first` on, at a position in bits.
  HWY_INLINE void record(hn::Vec<Tag> Lanes::*total, double start, const SlotCells& cells,
                         int first, int position, int degree) const {
    const auto scale = hn::Set(Tag(), std::ldexp(1, -position - degree * At::unit_exponent));
    std::array<double, stride> parts;
    HWY_UNROLL(12)
    for (size_t k = 0; k < ways; ++k)
      hn::StoreU(hn::Mul(hn::Sub(ways_[k].*total, hn::Set(Tag(), start)), scale), Tag(),
                 &parts[k * lanes]);
    for (size_t slot = 0; slot < cells.slots; ++slot) {
      i64 sum = 0;
      for (size_t i = slot; i < stride; i += cells.slots) sum += static_cast<i64>(parts[i]);
      for (int cell = position / 32; cell < position / 32 + 3; ++cell)
        cells.of(slot)[first + cell] += math::cell_share(sum, position, cell);
    }
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.
  Lanes ways_[ways];
  int highest_;
  int lowest_;
  double rounder_;  // A sum that starts at this keeps only the high half of each term.
};

// Notes the floats that aren't finite, and returns the largest magnitude among the others.
int note_infinities(const float* samples, size_t count, const SlotCells& cells) {
  int largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const int size = math::to_bits(samples[i]) & INT32_MAX;
    if (size < math::float_infinity_bits) {
      largest = std::max(largest, size);
      continue;
    }
    cells.of(i)[At::rising] |= static_cast<int>(math::rises(samples[i]));
    cells.of(i)[At::falling] |= static_cast<int>(math::rises(-samples[i]));
  }
  return largest;
}

// Adds a block in one pass, if its floats lie in the span that ends with `expected.largest`. Either
// way, `expected` becomes the block's own magnitudes.
template <Terms Which>
bool add_as_expected(const float* samples, size_t count, Magnitudes& expected,
                     const SlotCells& cells) {
  SpanTotals<Which> totals(std::min(expected.largest, math::float_infinity_bits - 1));
  expected = totals.add_all(samples, count);
  if (!totals.spans(expected)) return false;
  totals.hand_in(cells);
  return true;
}

template <Terms Which>
void add_span_by_span(const float* samples, size_t count, int largest, const SlotCells& cells) {
  if (largest >= math::float_infinity_bits) largest = note_infinities(samples, count, cells);
  while (largest != 0) {
    SpanTotals<Which> totals(largest);
    largest = totals.add_span(samples, count, largest);
    totals.hand_in(cells);
  }
}

bool is_close(Magnitudes block) {
  return math::exponent_of(block.largest) - math::exponent_of(block.least) <
         exponents_in(Terms::floats);
}

void add_floats(Magnitudes& last, const float* samples, size_t count, size_t slots,
                bool has_squares, std::span<i64> all) {
  const SlotCells cells{all, slots};
  for (size_t length = 0; count > 0; samples += length, count -= length) {
    length = std::min(count, block_samples);
    const auto add = has_squares      ? add_as_expected<Terms::floats_and_squares>
                     : is_close(last) ? add_as_expected<Terms::floats>
                                      : add_as_expected<Terms::far_floats>;
    if (add(samples, length, last, cells)) continue;
    (has_squares ? add_span_by_span<Terms::floats_and_squares>
                 : add_span_by_span<Terms::far_floats>)(samples, length, last.largest, cells);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_floats);

void FloatMoments::add(const float* samples, std::size_t count, std::size_t slots, bool has_squares,
                       std::span<math::i64> cells) {
  HWY_DYNAMIC_DISPATCH(add_floats)(last_block_, samples, count, slots, has_squares, cells);
}

}  // namespace pixfuse::detail::cpu
#endif
