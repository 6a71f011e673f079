#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "backend/reference/pixels.hpp"

namespace pixfuse::detail::reference {
namespace {

using Counts = std::vector<double>;

double total_of(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

// Maps each bin to a level: the running total of the counts, scaled so that `whole` gives the top
// level.
Counts levels_of(Counts counts, double whole) {
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const float scale = static_cast<float>(counts.size() - 1) / static_cast<float>(whole);
  for (double& count : counts) count = std::nearbyint(static_cast<float>(count) * scale);
  return counts;
}

Counts equalize(Counts counts) {
  *std::ranges::find_if(counts, [](double count) { return count > 0; }) = 0;
  if (total_of(counts) > 0) return levels_of(counts, total_of(counts));
  std::iota(counts.begin(), counts.end(), 0);
  return counts;
}

Counts pillow_equalize(Counts counts) {
  const auto top = static_cast<double>(counts.size() - 1);
  const double last = *std::find_if(counts.rbegin(), counts.rend(), [](double n) { return n > 0; });
  const double each = std::floor((total_of(counts) - last) / top);
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::floor(each / 2));
  for (double& count : counts) count = each > 0 ? std::min(std::floor(count / each), top) : 0;
  if (each == 0) std::iota(counts.begin(), counts.end(), 0);
  return counts;
}

Counts clahe(Counts counts, double clip) {
  const double area = total_of(counts);
  const auto bins = static_cast<std::int64_t>(counts.size());
  const double limit =
      clip == 0 ? area : std::max(std::floor(clip * area / static_cast<double>(bins)), 1.0);
  for (double& count : counts) count = std::min(count, limit);
  const auto excess = static_cast<std::int64_t>(area - total_of(counts));
  const std::int64_t share = excess / bins;
  for (double& count : counts) count += static_cast<double>(share);
  for (std::int64_t i = 0; i < excess % bins; ++i) ++counts[i * (bins / (excess % bins))];
  return levels_of(counts, area);
}

double otsu(const Counts& counts) {
  double above = total_of(counts);
  double above_sum = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin)
    above_sum += counts[bin] * static_cast<double>(bin);
  double below = 0;
  double below_sum = 0;
  Counts spreads;
  for (const double count : counts) {
    below += count;
    above -= count;
    below_sum += count * static_cast<double>(spreads.size());
    above_sum -= count * static_cast<double>(spreads.size());
    const double gap = below > 0 && above > 0 ? below_sum / below - above_sum / above : 0;
    spreads.push_back(below * above * gap * gap);
  }
  return static_cast<double>(std::ranges::max_element(spreads) - spreads.begin());
}

Counts bounds(Counts counts, double share) {
  const double total = total_of(counts);
  const double cut = std::floor(total * share * (1 + 0x1p-50));
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const auto bin_at = [&](double rank) {
    return static_cast<double>(std::ranges::upper_bound(counts, rank) - counts.begin());
  };
  return {bin_at(cut), bin_at(total - 1 - cut)};
}

std::vector<Counts> count_tiles(const math::Tabulation& how, const Pixels& source, int slots) {
  const bool divides = source.width % how.tiles_across == 0 && source.height % how.tiles_down == 0;
  const std::int64_t width = source.width / how.tiles_across + (divides ? 0 : 1);
  const std::int64_t height = source.height / how.tiles_down + (divides ? 0 : 1);
  std::vector<Counts> rows(how.tiles_across * how.tiles_down * slots, Counts(how.bins));
  for (std::int64_t y = 0; y < height * how.tiles_down; ++y) {
    for (std::int64_t x = 0; x < width * how.tiles_across; ++x) {
      const Samples& pixel =
          source.pixels[shown_at(y, source.height, math::Edge::reflect101) * source.width +
                        shown_at(x, source.width, math::Edge::reflect101)];
      for (int slot = 0; slot < slots; ++slot)
        ++rows[(y / height * how.tiles_across + x / width) * slots + slot][pixel[slot]];
    }
  }
  return rows;
}

Counts row_of(const math::Tabulation& how, const Counts& counts) {
  switch (how.rule) {
    case math::Rule::equalize: return equalize(counts);
    case math::Rule::pillow_equalize: return pillow_equalize(counts);
    case math::Rule::clahe: return clahe(counts, how.amount);
    case math::Rule::otsu: return {otsu(counts)};
    case math::Rule::bounds: return bounds(counts, how.amount);
    default: return counts;
  }
}

Pixels picture_of(const math::Tabulation& how, const std::vector<Counts>& rows) {
  Pixels table{.height = std::ssize(rows)};
  for (const Counts& counts : rows) {
    for (const double entry : row_of(how, counts))
      table.pixels.push_back({float_result(static_cast<float>(entry))});
  }
  table.width = std::ssize(table.pixels) / table.height;
  return table;
}

// Gives each cell the levels of the four tiles around it.
Pixels cells_of(const math::Tabulation& how, const Pixels& tiles, int channels) {
  Pixels cells{.width = how.bins,
               .height = (how.tiles_across + 1) * (how.tiles_down + 1) * channels};
  for (int row = 0; row < cells.height; ++row) {
    const int cell = row / channels;
    for (int bin = 0; bin < how.bins; ++bin) {
      Samples& corners = cells.pixels.emplace_back();
      for (int i = 0; i < 4; ++i) {
        const int x =
            std::clamp(cell % (how.tiles_across + 1) - 1 + i % 2, 0, how.tiles_across - 1);
        const int y = std::clamp(cell / (how.tiles_across + 1) - 1 + i / 2, 0, how.tiles_down - 1);
        const std::int32_t bits =
            tiles.pixels[((y * how.tiles_across + x) * channels + row % channels) * how.bins + bin]
                        [0];
        corners[i] = static_cast<std::int32_t>(std::bit_cast<float>(bits));
      }
    }
  }
  return cells;
}

}  // namespace

Pixels tabulate_counts(const math::Tabulation& how, const std::vector<double>& counts) {
  std::vector<Counts> rows;
  for (auto first = counts.begin(); first != counts.end(); first += how.bins)
    rows.emplace_back(first, first + how.bins);
  return picture_of(how, rows);
}

Pixels tabulate_tiles(const math::Tabulation& how, const Pixels& source, int slots) {
  const Pixels tiles = picture_of(how, count_tiles(how, source, slots));
  return math::has_cells(how) ? cells_of(how, tiles, slots) : tiles;
}

}  // namespace pixfuse::detail::reference
