// Erosion and dilation. The shape is a union of centred rectangles, each taller and narrower than
// the last. For each row of the result, the extremes of the columns grow outwards from that row.
// After each rectangle's rows, the extremes gathered so far are widened along the row, by as much
// as that rectangle is wider than the next. A shape that is one rectangle has quicker ways to its
// columns.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/morphology.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

using Rows = std::vector<const u8*>;

// Whether the rows that are combined, and the result, are floats rather than their keys.
enum class Floats : std::uint8_t { neither, given, made };

template <class Key, bool IsGreatest, Floats Which = Floats::neither, size_t Vectors = 4>
void combine(const Rows& rows, size_t bytes, u8* result) {
  const hn::ScalableTag<Key> d;
  const size_t vector_bytes = hn::Lanes(d) * sizeof(Key);
  const u8* const* const from = rows.data();
  const size_t count = rows.size();
  if constexpr (Vectors > 1) {
    if (bytes < Vectors * vector_bytes)
      return combine<Key, IsGreatest, Which, 1>(rows, bytes, result);
  }
  for_each_group(bytes, Vectors * vector_bytes, [=](size_t i) HWY_ATTR {
    const auto load = [=](size_t k, size_t v) HWY_ATTR {
      const auto loaded =
          hn::LoadU(d, reinterpret_cast<const Key*>(from[k] + i + v * vector_bytes));
      if constexpr (Which == Floats::given)
        return float_order(loaded);
      else
        return loaded;
    };
    std::array<hn::Vec<decltype(d)>, Vectors> best;
    for (size_t v = 0; v < Vectors; ++v) best[v] = load(0, v);
    for (size_t k = 1; k < count; ++k) {
      for (size_t v = 0; v < Vectors; ++v)
        best[v] = IsGreatest ? hn::Max(best[v], load(k, v)) : hn::Min(best[v], load(k, v));
    }
    for (size_t v = 0; v < Vectors; ++v) {
      if constexpr (Which == Floats::made) best[v] = float_order(best[v]);
      hn::StoreU(best[v], d, reinterpret_cast<Key*>(result + i + v * vector_bytes));
    }
  });
}

// Routines that write the extremes of some rows. `keys` reads and writes keys, `from_samples` reads
// samples instead, and `to_samples` writes samples instead.
struct Combiners {
  using Routine = void (*)(const Rows& rows, size_t bytes, u8* result);

  template <bool IsGreatest>
  static Combiners of(Sample type) {
    return visit_sample(type, []<class T>(T) -> Combiners {
      if constexpr (std::is_same_v<T, float>) {
        return {combine<int32_t, IsGreatest>, combine<int32_t, IsGreatest, Floats::given>,
                combine<int32_t, IsGreatest, Floats::made>};
      } else {
        return {combine<T, IsGreatest>, combine<T, IsGreatest>, combine<T, IsGreatest>};
      }
    });
  }

  Routine keys;
  Routine from_samples;
  Routine to_samples;
};

// The extremes of each column of a window of rows. A tall window takes van Herk's method: the rows
// fall into groups as tall as the window, which then covers the end of one group and the start of
// the next.
class ColumnExtremes {
 public:
  ColumnExtremes(const StripTask& task, int radius, const Combiners& combine)
      : task_(task),
        radius_(radius),
        combine_(combine),
        bytes_(static_cast<size_t>(task.input.width) * pixel_bytes(task.stage.work)),
        pitch_(round_up(bytes_ + 4 * least_row_samples, 64) | 64),
        reader_(task, is_short() ? 2 * radius + 1 : 1),
        memory_(is_short() ? 0 : pitch_ * (std::min(2 * radius + 1, task.end - task.begin) + 3)) {}

  // Writes the keys for row `y`. It must be called for each of the strip's rows in turn.
  void make(int32_t y, u8* keys) {
    if (is_short()) {
      taps_.clear();
      for (int32_t row = y - radius_; row <= y + radius_; ++row) taps_.push_back(source(row));
      return combine_.from_samples(taps_, bytes_, keys);
    }
    const int place = (y - task_.begin) % (2 * radius_ + 1);
    if (place == 0) find_ends(y);
    start_ = with_row(place <= 1 ? nullptr : start_, y + radius_, spare(place % 2));
    taps_ = {kept(place), start_};
    combine_.keys(taps_, bytes_, keys);
  }

 private:
  [[nodiscard]] bool is_short() const { return radius_ <= 4; }
  const u8* source(int32_t y) { return reinterpret_cast<const u8*>(reader_.row(y)); }
  [[nodiscard]] u8* spare(size_t i) const { return memory_.data<u8>() + i * pitch_; }
  [[nodiscard]] u8* kept(size_t i) const { return spare(3 + i); }

  // Writes the extremes of some keys, unless those are null, and of one of the source's rows.
  const u8* with_row(const u8* keys, int32_t y, u8* to) {
    taps_ = {source(y)};
    if (keys == nullptr || combine_.from_samples != combine_.keys) {
      u8* const own = keys == nullptr ? to : spare(2);
      combine_.from_samples(taps_, bytes_, own);
      if (keys == nullptr) return to;
      taps_ = {own};
    }
    taps_.push_back(keys);
    combine_.keys(taps_, bytes_, to);
    return to;
  }

  // For each row of the result from `y` on, keeps the extremes of its window's rows up to `y +
  // radius`.
  void find_ends(int32_t y) {
    const u8* later = nullptr;
    for (int place = 2 * radius_; place >= 0; --place)
      later = with_row(later, y - radius_ + place,
                       y + place < task_.end ? kept(place) : spare(place % 2));
  }

  const StripTask& task_;
  int radius_;
  Combiners combine_;
  size_t bytes_;
  size_t pitch_;
  RowReader reader_;
  Buffer memory_;
  const u8* start_ = nullptr;  // The extremes of the next group's rows that the window has reached.
  Rows taps_;
};

// No pixel farther off than the picture is long can change an extreme, whatever the border.
std::vector<int32_t> reaches_within(const Morphology& morphology, Size picture) {
  const std::span<const int32_t> all = morphology.reaches->words();
  std::vector<int32_t> reaches;
  for (const int32_t reach : all.first(std::min<size_t>(all.size(), picture.height + size_t{1})))
    reaches.push_back(std::min(reach, picture.width));
  return reaches;
}

class Extremes {
 public:
  Extremes(const StripTask& task, const Morphology& morphology)
      : task_(task),
        reaches_(reaches_within(morphology, {task.input.width, task.input.whole.height})),
        pixel_bytes_(pixel_bytes(task.stage.work)),
        combine_((morphology.is_greatest ? Combiners::of<true>
                                         : Combiners::of<false>)(task.stage.work.sample)),
        pitch_(round_up(bytes_with(reaches_[0]) + 4 * least_row_samples + 64, 64)),
        memory_(4 * pitch_) {
    const auto height = static_cast<int>(reaches_.size()) - 1;
    if (reaches_.front() != reaches_.back()) {
      rows_.emplace(rows_of_keys(task, reaches_[0], 2 * height + 1));
      return;
    }
    columns_.emplace(task, height, combine_);
    fill_constant(morphology, task.stage.work.sample, 4, constant_.data());
    if (task.stage.work.sample == Sample::f32) convert_keys(constant_.data(), 4, constant_.data());
  }

  void make_row(int32_t y, u8* result) {
    widen(columns_ ? bordered_columns(y) : gather_rectangles(y), reaches_.back(), 0);
    combine_.to_samples(taps_, bytes_with(0), result);
  }

 private:
  const u8* bordered_columns(int32_t y) {
    const int radius = reaches_[0];
    u8* const first = memory_.data<u8>() + round_up(radius * pixel_bytes_, 64);
    columns_->make(y, first);
    RowBorder{task_.width(), pixel_bytes_, radius, radius, task_.stage.around().border}.fill(
        first, constant_.data());
    return first - radius * pixel_bytes_;
  }

  // Returns the extremes that are still to be widened by the last rectangle's reach.
  const u8* gather_rectangles(int32_t y) {
    const int radius = reaches_[0];
    const u8* columns = nullptr;
    const u8* gathered = nullptr;
    for (int height = 0; height < std::ssize(reaches_);) {
      const int reach = reaches_[height];
      const int wider = reaches_[std::max(height - 1, 0)];
      taps_.assign(columns != nullptr ? 1 : 0, columns);
      for (; height < std::ssize(reaches_) && reaches_[height] == reach; ++height) {
        taps_.push_back(rows_->row<u8>(y - height));
        if (height > 0) taps_.push_back(rows_->row<u8>(y + height));
      }
      columns = taps_.size() == 1 ? taps_[0] : run(radius, spare(0, columns));
      if (gathered == nullptr) {
        gathered = columns;
        continue;
      }
      const u8* const last_read = widen(gathered, wider, reach);
      taps_.push_back(columns + (radius - reach) * pixel_bytes_);
      gathered = run(reach, spare(2, last_read));
    }
    return gathered;
  }

  [[nodiscard]] size_t bytes_with(int border) const {
    return (task_.width() + size_t{2} * border) * pixel_bytes_;
  }

  // Returns whichever of buffers `pair` and `pair + 1` isn't `used`.
  [[nodiscard]] u8* spare(int pair, const u8* used) const {
    u8* const first = memory_.data<u8>() + pair * pitch_;
    return used == first ? first + pitch_ : first;
  }

  const u8* run(int border, u8* to) const {
    combine_.keys(taps_, bytes_with(border), to);
    return to;
  }

  // Sets `taps_` so that the next `run` widens the row's extremes by `from - to` pixels on each
  // side, which leaves `to` of its `from` pixels of border. A wide step takes some passes first,
  // which this runs. Returns the row that the taps read.
  const u8* widen(const u8* row, int from, int to) {
    for (int done = 0;;) {
      const int next = std::min(from - to, 5 * done + 2);
      taps_.clear();
      for (int offset = 0; offset < 2 * (next - done); offset += 2 * done + 1)
        taps_.push_back(row + offset * pixel_bytes_);
      taps_.push_back(row + 2 * (next - done) * pixel_bytes_);
      if (next == from - to) return row;
      row = run(from - next, spare(2, row));
      done = next;
    }
  }

  const StripTask& task_;
  std::vector<int32_t> reaches_;
  size_t pixel_bytes_;
  Combiners combine_;
  std::optional<ColumnExtremes> columns_;  // For a rectangle.
  alignas(4) std::array<std::byte, 16> constant_{};
  std::optional<BorderedRows> rows_;  // For any other shape.
  size_t pitch_;
  Buffer memory_;
  Rows taps_;
};

void morphology_strip(const StripTask& task, const Morphology& morphology) {
  Extremes extremes(task, morphology);
  RowWriter writer(task);
  for (int32_t y = task.begin; y < task.end; ++y) {
    extremes.make_row(y, writer.start<u8>(y));
    writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(morphology_strip);

void filter_strip(const StripTask& task, const Morphology& morphology) {
  const std::span<const std::int32_t> reaches = morphology.reaches->words();
  const auto radius_y = static_cast<int>(reaches.size()) - 1;
  if (reaches.front() == reaches.back() && std::max(reaches[0], radius_y) <= widest_small_rectangle)
    return morphology_by_small_rectangle(task, morphology, reaches[0], radius_y);
  HWY_DYNAMIC_DISPATCH(morphology_strip)(task, morphology);
}

}  // namespace pixfuse::detail::cpu
#endif
