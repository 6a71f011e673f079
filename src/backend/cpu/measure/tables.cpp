#include "backend/cpu/measure/tables.hpp"

#include <algorithm>
#include <vector>

#include "backend/cpu/chain.hpp"
#include "backend/cpu/pixel/interpreter.hpp"
#include "base/float_environment.hpp"
#include "base/thread_pool.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cpu {
namespace {

template <class Count>
void make_row(const math::Tabulation& how, const Count* counts, void* row) {
  const math::Alone team;
  math::RowMaker(team, how, counts).make(row);
}

// Counts a histogram for each slot of a tile. Where the tile reaches past the picture, the picture
// is reflected.
template <class T>
std::vector<std::uint32_t> count_tile(const BoundStage& bound, int tile) {
  const Stage& stage = bound.stage;
  const math::Tabulation& how = std::get<Tabulate>(stage.kind).how;
  const View& source = bound.source;
  const auto [width, height] = math::tile_size(how, source.width, source.height);
  const int left = tile % how.tiles_across * width;
  const int top = tile / how.tiles_across * height;
  const int slots = channel_count(stage.work);
  std::vector<std::uint32_t> counts(slots * how.bins);
  Interpreter interpreter(stage.load, bound, source, nullptr);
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

int tabulate(const BoundStage& bound, int threads) {
  const Stage& stage = bound.stage;
  const math::Tabulation& how = std::get<Tabulate>(stage.kind).how;
  const DefaultFloatEnvironment environment;
  const auto row_at = [&](std::int64_t row) -> void* {
    if (bound.target_table != nullptr) return bound.target_table;
    return address_of(bound.target.planes[0], 0, row);
  };
  const std::int32_t rows = bound.target_table != nullptr ? 1 : bound.target.height;
  if (bound.source_table != nullptr) {
    for (std::int64_t row = 0; row < rows; ++row)
      make_row(how, bound.source_table + row * how.bins, row_at(row));
    return 1;
  }
  const int slots = channel_count(stage.work);
  const auto count = stage.work.sample == Sample::u8 ? count_tile<math::u8> : count_tile<math::u16>;
  threads = useful_threads(bytes_in(bound.source.height, bound.source), rows / slots, threads);
  parallel_for(rows / slots, threads, [&](std::int64_t tile) {
    const std::vector<std::uint32_t> counts = count(bound, static_cast<int>(tile));
    for (int slot = 0; slot < slots; ++slot)
      make_row(how, &counts[slot * how.bins], row_at(tile * slots + slot));
  });
  return threads;
}

}  // namespace pixfuse::detail::cpu
