// The passes of a resize that matches Pillow's. Its weights are too long for products of 16-bit
// terms, so each is split in two halves, whose sums are joined at the end. The pass across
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

#include "backend/cpu/bands_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

constexpr int weight_bits = Resampling::pillow_bits;
constexpr int low_bits = weight_bits / 2;

// The halves of two neighbouring weights. The first weight's are in the low 16 bits of each word.
struct WeightPair {
  WeightPair(int32_t a, int32_t b)
      : high((b >> low_bits) * 65536 + ((a >> low_bits) & 0xffff)),
        low((b & low_mask) * 65536 + (a & low_mask)) {}

  static constexpr int32_t low_mask = (1 << low_bits) - 1;
  int32_t high;
  int32_t low;
};

struct SplitSum {
  // Each lane of `samples` has two samples, in its 16-bit halves.
  HWY_INLINE void add(Column samples, WeightPair weights) {
    const ColumnTag d;
    high = add_products(d, samples, hn::Set(d, weights.high), high);
    low = add_products(d, samples, hn::Set(d, weights.low), low);
  }

  // The rounded level, saturated.
  [[nodiscard]] HWY_INLINE Column level() const {
    const ColumnTag d;
    const Column sum = hn::Add(high, hn::ShiftRight<low_bits>(low));
    return hn::Min(hn::Max(hn::ShiftRight<weight_bits - low_bits>(sum), hn::Zero(d)),
                   hn::Set(d, 255));
  }

  static HWY_INLINE SplitSum half() {
    return {hn::Set(ColumnTag(), 1 << (weight_bits - low_bits - 1)), hn::Zero(ColumnTag())};
  }

  Column high;
  Column low;
};

// Sums two rows for each pair of weights.
void weigh_rows(std::span<const WeightPair> pairs, const u8* const* rows, size_t count,
                u8* result) {
  for_each_group(count, sizeof(Column), [=](size_t i) HWY_ATTR {
    const ColumnTag d;
    const Column even = hn::Set(d, 0x00ff00ff);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    SplitSum sums[] = {SplitSum::half(), SplitSum::half(), SplitSum::half(), SplitSum::half()};
    for (size_t k = 0; k < pairs.size(); ++k) {
      const Column a = load_bytes(d, rows[2 * k] + i);
      const Column b = load_bytes(d, rows[2 * k + 1] + i);
      // The first two bytes of each word of both rows, and then the last two.
      const Column low_half = hn::Set(d, 0xffff);
      const Column early = hn::Or(hn::And(a, low_half), hn::ShiftLeft<16>(b));
      const Column late = hn::Or(hn::And(hn::ShiftRight<16>(a), low_half), hn::AndNot(low_half, b));
      sums[0].add(hn::And(early, even), pairs[k]);
      sums[1].add(hn::And(hn::ShiftRight<8>(early), even), pairs[k]);
      sums[2].add(hn::And(late, even), pairs[k]);
      sums[3].add(hn::And(hn::ShiftRight<8>(late), even), pairs[k]);
    }
    store_bytes(packed_bytes(sums[0].level(), sums[1].level(), sums[2].level(), sums[3].level()), d,
                result + i);
  });
}

// row_at(y) gives the source's row `y`. It is called only for taps that have a weight, in order.
template <class RowAt>
void pass_down(const StripTask& task, const Axis& down, const RowAt& row_at) {
  RowWriter writer(task);
  std::vector<const u8*> rows;
  std::vector<WeightPair> pairs;
  for (int32_t y = task.begin; y < task.end; ++y) {
    rows.clear();
    pairs.clear();
    int32_t waiting = 0;
    for (int32_t from = down.first(y); const int32_t weight : down.weights(y)) {
      if (weight != 0) {
        rows.push_back(row_at(from));
        if (rows.size() % 2 == 0) pairs.emplace_back(waiting, weight);
        waiting = weight;
      }
      ++from;
    }
    if (rows.size() % 2 == 1) {
      rows.push_back(rows.back());
      pairs.emplace_back(waiting, 0);
    }
    weigh_rows(pairs, rows.data(), task.row_samples(), writer.start<u8>(y));
    writer.finish(y);
  }
}

// Weighs a band of rows across. A pair is a column that has a sample of an even pixel and of the
// next. Results are made a stretch at a time, so that their pairs stay in the first-level cache.
class BandWeigher {
 public:
  BandWeigher(const StripTask& task, const Axis& axis)
      : axis_(axis),
        slots_(channel_count(task.stage.work)),
        pair_count_(axis.taps / 2 + 1),
        source_width_(task.input.width),
        width_(task.width()),
        stretch_(static_cast<int32_t>(round_up(
            std::max<int>(static_cast<int>(512 / std::max(axis.step, 1.0)) / slots_, 1), 16))),
        // A stretch's source is rounded out to whole blocks of up to 16 pixels.
        pairs_((static_cast<size_t>(stretch_ * axis.step) / 2 + pair_count_ + 18) * slots_) {
    static char owner;
    weights_ = std::static_pointer_cast<const std::vector<WeightPair>>(
        axis.lines->copy_without_waiting(&owner, [&] { return paired_weights(); }));
  }

  void weigh(const Band<const u8>& sources, const Band<u8>& results) {
    constexpr std::array routines{&BandWeigher::weigh_stretch<1>, &BandWeigher::weigh_stretch<2>,
                                  &BandWeigher::weigh_stretch<3>, &BandWeigher::weigh_stretch<4>};
    for (int32_t x = 0; x < width_; x += stretch_)
      (this->*routines[slots_ - 1])(sources, results, x, std::min(x + stretch_, width_));
  }

 private:
  // Each result's weights, starting at an even pixel.
  [[nodiscard]] std::shared_ptr<std::vector<WeightPair>> paired_weights() const {
    auto pairs = std::make_shared<std::vector<WeightPair>>();
    pairs->reserve(static_cast<size_t>(axis_.results()) * pair_count_);
    for (int32_t x = 0; x < axis_.results(); ++x) {
      const std::span<const int32_t> line = axis_.weights(x);
      const auto weight = [&](size_t tap) { return tap < line.size() ? line[tap] : 0; };
      const size_t skipped = axis_.first(x) & 1;
      for (size_t k = 0; k < pair_count_; ++k)
        pairs->emplace_back(weight(2 * k - skipped), weight(2 * k + 1 - skipped));
    }
    return pairs;
  }

  // Makes the pairs from source pixel `origin` up to `end`. The taps past the picture's edges have
  // no weight, so their pairs may hold anything.
  template <int Slots>
  void transpose(const Band<const u8>& sources, int32_t origin, int32_t end) {
    constexpr int block_pixels = 4 / Slots * 4;
    // Each word gets one slot of four pixels, with the second and third swapped.
    alignas(16) static constexpr std::array<u8, block_bytes> order = [] {
      std::array<u8, block_bytes> bytes{};
      for (int i = 0; i < block_pixels * Slots; ++i)
        bytes[i] = (i / 4 / Slots * 4 + i % 2 * 2 + i / 2 % 2) * Slots + i / 4 % Slots;
      return bytes;
    }();
    const ColumnTag d;
    const Column even = hn::Set(d, 0x00ff00ff);
    const std::ptrdiff_t row_bytes = std::ptrdiff_t{Slots} * source_width_;
    const int32_t first = std::max(origin, 0);
    int32_t* to = pairs_.data() + size_t{Slots} * (first - origin) / 2 * band_rows;
    for (int32_t x = first, last = std::min(end, source_width_); x < last; x += block_pixels) {
      const FourColumns quads =
          load_columns_within(sources, std::ptrdiff_t{Slots} * x, row_bytes, order.data());
      HWY_UNROLL(4)
      for (int w = 0; w < block_pixels / 4 * Slots; ++w) {
        int32_t* const own = to + (w / Slots * 2 * Slots + w % Slots) * band_rows;
        hn::StoreU(hn::And(quads.at[w], even), d, own);
        hn::StoreU(hn::And(hn::ShiftRight<8>(quads.at[w]), even), d, own + Slots * band_rows);
      }
      to += block_pixels / 2 * Slots * band_rows;
    }
  }

  template <int Slots>
  void weigh_stretch(const Band<const u8>& sources, const Band<u8>& results, int32_t begin,
                     int32_t end) {
    const int32_t origin = axis_.first(begin) & -2;
    transpose<Slots>(sources, origin, axis_.first(end - 1) + axis_.taps);
    const ColumnTag d;
    const size_t pair_count = pair_count_;
    const size_t line_words = Axis::header_words + axis_.taps;
    const int32_t* line = &axis_.lines->words()[begin * line_words];
    const WeightPair* weights = &(*weights_)[begin * pair_count];
    const int32_t* const pairs = pairs_.data();
    HWY_ALIGN std::array<int32_t, 16 * Slots * band_rows> levels{};
    for (int32_t x = begin; x < end; x += 16) {
      const int count = std::min(16, end - x);
      for (int p = 0; p < count; ++p, line += line_words) {
        const int32_t* taps = pairs + size_t{Slots} * band_rows * ((*line - origin) >> 1);
        SplitSum sums[Slots];  // NOLINT(modernize-avoid-c-arrays)
        for (SplitSum& sum : sums) sum = SplitSum::half();
        for (size_t k = 0; k < pair_count; ++k, ++weights) {
          HWY_UNROLL(4)
          for (int s = 0; s < Slots; ++s, taps += band_rows)
            sums[s].add(hn::LoadU(d, taps), *weights);
        }
        HWY_UNROLL(4)
        for (int s = 0; s < Slots; ++s)
          hn::Store(sums[s].level(), d, &levels[(p * Slots + s) * band_rows]);
      }
      for (int i = 0; i < count * Slots; i += block_bytes) {
        const auto word = [&](int first) HWY_ATTR {
          const auto at = [&](int k)
                              HWY_ATTR { return hn::Load(d, &levels[(first + k) * band_rows]); };
          return packed_bytes(at(0), at(1), at(2), at(3));
        };
        store_columns_within({{word(i), word(i + 4), word(i + 8), word(i + 12)}}, results,
                             std::ptrdiff_t{Slots} * x + i, std::ptrdiff_t{Slots} * width_);
      }
    }
  }

  const Axis& axis_;
  int slots_;
  size_t pair_count_;
  int32_t source_width_;
  int32_t width_;
  int32_t stretch_;
  Columns pairs_;
  std::shared_ptr<const std::vector<WeightPair>> weights_;
};

// Weighs `count` rows across, up to a band's worth. source_of(i) and result_of(i) give row `i`.
template <class SourceOf, class ResultOf>
void weigh_band(BandWeigher& weigher, int32_t count, const SourceOf& source_of,
                const ResultOf& result_of) {
  Band<const u8> sources{};
  Band<u8> results{};
  // A short band repeats its last row.
  for (int32_t i = 0; i < band_rows; ++i) {
    sources[i] = reinterpret_cast<const u8*>(source_of(std::min(i, count - 1)));
    results[i] = reinterpret_cast<u8*>(result_of(std::min(i, count - 1)));
  }
  weigher.weigh(sources, results);
}

void pass_across(const StripTask& task, const Resampling& resampling) {
  RowReader reader(task, band_rows);
  RowWriter writer(task, band_rows);
  BandWeigher weigher(task, resampling.across);
  for (int32_t top = task.begin; top < task.end; top += band_rows) {
    const int32_t count = std::min(band_rows, task.end - top);
    weigh_band(
        weigher, count, [&](int32_t i) { return reader.row(resampling.down.first(top + i)); },
        [&](int32_t i) { return writer.start(top + i); });
    for (int32_t y = top; y < top + count; ++y) writer.finish(y);
  }
}

// The rows that the pass across makes wait in a ring buffer for the pass down.
void both_passes(const StripTask& task, const Resampling& resampling) {
  const Axis& down = resampling.down;
  RowReader reader(task, band_rows);
  BandWeigher weigher(task, resampling.across);
  const ScratchImage ring(std::max(task.width(), least_row_samples), down.taps + band_rows,
                          task.stage.work);
  const auto place_of = [&](int32_t y) { return ring.row(y % ring.view().height); };
  const int32_t end = std::min(down.first(task.end - 1) + down.taps, task.input.whole.height);
  int32_t next = std::max(down.first(task.begin), 0);
  pass_down(task, down, [&](int32_t y) {
    for (int32_t count = 0; next <= y; next += count) {
      count = std::min(band_rows, end - next);
      weigh_band(
          weigher, count, [&](int32_t i) { return reader.row(next + i); },
          [&](int32_t i) { return place_of(next + i); });
    }
    return reinterpret_cast<const u8*>(place_of(y));
  });
}

void run_passes(const StripTask& task, const Resampling& resampling) {
  if (resampling.pillow_pass == Resampling::Pass::both) return both_passes(task, resampling);
  if (resampling.pillow_pass == Resampling::Pass::across) return pass_across(task, resampling);
  RowReader reader(task, resampling.down.taps);
  pass_down(task, resampling.down,
            [&](int32_t y) { return reinterpret_cast<const u8*>(reader.row(y)); });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(run_passes);

void run_pillow_passes(const StripTask& task, const Resampling& resampling) {
  HWY_DYNAMIC_DISPATCH(run_passes)(task, resampling);
}

}  // namespace pixfuse::detail::cpu
#endif
