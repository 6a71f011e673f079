// Measures blobs from their runs. The runs are sorted by blob, so that each thread can take whole
// blobs, and hold the totals of only one at a time.

#include <algorithm>
#include <numeric>

#include "backend/cpu/objects/runs.hpp"
#include "backend/cpu/objects/table_rows.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "base/watch.hpp"
#include "math/blobs.hpp"

namespace pixfuse::detail::cpu {
namespace {

struct PlacedRun {
  std::int32_t y;
  std::int32_t begin;
  std::int32_t end;
};

// Counts the edges of a blob, whose runs are in order.
void count_edges(std::span<const PlacedRun> runs, math::BlobTotals& totals) {
  std::int64_t straight_pairs = 0;
  std::int64_t corner_pairs = 0;
  const PlacedRun* above = runs.data();
  for (const PlacedRun& run : runs) {
    while (above->y < run.y - 1 || (above->y < run.y && above->end < run.begin)) ++above;
    for (const PlacedRun* other = above; other->y < run.y && other->begin <= run.end; ++other) {
      const auto shared = [&](int shift) {
        return std::max(
            std::min(run.end, other->end + shift) - std::max(run.begin, other->begin + shift), 0);
      };
      straight_pairs += shared(0);
      corner_pairs += std::int64_t{shared(-1)} + shared(1);
    }
  }
  using Sum = math::BlobTotals::Sum;
  totals.sums[Sum::left_edges] = runs.size();
  totals.sums[Sum::top_edges] = totals.sums[Sum::area] - straight_pairs;
  totals.sums[Sum::corner_edges] = 2 * totals.sums[Sum::area] - corner_pairs;
}

// `keys` is room that is kept from blob to blob.
math::Sides sides_of(std::span<const PlacedRun> runs, std::vector<math::u64>& keys) {
  if (keys.size() < 2 * runs.size()) keys.resize(2 * runs.size());
  math::u64* left = keys.data();
  math::u64* right = left + 2 * runs.size();
  for (const auto& [y, begin, end] : runs) {
    *left++ = math::Sides::left_key(begin, y);
    *--right = math::Sides::right_key(end - 1, y);
  }
  return {keys.data(), right, static_cast<int>(runs.size())};
}

math::BlobValues values_under(std::span<const PlacedRun> runs, const View& picture) {
  math::BlobValues values{};
  const auto add_to_cell = [&](int cell, math::i64 amount) { values.cells[cell] += amount; };
  math::PartialSum sum;
  int summed = 0;
  for (const auto& [y, begin, end] : runs) {
    const auto* const row = reinterpret_cast<const float*>(address_of(picture.planes[0], 0, y));
    for (const float value : std::span(row + begin, row + end)) {
      sum.add(value, add_to_cell);
      if (++summed % math::PartialSum::most_count == 0) sum.flush(add_to_cell);
      values.least = std::max(values.least, math::rank<float>(value, math::Statistic::min));
      values.most = std::max(values.most, math::rank<float>(value, math::Statistic::max));
    }
  }
  sum.flush(add_to_cell);
  return values;
}

}  // namespace

void list(const BoundStage& bound, const Listing::Blobs& blobs, int threads) {
  Runs runs = Runs::of_labels(bound.source, threads);
  const std::vector<std::int32_t> labels = runs.rank_values();

  // Each blob's entry is where its runs start, and once they are placed, where they end.
  std::vector<std::int32_t> ends(labels.size());
  for (const std::int32_t rank : runs.values()) ++ends[rank];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0);
  const Buffer memory(sizeof(PlacedRun) * std::int64_t{runs.size()});
  auto* const sorted = memory.data<PlacedRun>();
  runs.for_each([&](PixelRun run, std::int32_t y, std::int32_t rank) {
    sorted[ends[rank]++] = {y, run.begin, run.end};
  });

  const TableRows table(bound, labels.size());
  const auto measure = [&](std::size_t first, std::size_t last) {
    std::vector<math::u64> keys;
    WatchPoll poll(256);
    for (std::size_t i = first; i < last; ++i) {
      poll();
      const std::span<const PlacedRun> own(sorted + (i > 0 ? ends[i - 1] : 0), sorted + ends[i]);
      math::BlobTotals totals{};
      totals.most[math::BlobTotals::label] = labels[i];
      for (const auto& [y, begin, end] : own) totals.add_run<false>(begin, y, end - begin);
      double* row = math::write_box(totals, table[i]);
      if (blobs.has_shape) {
        count_edges(own, totals);
        row = math::write_shape(totals, sides_of(own, keys), row);
      }
      if (bound.second)
        math::write_values(values_under(own, *bound.second), totals.sums[math::BlobTotals::area],
                           row);
    }
  };
  parallel_ranges(table.size(), ceil_div(table.size() + 1, 8 * threads), threads, measure);
}

}  // namespace pixfuse::detail::cpu
