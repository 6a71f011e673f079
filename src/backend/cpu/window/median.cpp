// Medians. Small windows go through sorting networks, two rows at a time. Much larger ones go tile
// by tile and slot by slot: 8-bit samples by Perreault and Hébert's histograms, at a cost that
// doesn't depend on the radius, and others by `math::walk_medians`.

#include <algorithm>
#include <type_traits>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "backend/cpu/window/row_pairs.hpp"
#include "image/format.hpp"
#include "math/rank.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/median.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

#include "math/network.hpp"

struct LaneOrder {
  template <class V>
  static HWY_INLINE V low(V a, V b) {
    return hn::Min(a, b);
  }
  template <class V>
  static HWY_INLINE V high(V a, V b) {
    return hn::Max(a, b);
  }
};

template <class T, int Side>
void two_rows(const RowPair pair, size_t slots) {
  using Key = std::conditional_t<std::is_same_v<T, float>, int32_t, T>;
  const hn::ScalableTag<Key> d;
  for_each_aligned_group(
      reinterpret_cast<Key*>(pair.results[0]), pair.count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
        pair.fetch_ahead<Key, Key>(i);
        const auto get = [&](int row, int column) HWY_ATTR {
          return hn::LoadU(d, reinterpret_cast<const Key*>(pair.rows[row]) + i + column * slots);
        };
        const auto store = [&](auto keys, std::byte* row) HWY_ATTR {
          if constexpr (std::is_same_v<T, float>) keys = float_order(keys);
          hn::StoreU(keys, d, reinterpret_cast<Key*>(row) + i);
        };
        auto upper = hn::Zero(d);
        auto lower = hn::Zero(d);
        Network<LaneOrder, decltype(upper)>::template two_medians<Side>(get, upper, lower);
        store(lower, pair.results[1]);
        store(upper, pair.results[0]);
      });
}

template <int Side>
constexpr std::array networks{two_rows<u8, Side>, two_rows<math::u16, Side>,
                              two_rows<math::s16, Side>, two_rows<float, Side>};

void finish_keys(const StripTask& task, RowWriter& writer, int32_t top, int32_t bottom) {
  for (int32_t y = top; y < bottom; ++y) {
    if (task.stage.work.sample == Sample::f32)
      convert_keys(writer.start(y), task.row_samples(), writer.start(y));
    writer.finish(y);
  }
}

void network_strip(const StripTask& task) {
  const int radius = task.stage.around().radius_x;
  const auto routine =
      (radius == 1 ? networks<3> : networks<5>)[static_cast<int>(task.stage.work.sample)];
  const size_t slots = channel_count(task.stage.work);
  for_each_row_pair(task, true, [=](const RowPair& pair) { routine(pair, slots); });
}

// One slot of a tile. Its rows start at the corner of the first window.
struct MedianTile {
  std::span<const u8* const> rows;
  std::span<u8* const> results;
  size_t first;  // The index in each row of the slot's first sample in the tile.
  size_t slots;
  int width;
  int side;
};

// Finds 8-bit medians with two levels of histograms. Each histogram holds running totals over 16
// bins, so the median's bin is the number of totals that are at most half the window. Each column
// has a coarse histogram of the samples' top four bits and, for each value of those, a fine
// histogram of the low four.
template <class Count>
class ByteMedians {
 public:
  ByteMedians() {
    for (int i = 0; i < 256; ++i) steps_[i / 16].totals[i % 16] = i % 16 >= i / 16 ? 1 : 0;
  }

  void operator()(const MedianTile& tile) {
    columns_ = tile.width + tile.side - 1;
    counts_.assign(17 * columns_, {});
    for (int y = 0; y + 1 < tile.side; ++y) count_row<true>(tile, y);
    for (size_t y = 0; y < tile.results.size(); ++y) {
      count_row<true>(tile, y + tile.side - 1);
      slide(tile, tile.results[y] + tile.first);
      count_row<false>(tile, y);
    }
  }

 private:
  using Tag = hn::CappedTag<Count, 16>;

  struct alignas(16 * sizeof(Count)) Bins {
    std::array<Count, 16> totals;

    template <bool Adds>
    HWY_INLINE void change(const Bins& other) {
      const Tag d;
      for (size_t i = 0; i < 16; i += hn::Lanes(d)) {
        const auto own = hn::LoadU(d, &totals[i]);
        const auto more = hn::LoadU(d, &other.totals[i]);
        hn::StoreU(Adds ? hn::Add(own, more) : hn::Sub(own, more), d, &totals[i]);
      }
    }

    [[nodiscard]] HWY_INLINE size_t bin_of(int rank) const {
      const Tag d;
      size_t above = 0;
      for (size_t i = 0; i < 16; i += hn::Lanes(d))
        above += hn::CountTrue(
            d, hn::Gt(hn::LoadU(d, &totals[i]), hn::Set(d, static_cast<Count>(rank))));
      return 16 - above;
    }
  };

  template <bool Adds>
  void count_row(const MedianTile& tile, size_t y) {
    const u8* const samples = tile.rows[y] + tile.first;
    Bins* const counts = counts_.data();
    for (size_t x = 0, columns = columns_, slots = tile.slots; x < columns; ++x) {
      const size_t sample = samples[x * slots];
      counts[x].template change<Adds>(steps_[sample / 16]);
      counts[(1 + sample / 16) * columns + x].template change<Adds>(steps_[sample % 16]);
    }
  }

  // Slides the window along a row. A fine histogram is brought up to date only when the median
  // falls in it.
  void slide(const MedianTile tile, u8* result) const {
    const Bins* const counts = counts_.data();
    const size_t columns = columns_;
    const int half = tile.side * tile.side / 2;
    Bins coarse{};
    std::array<Bins, 16> fine;
    std::array<int, 16> fine_places;
    fine_places.fill(-tile.side);
    for (int x = 0; x + 1 < tile.side; ++x) coarse.template change<true>(counts[x]);
    for (int x = 0; x < tile.width; ++x) {
      coarse.template change<true>(counts[x + tile.side - 1]);
      const size_t high = coarse.bin_of(half);
      const Bins* const own = counts + (1 + high) * columns;
      Bins bins{};
      if (2 * (x - fine_places[high]) >= tile.side) {
        for (int k = x; k < x + tile.side; ++k) bins.template change<true>(own[k]);
      } else {
        bins = fine[high];
        for (int k = fine_places[high]; k < x; ++k) {
          bins.template change<true>(own[k + tile.side]);
          bins.template change<false>(own[k]);
        }
      }
      fine[high] = bins;
      fine_places[high] = x;
      result[x * tile.slots] = static_cast<u8>(
          16 * high + bins.bin_of(high == 0 ? half : half - coarse.totals[high - 1]));
      coarse.template change<false>(counts[x]);
    }
  }

  std::array<Bins, 16> steps_{};
  std::vector<Bins> counts_;
  size_t columns_ = 0;
};

// Finds the medians of deeper samples, by sorting a tile once and walking through its ranks.
template <class Key>
class RankedMedians {
 public:
  void operator()(const MedianTile& tile) {
    const int pitch = tile.width + tile.side - 1;
    sorted_.clear();
    for (int y = 0; y < std::ssize(tile.rows); ++y) {
      const Key* const keys = reinterpret_cast<const Key*>(tile.rows[y]) + tile.first;
      for (int x = 0; x < pitch; ++x)
        sorted_.push_back(math::ranked_sample(keys[x * tile.slots], x, y));
    }
    std::sort(sorted_.begin(), sorted_.end());
    ranks_.resize(sorted_.size());
    for (size_t i = 0; i < sorted_.size(); ++i) ranks_[math::ranked_place(sorted_[i], pitch)] = i;
    for (int x = 0; x < tile.width; ++x) {
      const size_t sample = tile.first + x * tile.slots;
      math::walk_medians(sorted_.data(), ranks_.data(), pitch, tile.side, x,
                         static_cast<int>(tile.results.size()),
                         Writer{tile.results.data(), sample});
    }
  }

 private:
  struct Writer {
    u8* const* results;
    size_t sample;

    void operator()(int y, int key) const {
      reinterpret_cast<Key*>(results[y])[sample] = static_cast<Key>(key);
    }
  };

  std::vector<math::u64> sorted_;
  std::vector<math::u32> ranks_;
};

void for_each_tile(const StripTask& task, int tile_width, int tile_height,
                   const std::function<void(const MedianTile&)>& find) {
  const int radius = task.stage.around().radius_x;
  tile_height = std::min(tile_height, task.end - task.begin);
  BorderedRows source = rows_of_keys(task, radius, tile_height + 2 * radius);
  RowWriter writer(task, tile_height);
  const size_t slots = channel_count(task.stage.work);
  for (int32_t top = task.begin; top < task.end; top += tile_height) {
    const int32_t bottom = std::min(top + tile_height, task.end);
    std::vector<const u8*> rows;
    std::vector<u8*> results;
    for (int32_t y = top - radius; y < bottom + radius; ++y) rows.push_back(source.row<u8>(y));
    for (int32_t y = top; y < bottom; ++y) results.push_back(writer.start<u8>(y));
    for (int32_t left = 0; left < task.width(); left += tile_width) {
      for (size_t slot = 0; slot < slots; ++slot)
        find({rows, results, left * slots + slot, slots, std::min(tile_width, task.width() - left),
              2 * radius + 1});
    }
    finish_keys(task, writer, top, bottom);
  }
}

void tiled_strip(const StripTask& task) {
  const Neighbourhood& around = task.stage.around();
  const int side = std::max(2 * around.radius_x, 24);
  visit_sample(task.stage.work.sample, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, math::u8>) {
      if (around.area() > INT16_MAX)
        return for_each_tile(task, 4 * side, 4 * side, ByteMedians<int32_t>());
      for_each_tile(task, std::max(4 * side, 256), 4 * side, ByteMedians<std::int16_t>());
    } else {
      // Floats are ranked by their integer keys.
      using Key = std::conditional_t<std::is_integral_v<T>, T, int32_t>;
      for_each_tile(task, side, side, RankedMedians<Key>());
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(network_strip);
HWY_EXPORT(tiled_strip);

void median_by_networks(const StripTask& task) {
  HWY_DYNAMIC_DISPATCH(network_strip)(task);
}

void median_by_tiles(const StripTask& task) {
  HWY_DYNAMIC_DISPATCH(tiled_strip)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
