#include "backend/cpu/bordered_rows.hpp"

#include <cstring>
#include <utility>

#include "backend/cpu/pixel_size.hpp"
#include "base/integers.hpp"
#include "math/rank.hpp"

namespace pixfuse::detail::cpu {

void RowBorder::fill(void* first, const void* constant) const {
  auto* const row = static_cast<std::byte*>(first);
  visit_pixel_size(pixel_bytes, [&](auto size) {
    const auto fill_from = [&](std::int32_t begin, std::int32_t end) {
      for (std::int32_t x = begin; x < end; ++x) {
        const int source = math::border_index(x, width, edge);
        std::memcpy(row + x * size, source == math::outside ? constant : row + source * size, size);
      }
    };
    fill_from(-left, 0);
    fill_from(width, width + right);
  });
}

BorderedRows::BorderedRows(const StripTask& task, int radius, int rows, Convert convert,
                           std::size_t term_bytes)
    : reader_(task, 1),
      border_{task.input.width, static_cast<std::size_t>(pixel_bytes(task.stage.work)), radius,
              radius, task.stage.around().border},
      convert_(std::move(convert)),
      // The pitch is an odd number of cache lines, so that rows don't evict each other.
      pitch_(64 * (ceil_div(border_.pixels() * (convert_ ? term_bytes : border_.pixel_bytes) +
                                4 * least_row_samples,
                            64) |
                   1)),
      ring_(std::uint64_t{pitch_} * rows),
      unconverted_(convert_ ? border_.pixels() * border_.pixel_bytes : 0),
      ring_rows_(rows, INT32_MIN) {
  fill_constant(task.stage.around(), task.stage.work.sample, 4, constant_.data());
}

const std::byte* BorderedRows::find(std::int32_t y) {
  const std::int64_t place = floor_mod(y, std::ssize(ring_rows_));
  std::byte* const row = ring_.data() + place * pitch_;
  if (std::exchange(ring_rows_[place], y) == y) return row;
  if (convert_ && border_.left == 0) {
    convert_(reader_.row(y), border_.width, row);
    return row;
  }
  std::byte* const first =
      (convert_ ? unconverted_.data() : row) + border_.left * border_.pixel_bytes;
  std::memcpy(first, reader_.row(y), border_.width * border_.pixel_bytes);
  border_.fill(first, constant_.data());
  if (convert_) convert_(unconverted_.data(), border_.pixels(), row);
  return row;
}

void convert_keys(const void* from, std::size_t count, void* to) {
  for (std::size_t offset = 0; offset < count * sizeof(int); offset += sizeof(int)) {
    int bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(from) + offset, sizeof bits);
    bits = math::float_order(bits);
    std::memcpy(static_cast<std::byte*>(to) + offset, &bits, sizeof bits);
  }
}

BorderedRows rows_of_keys(const StripTask& task, int rows) {
  const int radius = task.stage.around().radius_x;
  if (task.stage.work.sample != Sample::f32) return {task, radius, rows};
  const std::size_t slots = channel_count(task.stage.work);
  return {task, radius, rows,
          [=](const std::byte* pixels, std::size_t count, std::byte* keys) {
            convert_keys(pixels, count * slots, keys);
          },
          slots * sizeof(float)};
}

}  // namespace pixfuse::detail::cpu
