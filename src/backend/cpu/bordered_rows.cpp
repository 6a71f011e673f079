#include "backend/cpu/bordered_rows.hpp"

#include <cstring>
#include <utility>

#include "backend/cpu/pixel_size.hpp"
#include "backend/cpu/row_scans.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cpu {

namespace {

template <class Size>
void repeat_pixel(Size size, const void* pixel, std::ptrdiff_t count, std::byte* to) {
  // Whole words take the place of a loop that would become a slow call to `memset`.
  if constexpr (size == 1) {
    const std::uint64_t word =
        *static_cast<const std::uint8_t*>(pixel) * std::uint64_t{0x0101010101010101};
    for (std::ptrdiff_t left = count; left > 0;) {
      const std::ptrdiff_t step = left >= 8 ? 8 : left >= 2 ? 2 : 1;
      left -= step;
      step == 8   ? std::memcpy(to + left, &word, 8)
      : step == 2 ? std::memcpy(to + left, &word, 2)
                  : std::memcpy(to + left, &word, 1);
    }
    return;
  }
  std::array<std::byte, size> copy;
  std::memcpy(copy.data(), pixel, size);
  for (std::ptrdiff_t x = 0; x < count; ++x) std::memcpy(to + x * size, copy.data(), size);
}

}  // namespace

void RowBorder::fill(void* first, const void* constant) const {
  auto* const row = static_cast<std::byte*>(first);
  visit_pixel_size(pixel_bytes, [&](auto size) {
    const auto fill_from = [&](std::int32_t begin, std::int32_t end) {
      const auto pixel_at = [&](std::int32_t x) {
        const int source = math::border_index(x, width, edge);
        return source == math::outside ? constant : row + source * size;
      };
      if (begin < end && (edge == math::Edge::constant || edge == math::Edge::replicate)) {
        repeat_pixel(size, pixel_at(begin), end - begin, row + begin * size);
        return;
      }
      for (std::int32_t x = begin; x < end; ++x) std::memcpy(row + x * size, pixel_at(x), size);
    };
    fill_from(-left, 0);
    fill_from(width, width + right);
  });
}

BorderedLine::BorderedLine(const RowBorder& border, std::size_t late_bytes) : border_(border) {
  const std::uint64_t lead_bytes =
      round_up(std::uint64_t{border.pixel_bytes} * border.left, 64) + late_bytes;
  const std::uint64_t size_bytes =
      lead_bytes +
      (std::uint64_t{2} * least_row_samples + border.width + border.right) * border.pixel_bytes;
  memory_ = Buffer(size_bytes);
  std::memset(memory_.data(), 0, size_bytes);
  first_ = memory_.data() + lead_bytes;
}

std::size_t late_bytes_like(const StripTask& task, std::size_t term_bytes) {
  if (!task.stage.load.is_identity) return 0;
  return reinterpret_cast<std::uintptr_t>(task.input.planes[0].data) /
         sample_bytes(task.stage.work.sample) * term_bytes % 64;
}

BorderedRows::BorderedRows(const StripTask& task, int radius, int rows, Convert convert,
                           std::size_t term_bytes)
    : reader_(task, 1),
      border_{task.input.width, convert ? term_bytes : pixel_bytes(task.stage.work), radius, radius,
              task.stage.around().border},
      convert_(std::move(convert)),
      lead_bytes_((0 - border_.left * border_.pixel_bytes) % 64),
      // The pitch is an odd number of cache lines, so that rows don't evict each other.
      pitch_(64 *
             (ceil_div(lead_bytes_ + border_.pixels() * border_.pixel_bytes + 8 * least_row_samples,
                       64) |
              1)),
      ring_(std::uint64_t{pitch_} * rows),
      ring_rows_(rows, INT32_MIN) {
  // Vectors run on into the slack, where stale bytes could be slow floats.
  const std::size_t used_bytes = lead_bytes_ + border_.pixels() * border_.pixel_bytes;
  for (int i = 0; i < rows; ++i)
    std::memset(ring_.data() + i * pitch_ + used_bytes, 0, pitch_ - used_bytes);
  alignas(4) std::array<std::byte, 16> pixel{};
  fill_constant(task.stage.around(), task.stage.work.sample, 4, pixel.data());
  std::ranges::copy(pixel, constant_.begin());
  if (convert_) convert_(pixel.data(), 1, constant_.data());
}

const std::byte* BorderedRows::find(std::int32_t y) {
  const std::int64_t place = floor_mod(y, std::ssize(ring_rows_));
  std::byte* const row = ring_.data() + place * pitch_ + lead_bytes_;
  if (std::exchange(ring_rows_[place], y) == y) return row;
  std::byte* const first = row + border_.left * border_.pixel_bytes;
  if (convert_) {
    convert_(reader_.row(y), border_.width, first);
  } else {
    std::memcpy(first, reader_.row(y), border_.width * border_.pixel_bytes);
  }
  border_.fill(first, constant_.data());
  if (after_border) after_border(row, border_.pixels());
  return row;
}

BorderedRows rows_of_keys(const StripTask& task, int radius, int rows) {
  if (task.stage.work.sample != Sample::f32) return {task, radius, rows};
  const std::size_t slots = channel_count(task.stage.work);
  return {task, radius, rows,
          [=](const std::byte* pixels, std::size_t count, std::byte* keys) {
            convert_keys(pixels, count * slots, keys);
          },
          slots * sizeof(float)};
}

}  // namespace pixfuse::detail::cpu
