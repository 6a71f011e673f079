// The box filter on floats. It can't keep running sums, because their rounding errors, and any NaN,
// would stay after a value had left the window. A few rows at a time, it sums down the columns of
// narrow tiles, and then along each row, both by `window_sums`.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/box/padded_row.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "backend/cpu/work_rows.hpp"
#include "image/format.hpp"
#include "image/scratch_image.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/box/box_float.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

// Writes `count` sums, each of `window` values that lie `step` apart, added in the order that
// `BoxFilter` fixes. Each round turns the sums of runs into sums of runs four times as long, in
// place, so `values` is overwritten. Both arrays need slack after them.
void window_sums(float* values, size_t count, size_t window, size_t step, float* sums) {
  static_assert(HWY_MAX_BYTES <= slack_bytes);
  const hn::ScalableTag<float> d;
  const auto load = [=](const float* from) HWY_ATTR { return hn::LoadU(d, from); };
  const auto each = [=](size_t end, const auto body) HWY_ATTR {
    HWY_UNROLL(2)
    for (size_t i = 0; i < end; i += hn::Lanes(d)) body(i);
  };
  const auto write_sums = [=](const auto sum) HWY_ATTR {
    each(count, [=](size_t i) HWY_ATTR { hn::StoreU(sum(i), d, sums + i); });
  };

  // The window is odd, so it starts with a single value, and perhaps a pair.
  if (window % 4 == 1) {
    write_sums([=](size_t i) HWY_ATTR { return load(values + i); });
  } else {
    write_sums([=](size_t i) HWY_ATTR {
      return hn::Add(load(values + i),
                     hn::Add(load(values + i + step), load(values + i + 2 * step)));
    });
  }
  for (size_t length = 4; length <= window; length *= 4) {
    const size_t gap = length * step;
    each(count + (window - length) * step, [=](size_t i) HWY_ATTR {
      const float* const first = values + i;
      const auto pair = [=](const float* from)
                            HWY_ATTR { return hn::Add(load(from), load(from + gap / 4)); };
      hn::StoreU(hn::Add(pair(first), pair(first + gap / 2)), d, values + i);
    });
    const float* const runs = values + window % length * step;
    const auto with_one = [=](size_t i)
                              HWY_ATTR { return hn::Add(load(sums + i), load(runs + i)); };
    const auto pair = [=](size_t i)
                          HWY_ATTR { return hn::Add(load(runs + i), load(runs + i + gap)); };
    const size_t digit = window / length % 4;
    if (digit == 1) write_sums(with_one);
    if (digit == 2) write_sums([=](size_t i) HWY_ATTR { return hn::Add(load(sums + i), pair(i)); });
    if (digit == 3)
      write_sums([=](size_t i) HWY_ATTR { return hn::Add(with_one(i), pair(i + gap)); });
  }
}

class FloatBox {
 public:
  explicit FloatBox(const StripTask& task)
      : task_(task),
        box_(*task.stage.filter_as<BoxFilter>()),
        slots_(channel_count(task.stage.work)),
        alpha_slot_(slots_of(task.stage.work).alpha),
        width_(task.input.width),
        rows_(std::min(std::max(32, 2 * box_.radius_y), task.end - task.begin)),
        tile_(tile_width(), rows_ + 2 * box_.radius_y + slack_rows(), task.stage.work),
        tile_sums_(tile_width(), rows_ + slack_rows(), task.stage.work),
        column_sums_(width_, rows_, task.stage.work),
        load_(task.stage.load, task.bound, task.input, &tile_.view()) {
    for (const ScratchImage* const tile : {&tile_, &tile_sums_}) {
      std::memset(tile->row(0), 0, tile->view().planes[0].size_bytes);
    }
  }

  void run() {
    std::array<float, 4> border_column{};
    border_column.fill(math::from_bits<float>(box_.border_value));
    if (box_.weighted) weigh_pixel(border_column.data());
    for (float& sum : border_column) sum = box_.column_sum(sum);
    const PaddedRow<float> padded(width_, slots_, box_, border_column);
    const SlackArray<float> sums(padded.piece_pixels() * slots_);
    RowWriter writer(task_);
    const float area = box_.float_area();

    for (int32_t top = task_.begin; top < task_.end; top += rows_) {
      const int32_t rows = std::min(rows_, task_.end - top);
      for (int32_t x = 0; x < width_; x += tile_.view().width) sum_columns(x, top, rows);
      for (int32_t row = 0; row < rows; ++row) {
        const float* const columns = column_sums_.row<float>(row);
        auto* const means = reinterpret_cast<float*>(writer.start(top + row));
        padded.for_each_piece(
            [&](int32_t x, size_t pixels, float* out)
                HWY_ATTR { std::copy_n(columns + x * slots_, pixels * slots_, out); },
            [&](int32_t x, size_t pixels, float* values) HWY_ATTR {
              window_sums(values, pixels * slots_, box_.columns(), slots_, sums.data());
              divide(sums.data(), pixels, area, means + x * slots_);
            });
        writer.finish(top + row);
      }
    }
  }

 private:
  [[nodiscard]] int32_t tile_width() const {
    constexpr int tile_bytes = 128 << 10;
    const int fitting = tile_bytes / ((rows_ + 2 * box_.radius_y) * pixel_bytes(task_.stage.work));
    return std::min(std::max(fitting / 16 * 16, 16), width_);
  }

  [[nodiscard]] int32_t slack_rows() const {
    return static_cast<int32_t>(
        ceil_div(slack_bytes, std::int64_t{tile_width()} * pixel_bytes(task_.stage.work)));
  }

  // Sums down the columns of one tile. The last tile moves left to stay whole, and so repeats some
  // columns.
  void sum_columns(int32_t x, int32_t top, int32_t rows) {
    const int32_t pixels = tile_.view().width;
    const size_t samples = pixels * slots_;
    x = std::min(x, width_ - pixels);
    for (int32_t row = 0; row < rows + 2 * box_.radius_y; ++row) {
      const int y =
          math::border_index(top - box_.radius_y + row, task_.input.whole.height, box_.border);
      if (y == math::outside) {
        fill_constant(box_, Sample::f32, samples, tile_.row(row));
      } else {
        load_.run({x, task_.input.row(y)}, {0, row}, pixels);
      }
      weigh(tile_.row<float>(row), pixels);
    }
    window_sums(tile_.row<float>(0), rows * samples, box_.rows(), samples,
                tile_sums_.row<float>(0));
    for (int32_t row = 0; row < rows; ++row) {
      std::copy_n(tile_sums_.row<float>(row), samples, column_sums_.row<float>(row) + x * slots_);
    }
  }

  void weigh(float* samples, size_t pixels) const {
    if (!box_.weighted) return;
    size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<float> d;
    const AlphaLanes lanes(static_cast<int>(slots_), alpha_slot_);
    for (; i + hn::Lanes(d) <= pixels * slots_; i += hn::Lanes(d)) {
      const auto values = hn::LoadU(d, samples + i);
      hn::StoreU(lanes.merge(weighted_floats(values, lanes.spread(values)), values), d,
                 samples + i);
    }
#endif
    for (; i < pixels * slots_; i += slots_) weigh_pixel(samples + i);
  }

  void weigh_pixel(float* pixel) const {
    const float alpha = pixel[alpha_slot_];
    for (size_t c = 0; c < slots_; ++c) pixel[c] = math::weighted_term(pixel[c], alpha);
    pixel[alpha_slot_] = alpha;
  }

  void divide(const float* HWY_RESTRICT sums, size_t pixels, float area,
              float* HWY_RESTRICT means) const {
    const size_t count = pixels * slots_;
    if (!box_.weighted) {
      for (size_t i = 0; i < count; ++i) means[i] = math::canonical(sums[i] / area);
      return;
    }
    size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<float> d;
    const AlphaLanes lanes(static_cast<int>(slots_), alpha_slot_);
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      const auto values = hn::LoadU(d, sums + i);
      hn::StoreU(floats_over_alpha(values, lanes.merge(lanes.spread(values), hn::Set(d, area))), d,
                 means + i);
    }
#endif
    for (; i < count; i += slots_) {
      const float alpha = sums[i + alpha_slot_];
      for (size_t c = 0; c < slots_; ++c)
        means[i + c] = math::unpremultiply<float>(sums[i + c], alpha);
      means[i + alpha_slot_] = math::canonical(alpha / area);
    }
  }

  const StripTask& task_;
  const BoxFilter& box_;
  size_t slots_;
  int alpha_slot_;
  int32_t width_;
  int32_t rows_;
  ScratchImage tile_;
  ScratchImage tile_sums_;
  ScratchImage column_sums_;
  Interpreter load_;
};

// The sum of `Count` vectors from at(first) on, added in the order that `BoxFilter` fixes.
template <int Count, class At>
HWY_INLINE auto short_sum(const At& at, int first = 0) {
  constexpr int longest = static_cast<int>(std::bit_floor(unsigned{Count}));
  if constexpr (Count == 1) {
    return at(first);
  } else {
    constexpr int rest = Count == longest ? Count / 2 : Count - longest;
    return hn::Add(short_sum<rest>(at, first), short_sum<Count - rest>(at, first + rest));
  }
}

// Sums the floats at the same place in each of the window's rows. Unless `area` is 0, it divides by
// that.
template <int Radius>
void add_short_window(const float* const* given, size_t count, float area, float* result,
                      const void* upcoming) {
  const hn::ScalableTag<float> d;
  std::array<const float*, 2 * Radius + 1> rows;
  std::copy_n(given, rows.size(), rows.begin());
  for_each_aligned_group(result, count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    prefetch_past(upcoming, i * sizeof(float));
    const auto sum =
        short_sum<2 * Radius + 1>([&](int k) HWY_ATTR { return hn::LoadU(d, rows[k] + i); });
    hn::StoreU(area == 0 ? sum : canonical(hn::Div(sum, hn::Set(d, area))), d, result + i);
  });
}

constexpr std::array short_windows{add_short_window<0>, add_short_window<1>, add_short_window<2>,
                                   add_short_window<3>, add_short_window<4>, add_short_window<5>,
                                   add_short_window<6>, add_short_window<7>};

// Sums each short window afresh, for as long as alpha weights nothing. Returns the next row.
int32_t run_short_windows(const StripTask& task, const BoxFilter& box) {
  const size_t slots = channel_count(task.stage.work);
  const BorderedLine sums(
      {task.width(), slots * sizeof(float), box.radius_x, box.radius_x, box.border},
      late_bytes_like(task, sizeof(float)));
  std::array<float, 4> constant{};
  constant.fill(box.column_sum(math::from_bits<float>(box.border_value)));
  std::array<const float*, 2 * short_windows.size()> rows{};
  std::array<const float*, 2 * short_windows.size()> columns{};
  for (int k = 0; k < box.columns(); ++k) columns[k] = sums.at<float>(k - box.radius_x);
  RowReader reader(task, box.rows());
  RowWriter writer(task);
  OpacityWatch watch(task);
  const float area = box.float_area();
  int32_t y = task.begin;
  for (; y < task.end && watch.is_opaque(y - box.radius_y, y + box.radius_y + 1); ++y) {
    for (int k = 0; k < box.rows(); ++k)
      rows[k] = reinterpret_cast<const float*>(reader.row(y - box.radius_y + k));
    short_windows[box.radius_y](rows.data(), task.row_samples(), 0, sums.at<float>(0),
                                reader.upcoming(y + box.radius_y + 1));
    sums.fill_border(constant.data());
    short_windows[box.radius_x](columns.data(), task.row_samples(), area, writer.start<float>(y),
                                writer.upcoming(y + 1));
    writer.finish(y);
  }
  return y;
}

void float_strip(StripTask task) {
  const BoxFilter& box = *task.stage.filter_as<BoxFilter>();
  if (std::max(box.radius_x, box.radius_y) < std::ssize(short_windows))
    task.begin = run_short_windows(task, box);
  if (task.begin < task.end) FloatBox(task).run();
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(float_strip);

void box_on_floats(const StripTask& task) {
  HWY_DYNAMIC_DISPATCH(float_strip)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
