// Erosion and dilation. The shape is a union of centred rectangles, each taller and narrower than
// the last. For each row of the result, the extremes of the columns grow outwards from that row.
// After each rectangle's rows, the extremes gathered so far are widened along the row, by as much
// as that rectangle is wider than the next.

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "base/integers.hpp"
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

template <class Key, bool IsGreatest, size_t Vectors = 4>
void combine(const Rows& rows, size_t bytes, u8* result) {
  const hn::ScalableTag<Key> d;
  const size_t vector_bytes = hn::Lanes(d) * sizeof(Key);
  const u8* const* const from = rows.data();
  const size_t count = rows.size();
  if constexpr (Vectors > 1) {
    if (bytes < Vectors * vector_bytes) return combine<Key, IsGreatest, 1>(rows, bytes, result);
  }
  for_each_group(bytes, Vectors * vector_bytes, [=](size_t i) HWY_ATTR {
    const auto load = [=](size_t k, size_t v) HWY_ATTR {
      return hn::LoadU(d, reinterpret_cast<const Key*>(from[k] + i + v * vector_bytes));
    };
    std::array<hn::Vec<decltype(d)>, Vectors> best;
    for (size_t v = 0; v < Vectors; ++v) best[v] = load(0, v);
    for (size_t k = 1; k < count; ++k) {
      for (size_t v = 0; v < Vectors; ++v)
        best[v] = IsGreatest ? hn::Max(best[v], load(k, v)) : hn::Min(best[v], load(k, v));
    }
    for (size_t v = 0; v < Vectors; ++v)
      hn::StoreU(best[v], d, reinterpret_cast<Key*>(result + i + v * vector_bytes));
  });
}

template <bool IsGreatest>
constexpr std::array combiners{combine<u8, IsGreatest>, combine<math::u16, IsGreatest>,
                               combine<math::s16, IsGreatest>, combine<int32_t, IsGreatest>};

class Extremes {
 public:
  Extremes(const StripTask& task, const Morphology& morphology)
      : task_(task),
        reaches_(morphology.reaches->words()),
        pixel_bytes_(pixel_bytes(task.stage.work)),
        combine_((morphology.is_greatest ? combiners<true> : combiners<false>)[static_cast<int>(
            task.stage.work.sample)]),
        rows_(rows_of_keys(task, morphology.rows())),
        pitch_(round_up(bytes_with(morphology.radius_x) + 4 * least_row_samples, 64)),
        memory_(4 * pitch_) {}

  void make_row(int32_t y, u8* result) {
    const int radius = reaches_[0];
    const u8* columns = nullptr;
    const u8* gathered = nullptr;
    for (int height = 0; height < std::ssize(reaches_);) {
      const int reach = reaches_[height];
      const int wider = reaches_[std::max(height - 1, 0)];
      taps_.assign(columns != nullptr ? 1 : 0, columns);
      for (; height < std::ssize(reaches_) && reaches_[height] == reach; ++height) {
        taps_.push_back(rows_.row<u8>(y - height));
        if (height > 0) taps_.push_back(rows_.row<u8>(y + height));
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
    widen(gathered, reaches_.back(), 0);
    run(0, result);
  }

 private:
  [[nodiscard]] size_t bytes_with(int border) const {
    return (task_.width() + size_t{2} * border) * pixel_bytes_;
  }

  // Returns whichever of buffers `pair` and `pair + 1` isn't `used`.
  [[nodiscard]] u8* spare(int pair, const u8* used) const {
    u8* const first = memory_.data<u8>() + pair * pitch_;
    return used == first ? first + pitch_ : first;
  }

  const u8* run(int border, u8* to) const {
    combine_(taps_, bytes_with(border), to);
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
  std::span<const int32_t> reaches_;
  size_t pixel_bytes_;
  void (*combine_)(const Rows&, size_t, u8*);
  BorderedRows rows_;
  size_t pitch_;
  Buffer memory_;
  Rows taps_;
};

void morphology_strip(const StripTask& task, const Morphology& morphology) {
  Extremes extremes(task, morphology);
  RowWriter writer(task);
  for (int32_t y = task.begin; y < task.end; ++y) {
    u8* const row = writer.start<u8>(y);
    extremes.make_row(y, row);
    if (task.stage.work.sample == Sample::f32) convert_keys(row, task.row_samples(), row);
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
  HWY_DYNAMIC_DISPATCH(morphology_strip)(task, morphology);
}

}  // namespace pixfuse::detail::cpu
#endif
