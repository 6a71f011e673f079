#include "backend/cpu/measure/tables.hpp"

#include <algorithm>
#include <vector>

#include "backend/cpu/pixel/interpreter.hpp"
#include "base/thread_pool.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cpu {
namespace {

template <class Count>
void make_row(const math::Tabulation& how, const Count* counts, const View& table,
              std::int64_t row) {
  const math::Alone team;
  math::RowMaker(team, how, counts).make(address_of(table.planes[0], 0, row));
}

// A histogram for each slot of a tile, which may reach past the picture.
template <class T>
std::vector<std::uint32_t> count_tile(const Stage& stage, const Views& views, int tile) {
  const math::Tabulation& how = stage.tabulation.value();
  const View& source = views[stage.source];
  const auto [width, height] = math::tile_size(how, source.width, source.height);
  const int left = tile % how.tiles_across * width;
  const int top = tile / how.tiles_across * height;
  const int slots = channel_count(stage.work);
  std::vector<std::uint32_t> counts(slots * how.bins);
  Interpreter interpreter(stage.load, stage, views, source, nullptr);
  const auto block = static_cast<int>(interpreter.block_pixels());
  for (int y = top; y < top + height; ++y) {
    const int row = math::border_index(y, source.height, math::Edge::reflect101);
    for (int x = left, length = 0; x < left + width; x += length) {
      length = std::clamp(std::min(left + width, source.width) - x, 1, block);
      const Arrays samples = interpreter.evaluate(
          {math::border_index(x, source.width, math::Edge::reflect101), row}, row, length);
      for (int slot = 0; slot < slots; ++slot) {
        std::uint32_t* const bins = &counts[slot * how.bins];
        for (const T sample : std::span(reinterpret_cast<const T*>(samples[slot]), length))
          ++bins[sample];
      }
    }
  }
  return counts;
}

}  // namespace

void tabulate(const Stage& stage, const Views& views, int threads) {
  const math::Tabulation& how = stage.tabulation.value();
  const View& table = views[stage.target];
  if (how.rule != math::Rule::clahe) {
    const auto* const numbers = static_cast<const double*>(views[stage.source].planes[0].data);
    return parallel_for(table.height, 1, [&](std::int64_t row) {
      make_row(how, numbers + row * how.bins, table, row);
    });
  }
  const int slots = channel_count(stage.work);
  const auto count = stage.work.sample == Sample::u8 ? count_tile<math::u8> : count_tile<math::u16>;
  parallel_for(table.height / slots, threads, [&](std::int64_t tile) {
    const std::vector<std::uint32_t> counts = count(stage, views, static_cast<int>(tile));
    for (int slot = 0; slot < slots; ++slot)
      make_row(how, &counts[slot * how.bins], table, tile * slots + slot);
  });
}

}  // namespace pixfuse::detail::cpu
