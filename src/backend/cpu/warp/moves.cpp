// The filters that only copy pixels.

#include <algorithm>
#include <cstring>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Copies the pixel at from(i) to pixel i of `to`. A pixel of three bytes is copied as four if the
// next copy overwrites the fourth, and if it is among the first `roomy_count`, which have a
// readable byte after them.
template <class Size, class From>
void gather_pixels(Size size, std::int32_t count, std::int32_t roomy_count, const From from,
                   std::byte* to) {
  std::int32_t i = 0;
  if constexpr (size == 3) {
    for (const std::int32_t end = std::min(roomy_count, count - 1); i < end; ++i)
      std::memcpy(to + i * size, from(i), 4);
  }
  for (; i < count; ++i) std::memcpy(to + i * size, from(i), size);
}

}  // namespace

void filter_strip(const StripTask& task, const Padding& padding) {
  const Format work = task.stage.work;
  const std::int32_t width = task.input.width;
  const RowBorder border{width, static_cast<std::size_t>(pixel_bytes(work)), padding.left,
                         task.width() - width - padding.left, padding.border};
  std::vector<std::byte> constant_row(
      padding.border == math::Edge::constant ? width * border.pixel_bytes : 0);
  visit_sample(work.sample, [&]<class T>(T) {
    const std::size_t slots = channel_count(work);
    for (std::size_t i = 0; i < constant_row.size() / sizeof(T); ++i) {
      const auto sample = static_cast<T>(math::from_bits<T>(padding.fill[i % slots]));
      std::memcpy(&constant_row[i * sizeof(T)], &sample, sizeof sample);
    }
  });
  RowReader reader(task, 1);
  RowWriter writer(task);
  for (std::int32_t y = task.begin; y < task.end; ++y) {
    const int source = math::border_index(y - padding.top, task.input.whole.height, padding.border);
    std::byte* const first = writer.start(y) + padding.left * border.pixel_bytes;
    std::memcpy(first, source == math::outside ? constant_row.data() : reader.row(source),
                width * border.pixel_bytes);
    border.fill(first, constant_row.data());
    writer.finish(y);
  }
}

void filter_strip(const StripTask& task, const NearestResize& nearest) {
  const std::span<const std::int32_t> columns = nearest.source_columns->words();
  const std::span<const std::int32_t> rows = nearest.source_rows->words();
  const auto before_last = static_cast<std::int32_t>(
      std::ranges::lower_bound(columns, task.input.width - 1) - columns.begin());
  RowReader reader(task, 1);
  RowWriter writer(task, 2);
  visit_pixel_size(pixel_bytes(task.stage.work), [&](auto size) {
    for (std::int32_t y = task.begin; y < task.end; ++y) {
      if (y > task.begin && rows[y] == rows[y - 1]) {
        std::memcpy(writer.start(y), writer.start(y - 1), task.width() * size);
      } else {
        const std::byte* const row = reader.row(rows[y]);
        gather_pixels(
            size, task.width(), before_last,
            [=](std::int32_t x) { return row + columns[x] * size; }, writer.start(y));
      }
      writer.finish(y);
    }
  });
}

// Transposes tile by tile, so that a tile's source rows stay in the first-level cache while its
// columns are read.
void filter_strip(const StripTask& task, const Transposition& /*transposition*/) {
  constexpr std::int32_t tile_rows = 64;
  constexpr std::int32_t tile_columns = 64;
  const View& source = task.input;
  const std::ptrdiff_t stride = source.planes[0].row_stride_bytes;
  RowWriter writer(task, tile_rows);
  visit_pixel_size(pixel_bytes(task.stage.work), [&](auto size) {
    const std::ptrdiff_t step = source.planes[0].pixel_stride_bytes;
    for (std::int32_t top = task.begin; top < task.end; top += tile_rows) {
      const std::int32_t bottom = std::min(top + tile_rows, task.end);
      for (std::int32_t left = 0; left < task.width(); left += tile_columns) {
        const std::int32_t count = std::min(tile_columns, task.width() - left);
        for (std::int32_t y = top; y < bottom; ++y) {
          const std::byte* const column = address_of(source.planes[0], y, left);
          const bool has_next = (step == size && y + 1 < source.width) || (step == -size && y > 0);
          gather_pixels(
              size, count, has_next ? count : 0,
              [=](std::int32_t x) { return column + x * stride; }, writer.start(y) + left * size);
        }
      }
      for (std::int32_t y = top; y < bottom; ++y) writer.finish(y);
    }
  });
}

}  // namespace pixfuse::detail::cpu
