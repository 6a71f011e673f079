#include "cpu/work_rows.hpp"

#include <algorithm>

#include "core/integers.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Up to this, a window's rows are kept, so that the load program runs once for each pixel. Past
// it the rows would have left the cache anyway, and it runs again as a row leaves the window.
constexpr std::int64_t most_ring_bytes = 8 << 20;

}  // namespace

void fill_constant(const BoxFilter& box, Sample sample, std::size_t count, std::byte* samples) {
  execute({.opcode = Opcode::constant, .type = sample, .immediate = box.border_value}, sample, {},
          count, samples);
}

RowReader::RowReader(const Band& band) : input_(band.input), box_(*band.stage.box) {
  const Format work = band.stage.work;
  const std::int32_t width = input_.view.width;
  const std::int64_t row_bytes = std::int64_t{width} * pixel_bytes(work);
  if (box_.border == math::Edge::constant) {
    constant_row_ = ScratchImage(width, 1, work);
    fill_constant(box_, work.sample, row_bytes / sample_bytes(work.sample), constant_row_.row(0));
  }
  if (band.stage.load.is_identity && is_sample_array(input_.view)) return;

  // A window's height is odd, so in either ring its two ends take different places.
  const int rows = (box_.window() + 1) * row_bytes <= most_ring_bytes ? box_.window() + 1 : 2;
  ring_ = ScratchImage(width, rows, work);
  ring_rows_.assign(rows, math::outside);
  load_.emplace(band.stage.load, band.stage, band.views, input_.view, &ring_.view());
}

const std::byte* RowReader::row(std::int32_t y) {
  const int source = math::border_index(y, input_.image_height, box_.border);
  if (source == math::outside) return constant_row_.row(0);
  if (!load_) return address_of(input_.view.planes[0], 0, input_.row(source));
  const std::int64_t place = floor_mod(y, ring_.view().height);
  if (ring_rows_[place] != source) {
    load_->run({0, input_.row(source)}, {0, place}, input_.view.width);
    ring_rows_[place] = source;
  }
  return ring_.row(place);
}

const std::byte* RowReader::upcoming(std::int32_t y) const {
  if (load_) return ring_.row(floor_mod(y, ring_.view().height));
  const std::int32_t row = input_.row(std::clamp(y, 0, input_.image_height - 1));
  return address_of(input_.view.planes[0], 0, std::min(row, input_.view.height - 1));
}

RowWriter::RowWriter(const Band& band) : output_(band.output) {
  if (band.stage.store.is_identity && is_sample_array(output_.view)) return;
  row_ = ScratchImage(output_.view.width, 1, band.stage.work);
  store_.emplace(band.stage.store, band.stage, band.views, row_.view(), &output_.view);
}

std::byte* RowWriter::start(std::int32_t y) {
  return store_ ? row_.row(0) : address_of(output_.view.planes[0], 0, output_.row(y));
}

void RowWriter::finish(std::int32_t y) {
  if (store_) store_->run({0, 0}, {0, output_.row(y)}, output_.view.width, y);
}

}  // namespace pixfuse::detail::cpu
