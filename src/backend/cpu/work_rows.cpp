#include "backend/cpu/work_rows.hpp"

#include <algorithm>

#include "base/integers.hpp"

namespace pixfuse::detail::cpu {
namespace {

// A filter asks whether it has been interrupted after making about this many samples.
constexpr std::size_t samples_between_looks = 1 << 17;

// A box filter keeps all of a window's rows if they fit this size, so that the load program runs
// once for each pixel. More would have left the cache anyway, so the program then runs again as a
// row leaves the window.
constexpr std::int64_t most_ring_bytes = 8 << 20;

// The rows in a box filter's ring buffer. A window's height is odd, so with either size the rows
// that enter and leave the window take different places.
int box_ring_rows(const StripTask& task) {
  const int rows = task.stage.around().rows() + 1;
  const std::int64_t row_bytes = std::int64_t{task.input.width} * pixel_bytes(task.stage.work);
  return rows * row_bytes <= most_ring_bytes ? rows : 2;
}

}  // namespace

void fill_constant(const Neighbourhood& around, Sample sample, std::size_t count,
                   std::byte* samples) {
  execute({.opcode = Opcode::constant, .type = sample, .immediate = around.border_value}, sample,
          {}, count, samples);
}

RowReader::RowReader(const StripTask& task) : RowReader(task, box_ring_rows(task)) {}

RowReader::RowReader(const StripTask& task, int rows)
    : input_(task.input), around_(task.stage.around()) {
  const Format work = task.stage.work;
  const int slots = channel_count(work);
  const auto width = std::max<std::int32_t>(input_.width, ceil_div(least_row_samples, slots));
  if (around_.border == math::Edge::constant) {
    constant_row_ = ScratchImage(width, 1, work);
    fill_constant(around_, work.sample, static_cast<std::size_t>(width) * slots,
                  constant_row_.row(0));
  }
  const Interval rows_held{std::max(input_.y, 0),
                           std::min(input_.y + input_.height, input_.whole.height)};
  if (rows_held.begin < rows_held.end)
    held_ = {rows_held, address_of(input_.planes[0], 0, input_.row(rows_held.begin)),
             input_.planes[0].row_stride_bytes};
  if (task.stage.load.is_identity && is_sample_array(input_) && width == input_.width) return;

  ring_ = ScratchImage(width, std::min(rows, input_.whole.height), work);
  ring_rows_.assign(ring_.view().height, math::outside);
  load_.emplace(task.stage.load, task.bound, input_, &ring_.view());
}

const std::byte* RowReader::find(std::int32_t y) {
  const int source = math::border_index(y, input_.whole.height, around_.border);
  if (source == math::outside) return constant_row_.row(0);
  if (!load_) return address_of(input_.planes[0], 0, input_.row(source));
  const std::int32_t rows = ring_.view().height;
  const std::int64_t place = rows == input_.whole.height ? source : floor_mod(y, rows);
  if (ring_rows_[place] != source) {
    load_->run({0, input_.row(source)}, {0, place}, input_.width);
    ring_rows_[place] = source;
  }
  return ring_.row(place);
}

RowWriter::RowWriter(const StripTask& task, int rows)
    : poll_(static_cast<int>(
          std::clamp<std::size_t>(samples_between_looks / task.row_samples(), 1, 128))),
      output_(task.output),
      region_(task.bound.region.value_or(Region{})) {
  const Stage& stage = task.stage;
  const auto row_at = [&](std::int32_t y) { return output_.row((y - region_.y) * region_.step_y); };
  const bool is_in_order =
      row_at(task.end - 1) - row_at(task.begin) == (task.end - 1 - task.begin) * region_.step_y;
  own_ = {{task.begin, is_in_order ? task.end : task.begin},
          address_of(output_.planes[0], 0, row_at(task.begin)),
          output_.planes[0].row_stride_bytes * region_.step_y};
  const auto width = std::max<std::int32_t>(
      task.width(), ceil_div(least_row_samples, channel_count(stage.result)));
  // Rows go straight to the output if there is no store program, and any region keeps whole rows
  // without mirroring them.
  if (stage.store.is_identity && is_sample_array(output_) && width == task.width() &&
      width == output_.width && region_.step_x == 1 && is_in_order)
    return;
  rows_ = ScratchImage(width, rows, stage.result);
  store_.emplace(stage.store, task.bound,
                 subview(rows_.view(), {region_.x, 0, {output_.width, rows}, region_.step_x}),
                 &output_);
}

void RowWriter::store(std::int32_t y) {
  const std::int32_t stored = (y - region_.y) * region_.step_y;
  store_->run({0, y % rows_.view().height}, {0, output_.row(stored)}, output_.width, stored);
}

}  // namespace pixfuse::detail::cpu
