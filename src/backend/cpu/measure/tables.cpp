#include "backend/cpu/measure/tables.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "backend/cpu/chain.hpp"
#include "backend/cpu/pixel/interpreter.hpp"
#include "backend/cpu/strip.hpp"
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

// Counts `length` pixels from (x, y) on, down or across, into a histogram for each slot.
template <class T>
void count_line(const View& source, int x, int y, bool is_down, int length, int bins,
                std::uint32_t* counts) {  // NOLINT(readability-non-const-parameter)
  const auto pixel_at = [&](int i) {
    return reinterpret_cast<const T*>(
        address_of(source.planes[0],
                   math::border_index(is_down ? x : x + i, source.width, math::Edge::reflect101),
                   math::border_index(is_down ? y + i : y, source.height, math::Edge::reflect101)));
  };
  const int slots = channel_count(source.format);
  const int inside = std::clamp(is_down ? source.height - y : source.width - x, 0, length);
  const std::ptrdiff_t step =
      is_down ? source.planes[0].row_stride_bytes / std::ptrdiff_t{sizeof(T)} : slots;
  for (int slot = 0; slot < slots; ++slot, counts += bins) {
    const T* const first = pixel_at(0) + slot;
    for (int i = 0; i < inside; ++i) ++counts[first[i * step]];
    for (int i = inside; i < length; ++i) ++counts[pixel_at(i)[slot]];
  }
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
  if (stage.load.is_identity && is_sample_array(source)) {
    // Narrow tiles are walked down their columns.
    const bool is_narrow = width < 16;
    for (int line = 0; line < (is_narrow ? width : height); ++line)
      count_line<T>(source, is_narrow ? left + line : left, is_narrow ? top : top + line, is_narrow,
                    is_narrow ? height : width, how.bins, counts.data());
    return counts;
  }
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
  const int tiles = how.tiles_across * how.tiles_down;
  threads = useful_threads(bytes_in(bound.source.height, bound.source), tiles, threads);
  parallel_for(tiles, threads, [&](std::int64_t tile) {
    const std::vector<std::uint32_t> counts = count(bound, static_cast<int>(tile));
    for (int slot = 0; slot < slots; ++slot) {
      if (!math::has_cells(how)) {
        make_row(how, &counts[slot * how.bins], row_at(tile * slots + slot));
        continue;
      }
      std::array<float, 256> levels;
      make_row(how, &counts[slot * how.bins], levels.data());
      math::for_each_corner(how, static_cast<int>(tile), slot, slots, [&](int row, int corner) {
        math::u8* const entries = static_cast<math::u8*>(row_at(row)) + corner;
        for (std::size_t bin = 0; bin < levels.size(); ++bin)
          entries[4 * bin] = static_cast<math::u8>(levels[bin]);
      });
    }
  });
  return threads;
}

}  // namespace pixfuse::detail::cpu
