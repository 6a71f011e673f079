#include <cstring>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {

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

}  // namespace pixfuse::detail::cpu
