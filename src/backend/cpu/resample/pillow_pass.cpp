// One of the two passes of a resize that matches Pillow's. Its weights are too long for products of
// 16-bit terms, so each is split in two halves, whose sums are joined at the end. A pass across
// transposes a band of rows, so that it too can give one weight to a whole vector.

#include "backend/cpu/resample/pillow_pass.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/pillow_pass.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

constexpr int weight_bits = Resampling::pillow_bits;
constexpr int low_bits = weight_bits / 2;
// A cell is so many samples, which get one weight together. In a pass down they are neighbours in a
// row, and in a pass across they are one column of a band of as many rows.
constexpr size_t cell = 16;

// The halves of two neighbouring weights. The first weight's are in the low 16 bits of each word.
struct WeightPair {
  int32_t high;
  int32_t low;
};

void append_pairs(std::span<const int32_t> weights, std::vector<WeightPair>& pairs) {
  constexpr int32_t low_mask = (1 << low_bits) - 1;
  for (size_t k = 0; k < weights.size(); k += 2) {
    const int32_t a = weights[k];
    const int32_t b = k + 1 < weights.size() ? weights[k + 1] : 0;
    pairs.push_back({(b >> low_bits) * 65536 + ((a >> low_bits) & 0xffff),
                     (b & low_mask) * 65536 + (a & low_mask)});
  }
}

#if HWY_TARGET == HWY_SCALAR

template <class Tap>
HWY_INLINE void weigh_cell(std::span<const WeightPair> pairs, const Tap tap, u8* result) {
  for (size_t i = 0; i < cell; ++i) {
    int32_t high = 1 << (weight_bits - low_bits - 1);
    int32_t low = 0;
    for (size_t k = 0; k < pairs.size(); ++k) {
      const auto products = [&](int32_t halves) {
        return tap(2 * k)[i] * static_cast<std::int16_t>(halves) +
               tap(2 * k + 1)[i] * (halves >> 16);
      };
      high += products(pairs[k].high);
      low += products(pairs[k].low);
    }
    result[i] = math::saturate<u8>((high + (low >> low_bits)) >> (weight_bits - low_bits));
  }
}

template <class From, class To>
HWY_INLINE void transpose_cells(const From from, const To to) {
  for (size_t i = 0; i < cell * cell; ++i) to(i / cell)[i % cell] = from(i % cell)[i / cell];
}

#else

// Makes a cell of results. tap(k) gives the cell that the k-th weight multiplies.
template <class Tap>
HWY_INLINE void weigh_cell(std::span<const WeightPair> pairs, const Tap tap, u8* result) {
  const hn::CappedTag<std::int16_t, cell> d;
  const hn::RepartitionToWide<decltype(d)> wide;
  const hn::Rebind<u8, decltype(d)> bytes;
  for (size_t i = 0; i < cell; i += hn::Lanes(d)) {
    auto first_high = hn::Set(wide, 1 << (weight_bits - low_bits - 1));
    auto second_high = first_high;
    auto first_low = hn::Zero(wide);
    auto second_low = first_low;
    for (size_t k = 0; k < pairs.size(); ++k) {
      const auto a = load_wide(d, tap(2 * k) + i);
      const auto b = load_wide(d, tap(2 * k + 1) + i);
      const auto first = hn::InterleaveLower(d, a, b);
      const auto second = hn::InterleaveUpper(d, a, b);
      const auto high = hn::Set(wide, pairs[k].high);
      const auto low = hn::Set(wide, pairs[k].low);
      first_high = add_products(wide, first, high, first_high);
      second_high = add_products(wide, second, high, second_high);
      first_low = add_products(wide, first, low, first_low);
      second_low = add_products(wide, second, low, second_low);
    }
    const auto join = [](auto high, auto low) HWY_ATTR {
      return hn::ShiftRight<weight_bits - low_bits>(hn::Add(high, hn::ShiftRight<low_bits>(low)));
    };
    const auto packed =
        hn::ReorderDemote2To(d, join(first_high, first_low), join(second_high, second_low));
    hn::StoreU(hn::DemoteTo(bytes, packed), bytes, result + i);
  }
}

// Transposes a square of cells. Interleaving the first half with the second, four times, does that.
template <class From, class To>
HWY_INLINE void transpose_cells(const From from, const To to) {
  const hn::Full128<u8> d;
  std::array<hn::Vec<decltype(d)>, cell> cells;
  HWY_UNROLL(16)
  for (size_t i = 0; i < cell; ++i) cells[i] = hn::LoadU(d, from(i));
  HWY_UNROLL(4)
  for (int round = 0; round < 4; ++round) {
    const auto before = cells;
    HWY_UNROLL(8)
    for (size_t i = 0; i < cell / 2; ++i) {
      cells[2 * i] = hn::InterleaveLower(d, before[i], before[i + cell / 2]);
      cells[2 * i + 1] = hn::InterleaveUpper(d, before[i], before[i + cell / 2]);
    }
  }
  HWY_UNROLL(16)
  for (size_t i = 0; i < cell; ++i) hn::StoreU(cells[i], d, to(i));
}

#endif

void pass_down(const StripTask& task, const Resampling& resampling) {
  const Axis& down = resampling.down;
  RowReader reader(task, down.taps);
  RowWriter writer(task);
  std::vector<const u8*> rows;
  std::vector<int32_t> weights;
  std::vector<WeightPair> pairs;
  for (int32_t y = task.begin; y < task.end; ++y) {
    rows.clear();
    weights.clear();
    pairs.clear();
    for (int32_t from = down.first(y); const int32_t weight : down.weights(y)) {
      if (weight != 0) {
        rows.push_back(reinterpret_cast<const u8*>(reader.row(from)));
        weights.push_back(weight);
      }
      ++from;
    }
    if (rows.size() % 2 == 1) rows.push_back(rows.back());
    append_pairs(weights, pairs);
    for_each_group(task.row_samples(), cell,
                   [taps = rows.data(), own = std::span<const WeightPair>(pairs),
                    result = writer.start<u8>(y)](size_t i) HWY_ATTR {
                     weigh_cell(
                         own, [=](size_t k) { return taps[k] + i; }, result + i);
                   });
    writer.finish(y);
  }
}

// Weighs a band of rows across, a block of results at a time, so that the transposed samples stay
// in the first-level cache.
class BandWeigher {
 public:
  BandWeigher(const StripTask& task, const Axis& axis)
      : axis_(axis),
        slots_(channel_count(task.stage.work)),
        pair_count_(ceil_div(axis.taps, 2)),
        source_samples_(std::max<std::int64_t>(task.input.width * slots_, cell)),
        width_(task.width()),
        block_(static_cast<int32_t>(
            std::max<double>(2 * cell, 1024 / std::max(axis.step, 1.0) / slots_))) {
    static char owner;
    pairs_ = std::static_pointer_cast<const std::vector<WeightPair>>(
        axis.lines->copy_without_waiting(&owner, [&] {
          auto pairs = std::make_shared<std::vector<WeightPair>>();
          for (int32_t x = 0; x < axis.results(); ++x) append_pairs(axis.weights(x), *pairs);
          return pairs;
        }));
  }

  void weigh(const std::array<const u8*, cell>& sources, const std::array<u8*, cell>& results) {
    // The last block takes the remainder too, so that none is shorter than a cell.
    for (int32_t x = 0, count = 0; x < width_; x += count) {
      count = width_ - x < 2 * block_ ? width_ - x : block_;
      const u8* const first_tap = transposed(sources, x, count);
      made_.resize(std::max<size_t>(made_.size(), (count * slots_ + cell) * cell));
      weigh_block(first_tap, x, count);
      for_each_group(count * slots_, cell,
                     [&, made = made_.data(), done = x * slots_](size_t i) HWY_ATTR {
                       transpose_cells([=](size_t k) { return made + (i + k) * cell; },
                                       [&](size_t k) { return results[k] + done + i; });
                     });
    }
  }

 private:
  // Makes a cell of each column of samples that some results tap, and returns the first. The taps
  // past the picture's edges have no weight, so their cells may hold anything.
  const u8* transposed(const std::array<const u8*, cell>& sources, int32_t x, int32_t count) {
    constexpr auto slack = static_cast<std::int64_t>(cell);
    const std::int64_t first = axis_.first(x) * slots_;
    const std::int64_t end = (axis_.first(x + count - 1) + 2 * pair_count_) * slots_;
    const std::int64_t from = std::clamp<std::int64_t>(first, 0, source_samples_ - slack);
    columns_.resize(std::max<size_t>(columns_.size(), (end - first + 2 * slack) * cell));
    u8* const first_cell = &columns_[cell * cell];
    for_each_group(std::min(end, source_samples_) - from, cell,
                   [&, cells = first_cell + (from - first) * slack, from](size_t i) HWY_ATTR {
                     transpose_cells([&](size_t k) { return sources[k] + from + i; },
                                     [=](size_t k) { return cells + (i + k) * cell; });
                   });
    return first_cell;
  }

  void weigh_block(const u8* first_tap, int32_t x, int32_t count) {
    const size_t pixel_bytes = slots_ * cell;
    const size_t pair_count = pair_count_;
    const size_t line_words = Axis::header_words + axis_.taps;
    const int32_t* line = &axis_.lines->words()[x * line_words];
    const WeightPair* pairs = &(*pairs_)[x * pair_count];
    const int32_t first = *line;
    u8* made = made_.data();
    for (int32_t i = 0; i < count; ++i, line += line_words, pairs += pair_count) {
      const u8* taps = first_tap + (*line - first) * pixel_bytes;
      for (const u8* const end = made + pixel_bytes; made < end; made += cell, taps += cell)
        weigh_cell(
            {pairs, pair_count}, [=](size_t k) { return taps + k * pixel_bytes; }, made);
    }
  }

  const Axis& axis_;
  std::int64_t slots_;
  std::int64_t pair_count_;
  std::int64_t source_samples_;
  int32_t width_;
  int32_t block_;
  std::shared_ptr<const std::vector<WeightPair>> pairs_;
  std::vector<u8> columns_;
  std::vector<u8> made_;
};

void pass_across(const StripTask& task, const Resampling& resampling) {
  constexpr auto band_rows = static_cast<int32_t>(cell);
  RowReader reader(task, band_rows);
  RowWriter writer(task, band_rows);
  BandWeigher weigher(task, resampling.across);
  std::array<const u8*, cell> sources{};
  std::array<u8*, cell> results{};
  for (int32_t top = task.begin; top < task.end; top += band_rows) {
    const int32_t end = std::min(top + band_rows, task.end);
    // A short band repeats its last row.
    for (int32_t i = 0; i < band_rows; ++i) {
      const int32_t y = std::min(top + i, end - 1);
      sources[i] = reinterpret_cast<const u8*>(reader.row(resampling.down.first(y)));
      results[i] = writer.start<u8>(y);
    }
    weigher.weigh(sources, results);
    for (int32_t y = top; y < end; ++y) writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(pass_down);
HWY_EXPORT(pass_across);

bool is_pillow_pass(const StripTask& task, const Resampling& resampling) {
  return resampling.pillow_pass == Resampling::Pass::across ||
         (resampling.pillow_pass == Resampling::Pass::down && task.width() == task.input.width);
}

void run_pillow_pass(const StripTask& task, const Resampling& resampling) {
  if (resampling.pillow_pass == Resampling::Pass::down)
    return HWY_DYNAMIC_DISPATCH(pass_down)(task, resampling);
  HWY_DYNAMIC_DISPATCH(pass_across)(task, resampling);
}

}  // namespace pixfuse::detail::cpu
#endif
