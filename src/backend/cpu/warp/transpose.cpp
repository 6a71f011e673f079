// Transposes tile by tile, so that a tile's source rows stay in the first-level cache while its
// columns are read.

#include <algorithm>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "backend/cpu/work_rows.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/warp/transpose.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/bands_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::ptrdiff_t;

constexpr int32_t tile_side = 64;

// Swaps the high half of each `2 × Bits` bits of `a` with the low half of the same bits of `b`.
template <int Bits>
HWY_INLINE void swap_halves(Column& a, Column& b) {
  const Column low = hn::Set(ColumnTag(), Bits == 16 ? 0xffff : 0x00ff00ff);
  const Column changes = hn::And(hn::Xor(hn::ShiftRight<Bits>(a), b), low);
  a = hn::Xor(a, hn::ShiftLeft<Bits>(changes));
  b = hn::Xor(b, changes);
}

// Transposes 16 bytes of each of as many source rows as make one vector of each result's row. A
// word holds several pixels, so there is a band of every so many rows for each.
template <int Size>
HWY_INLINE void transpose_block(const u8* source, ptrdiff_t stride, u8* const* results,
                                ptrdiff_t result_step, ptrdiff_t offset) {
  constexpr int per_word = 4 / Size;
  FourColumns bands[per_word];  // NOLINT(modernize-avoid-c-arrays)
  Band<const u8> rows;
  for (int i = 0; i < band_rows; ++i) rows[i] = source + ptrdiff_t{per_word} * i * stride;
  HWY_UNROLL(4)
  for (int k = 0; k < per_word; ++k) bands[k] = load_columns(rows, k * stride);
  HWY_UNROLL(4)
  for (int word = 0; word < 4; ++word) {
    if constexpr (Size == 2) swap_halves<16>(bands[0].at[word], bands[1].at[word]);
    if constexpr (Size == 1) {
      swap_halves<16>(bands[0].at[word], bands[2].at[word]);
      swap_halves<16>(bands[1].at[word], bands[3].at[word]);
      swap_halves<8>(bands[0].at[word], bands[1].at[word]);
      swap_halves<8>(bands[2].at[word], bands[3].at[word]);
    }
    HWY_UNROLL(4)
    for (int k = 0; k < per_word; ++k)
      store_bytes(bands[k].at[word], ColumnTag(),
                  results[(word * per_word + k) * result_step] + offset);
  }
}

// Makes rows of the result from `top` on, if the source's pixels lie side by side, in either order,
// and there are enough of them for a block. Returns whether it did.
template <int Size>
bool transpose_by_blocks(const View& source, int32_t top, std::span<u8* const> results) {
  constexpr ptrdiff_t columns = block_bytes / Size;
  constexpr ptrdiff_t rows = sizeof(Column) / Size;
  const Plane plane = source.planes[0];
  const ptrdiff_t direction = plane.pixel_stride_bytes / Size;
  if (std::abs(plane.pixel_stride_bytes) != Size || std::ssize(results) < columns ||
      source.height < rows)
    return false;
  const auto make_columns = [&](ptrdiff_t x) HWY_ATTR {
    for (ptrdiff_t i = 0; i < rows; ++i)
      prefetch_past(address_of(plane, top, x + i), rows * plane.row_stride_bytes);
    for_each_group(results.size(), columns, [&](ptrdiff_t y) HWY_ATTR {
      const ptrdiff_t lowest = direction > 0 ? y : y + columns - 1;
      transpose_block<Size>(reinterpret_cast<const u8*>(address_of(plane, top + lowest, x)),
                            plane.row_stride_bytes, &results[lowest], direction, x * Size);
    });
  };
  // After the first columns, stores start at whole vectors, if all rows are aligned alike.
  const ptrdiff_t lead = -reinterpret_cast<std::uintptr_t>(results[0]) % sizeof(Column) / Size;
  if (lead > 0) make_columns(0);
  for (ptrdiff_t x = lead; x < source.height; x += rows)
    make_columns(std::min(x, source.height - rows));
  return true;
}

// Does as `transpose_by_blocks` for pixels of three bytes, which are widened to words. Loads and
// stores run on past their pixels, so the rows' last columns are left. Returns how many it made.
int32_t transpose_triples([[maybe_unused]] const View& source, [[maybe_unused]] int32_t top,
                          [[maybe_unused]] std::span<u8* const> results) {
  int32_t x = 0;
#if HWY_TARGET != HWY_SCALAR
  const Plane plane = source.planes[0];
  const ptrdiff_t direction = plane.pixel_stride_bytes / 3;
  const bool has_room = direction > 0 ? top + std::ssize(results) + 2 <= source.width : top >= 2;
  if (std::abs(plane.pixel_stride_bytes) != 3 || results.size() % 4 != 0 || !has_room) return 0;
  alignas(16) static constexpr std::array<u8, block_bytes> widening{0, 1, 2, 2, 3, 4,  5,  5,
                                                                    6, 7, 8, 8, 9, 10, 11, 11};
  alignas(16) static constexpr std::array<u8, block_bytes> narrowing{0, 1, 2,  4,  5,  6,
                                                                     8, 9, 10, 12, 13, 14};
  static constexpr std::array<int32_t, 16> closing{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
  const ColumnTag d;
  const hn::Repartition<u8, ColumnTag> bytes;
  const auto close =
      hn::IndicesFromVec(d, hn::And(hn::LoadU(d, closing.data()), hn::Set(d, band_rows - 1)));
  for (; 3 * x + 4 * band_rows <= 3 * source.height; x += band_rows) {
    Band<const u8> rows;
    for (int i = 0; i < band_rows; ++i) {
      rows[i] = reinterpret_cast<const u8*>(address_of(plane, top, x + i));
      for (ptrdiff_t line = 0; line <= 3; ++line)
        prefetch_past(rows[i], band_rows * plane.row_stride_bytes + 64 * line * direction);
    }
    for (ptrdiff_t y = 0; y < std::ssize(results); y += 4) {
      const ptrdiff_t lowest = direction > 0 ? y : y + 3;
      const FourColumns four =
          load_columns(rows, lowest * plane.pixel_stride_bytes, widening.data());
      HWY_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const auto packed = hn::TableLookupBytes(hn::BitCast(bytes, four.at[k]),
                                                 hn::LoadDup128(bytes, narrowing.data()));
        u8* const to = results[lowest + k * direction] + ptrdiff_t{3} * x;
        prefetch_past(to, 128);
        store_bytes(hn::TableLookupLanes(hn::BitCast(d, packed), close), d, to);
      }
    }
  }
#endif
  return x;
}

// Makes the results' columns from `first` on.
template <class Size>
void transpose_by_pixels(Size size, const View& source, int32_t top, int32_t first,
                         std::span<u8* const> results) {
  const ptrdiff_t stride = source.planes[0].row_stride_bytes;
  const ptrdiff_t step = source.planes[0].pixel_stride_bytes;
  // Few source rows are read at once, since they may all share a set of the cache.
  constexpr int32_t side = 4;
  for (int32_t left = first; left < source.height; left += side) {
    const int32_t count = std::min(side, source.height - left);
    for (int32_t x = left; x < left + count; ++x) {
      for (ptrdiff_t i = 0; i < std::ssize(results) * size; i += 64)
        prefetch_past(address_of(source.planes[0], top, x), side * stride + (step < 0 ? -i : i));
    }
    for (int32_t y = top; y < top + std::ssize(results); ++y) {
      const std::byte* const column = address_of(source.planes[0], y, left);
      const bool has_next = (step == size && y + 1 < source.width) || (step == -size && y > 0);
      prefetch_past(results[y - top], left * size + 128);
      gather_pixels(
          size, count, has_next ? count : 0, [=](int32_t x) { return column + x * stride; },
          reinterpret_cast<std::byte*>(results[y - top]) + left * size);
    }
  }
}

void transpose_strip(const StripTask& task) {
  View source = task.input;
  source.height = task.width();
  RowWriter writer(task, tile_side);
  std::array<u8*, tile_side> rows{};
  visit_pixel_size(pixel_bytes(task.stage.work), [&](auto size) HWY_ATTR {
    for (int32_t top = task.begin; top < task.end; top += tile_side) {
      const int32_t bottom = std::min(top + tile_side, task.end);
      for (int32_t y = top; y < bottom; ++y) rows[y - top] = writer.start<u8>(y);
      const std::span<u8* const> results(rows.data(), bottom - top);
      bool is_done = false;
      if constexpr (4 % size == 0) is_done = transpose_by_blocks<size>(source, top, results);
      if (!is_done)
        transpose_by_pixels(size, source, top,
                            size == 3 ? transpose_triples(source, top, results) : 0, results);
      for (int32_t y = top; y < bottom; ++y) writer.finish(y);
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(transpose_strip);

void filter_strip(const StripTask& task, const Transposition& /*transposition*/) {
  HWY_DYNAMIC_DISPATCH(transpose_strip)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
