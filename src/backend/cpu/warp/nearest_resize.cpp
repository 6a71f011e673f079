// Resizing by the nearest pixels.

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "backend/cpu/work_rows.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/warp/nearest_resize.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

// Makes a row's first bytes 16 at a time, each by shuffling a few blocks of 16 source bytes.
class BlockShuffles {
 public:
  BlockShuffles() = default;
  BlockShuffles(std::span<const int32_t> columns, size_t size, size_t source_bytes) : size_(size) {
    const auto source_of = [=](size_t byte) { return columns[byte / size] * size + byte % size; };
    const size_t count = columns.size() * size / block;
    for (size_t i = 0; i < count; ++i)
      reach_ = std::max(
          reach_,
          ((columns[(block * i + block - 1) / size] + 1 - columns[block * i / size]) * size - 1) /
                  block +
              1);
    // Copying each pixel is quicker than shuffling more blocks than there are pixels in one.
    if (HWY_TARGET == HWY_SCALAR || reach_ > std::min(most_reach, block / size)) return;
    for (size_t i = 0; i < count; ++i) {
      const size_t start = columns[block * i / size] * size;
      if (start + reach_ * block > source_bytes) break;
      starts_.push_back(start);
      orders_.resize(starts_.size() * reach_ * block, no_source);
      for (size_t byte = 0; byte < block; ++byte) {
        const size_t place = source_of(block * i + byte) - start;
        orders_[(i * reach_ + place / block) * block + byte] = place % block;
      }
    }
  }

  // Returns how many whole pixels it made.
  int32_t run(const u8* row, u8* result, const void* upcoming) const {
    if (starts_.empty()) return 0;
    constexpr std::array routines{&BlockShuffles::shuffle<1>, &BlockShuffles::shuffle<2>,
                                  &BlockShuffles::shuffle<3>, &BlockShuffles::shuffle<4>};
    (this->*routines[reach_ - 1])(row, result, upcoming);
    return static_cast<int32_t>(starts_.size() * block / size_);
  }

 private:
  static constexpr size_t block = 16;
  static constexpr size_t most_reach = 4;
  static constexpr u8 no_source = 0x80;

  template <size_t Reach>
  void shuffle([[maybe_unused]] const u8* row, [[maybe_unused]] u8* result,
               [[maybe_unused]] const void* upcoming) const {
#if HWY_TARGET != HWY_SCALAR
    const hn::Full128<u8> d;
    const u8* order = orders_.data();
    for (const size_t start : starts_) {
      prefetch_past(upcoming, start);
      auto bytes = hn::Zero(d);
      HWY_UNROLL(4)
      for (size_t k = 0; k < Reach; ++k, order += block)
        bytes = hn::Or(bytes, hn::TableLookupBytesOr0(hn::LoadU(d, row + start + k * block),
                                                      hn::LoadU(d, order)));
      hn::StoreU(bytes, d, result);
      result += block;
    }
#endif
  }

  size_t size_ = 1;
  size_t reach_ = 1;  // The most source blocks that one block of the result picks from.
  std::vector<size_t> starts_;
  std::vector<u8> orders_;
};

void nearest_strip(const StripTask& task, const NearestResize& nearest) {
  const std::span<const int32_t> columns = nearest.source_columns->words();
  const std::span<const int32_t> rows = nearest.source_rows->words();
  const auto before_last = static_cast<int32_t>(
      std::ranges::lower_bound(columns, task.input.width - 1) - columns.begin());
  RowReader reader(task, 1);
  RowWriter writer(task, 2);
  // The shuffles take as long to find as they save in so many rows.
  constexpr int least_shuffled_rows = 24;
  visit_pixel_size(pixel_bytes(task.stage.work), [&](auto size) HWY_ATTR {
    const int32_t made_rows =
        std::min(task.end - task.begin, rows[task.end - 1] - rows[task.begin] + 1);
    const BlockShuffles shuffles =
        made_rows < least_shuffled_rows
            ? BlockShuffles()
            : BlockShuffles(columns.first(task.width()), size, task.input.width * size);
    for (int32_t y = task.begin; y < task.end; ++y) {
      if (y > task.begin && rows[y] == rows[y - 1]) {
        std::memcpy(writer.start(y), writer.start(y - 1), task.width() * size);
      } else {
        const std::byte* const row = reader.row(rows[y]);
        const int32_t next = std::max(rows[std::min(y + 1, task.end - 1)], rows[y] + 1);
        const int32_t done = shuffles.run(reinterpret_cast<const u8*>(row), writer.start<u8>(y),
                                          reader.upcoming(next));
        gather_pixels(
            size, task.width() - done, before_last - done,
            [=](int32_t x) { return row + columns[done + x] * size; },
            writer.start(y) + done * size);
      }
      writer.finish(y);
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(nearest_strip);

void filter_strip(const StripTask& task, const NearestResize& nearest) {
  HWY_DYNAMIC_DISPATCH(nearest_strip)(task, nearest);
}

}  // namespace pixfuse::detail::cpu
#endif
