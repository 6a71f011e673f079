// Medians of windows that are too large for a sorting network of their own in the library's code.
// The network is a list of comparisons, which is made at run time. As with the small networks, two
// rows are made at once, and the source rows that both windows hold are sorted once.

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/median_by_comparisons.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

// Each sample of the two windows has a wire, row by row. A comparison puts the lesser of two wires'
// samples on the first, and the greater on the second.
class MedianNetwork {
 public:
  using Wires = std::vector<std::uint16_t>;
  using Comparison = std::array<std::uint16_t, 2>;

  explicit MedianNetwork(size_t side) : own{sorted(0, side), sorted(side * side, side)} {
    const Wires shared = sorted(side, side * (side - 1));
    const auto middle = shared.begin() + static_cast<std::ptrdiff_t>(side * side / 2);
    candidates.assign(middle - static_cast<std::ptrdiff_t>(side), middle + 1);
    drop_idle_comparisons(side * (side + 1));
    sort_by_depth(side * (side + 1));
  }

  std::vector<Comparison> comparisons;
  std::array<Wires, 2> own;  // Each window's own row, in order.
  Wires candidates;          // The shared samples that may be a median, in order.

 private:
  // These two append comparisons, and return the wires in the order that their samples then have.

  Wires sorted(size_t first, size_t count) {
    if (count == 1) return {static_cast<std::uint16_t>(first)};
    const Wires early = sorted(first, count / 2);
    return merged(early, sorted(first + count / 2, count - count / 2));
  }

  // Batcher's odd-even merge.
  Wires merged(const Wires& a, const Wires& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() == 1 && b.size() == 1) {
      comparisons.push_back({a[0], b[0]});
      return {a[0], b[0]};
    }
    const auto every_second = [](const Wires& all, size_t first) {
      Wires some;
      for (size_t i = first; i < all.size(); i += 2) some.push_back(all[i]);
      return some;
    };
    const Wires even = merged(every_second(a, 0), every_second(b, 0));
    const Wires odd = merged(every_second(a, 1), every_second(b, 1));
    Wires all{even[0]};
    for (size_t i = 0; i < std::max(odd.size(), even.size() - 1); ++i) {
      if (i < odd.size()) all.push_back(odd[i]);
      if (i + 1 < even.size()) all.push_back(even[i + 1]);
      if (i < odd.size() && i + 1 < even.size()) comparisons.push_back({odd[i], even[i + 1]});
    }
    return all;
  }

  void drop_idle_comparisons(size_t wire_count) {
    std::vector<bool> is_read(wire_count);
    for (const Wires& wires : {own[0], own[1], candidates}) {
      for (const size_t wire : wires) is_read[wire] = true;
    }
    auto kept = comparisons.end();
    for (size_t i = comparisons.size(); i-- > 0;) {
      const auto [low, high] = comparisons[i];
      if (!is_read[low] && !is_read[high]) continue;
      is_read[low] = is_read[high] = true;
      *--kept = comparisons[i];
    }
    comparisons.erase(comparisons.begin(), kept);
  }

  // Puts together the comparisons that don't wait for each other.
  void sort_by_depth(size_t wire_count) {
    std::vector<size_t> depths(wire_count);
    std::vector<std::vector<Comparison>> layers;
    for (const auto [low, high] : comparisons) {
      const size_t depth = std::max(depths[low], depths[high]);
      if (depth == layers.size()) layers.emplace_back();
      layers[depth].push_back({low, high});
      depths[low] = depths[high] = depth + 1;
    }
    comparisons.clear();
    for (const std::vector<Comparison>& layer : layers)
      comparisons.insert(comparisons.end(), layer.begin(), layer.end());
  }
};

template <class T>
void compare_strip(const StripTask& task) {
  using Key = std::conditional_t<std::is_same_v<T, float>, int32_t, T>;
  const hn::ScalableTag<Key> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  // Each wire holds so many samples, of neighbouring windows.
  constexpr size_t group =
      std::min<size_t>(least_row_samples, std::max<size_t>(2 * lanes, 64 / sizeof(Key)));
  const int radius = task.stage.around().radius_x;
  const size_t side = 2 * radius + 1;
  const size_t slots = channel_count(task.stage.work);
  const MedianNetwork network(side);
  const Buffer memory(side * (side + 1) * group * sizeof(Key));
  const auto wire = [first = memory.data<Key>()](size_t index) { return first + index * group; };
  const auto each_vector = [](const auto visit) HWY_ATTR {
    HWY_UNROLL(4)
    for (size_t v = 0; v < group; v += lanes) visit(v);
  };
  BorderedRows source = rows_of_keys(task, radius, 2 * radius + 2);
  RowWriter writer(task, 2);
  std::vector<const Key*> rows(side + 1);
  for (int32_t y = task.begin; y < task.end; y += 2) {
    const int32_t next = std::min(y + 1, task.end - 1);
    for (int k = 0; k < std::ssize(rows); ++k)
      rows[k] = source.row<Key>(std::min(y - radius + k, next + radius));
    const std::array results{writer.start<Key>(y), writer.start<Key>(next)};
    for_each_group(task.row_samples(), group, [&, wire](size_t i) HWY_ATTR {
      for (Key* to = wire(0); const Key* const row : rows) {
        for (size_t x = 0; x < side; ++x, to += group)
          each_vector([=](size_t v) HWY_ATTR {
            hn::Store(hn::LoadU(d, row + i + x * slots + v), d, to + v);
          });
      }
      for (const MedianNetwork::Comparison pair : network.comparisons) {
        each_vector([=](size_t v) HWY_ATTR {
          const auto a = hn::Load(d, wire(pair[0]) + v);
          const auto b = hn::Load(d, wire(pair[1]) + v);
          hn::Store(hn::Min(a, b), d, wire(pair[0]) + v);
          hn::Store(hn::Max(a, b), d, wire(pair[1]) + v);
        });
      }
      // This is `Network::median_of`. An odd last row is both results, so the lower comes first.
      for (const size_t k : {1, 0}) {
        each_vector([&](size_t v) HWY_ATTR {
          auto median = hn::Load(d, wire(network.candidates[side]) + v);
          for (size_t j = 0; j < side; ++j)
            median =
                hn::Min(median, hn::Max(hn::Load(d, wire(network.candidates[side - 1 - j]) + v),
                                        hn::Load(d, wire(network.own[k][j]) + v)));
          if constexpr (std::is_same_v<T, float>) median = float_order(median);
          hn::StoreU(median, d, results[k] + i + v);
        });
      }
    });
    for (int32_t own = y; own <= next; ++own) writer.finish(own);
  }
}

void comparisons_strip(const StripTask& task) {
  visit_sample(task.stage.work.sample, [&]<class T>(T) HWY_ATTR { compare_strip<T>(task); });
}

// The network's time grows about as the cube of the side, and that of tiles hardly at all.
bool has_quick_network(Sample sample, int radius) {
  const double lanes = std::max(int{HWY_LANES(math::u8)} / sample_bytes(sample), 1);
  const double side = 2 * radius + 1;
  return side * side * side <= lanes * (sample == Sample::u8 ? 24 : 400);
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(comparisons_strip);
HWY_EXPORT(has_quick_network);

void median_by_comparisons(const StripTask& task) {
  HWY_DYNAMIC_DISPATCH(comparisons_strip)(task);
}

bool comparisons_beat_tiles(Sample sample, int radius) {
  return HWY_DYNAMIC_DISPATCH(has_quick_network)(sample, radius);
}

}  // namespace pixfuse::detail::cpu
#endif
