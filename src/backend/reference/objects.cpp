// Labels, blobs and distances, each straight from its definition.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "backend/reference/filters.hpp"
#include "backend/reference/measure.hpp"
#include "math/blobs.hpp"

namespace pixfuse::detail::reference {
namespace {

using Places = std::vector<math::Point>;

// The pixels of each positive label.
std::map<std::int32_t, Places> blobs_in(const Pixels& labels) {
  std::map<std::int32_t, Places> blobs;
  for (std::int64_t y = 0; y < labels.height; ++y) {
    for (std::int64_t x = 0; x < labels.width; ++x) {
      if (const std::int32_t label = label_in(labels.at(x, y)); label > 0)
        blobs[label].push_back({x, y});
    }
  }
  return blobs;
}

Pixels labelled(const Pixels& mask, bool joins_corners) {
  Pixels labels{mask.width, mask.height, std::vector<Samples>(mask.pixels.size())};
  std::int32_t count = 0;
  for (std::int64_t i = 0; i < std::ssize(mask.pixels); ++i) {
    if (mask.pixels[i][0] == 0 || label_in(labels.pixels[i]) != 0) continue;
    const Samples label = halves_of(++count);
    for (Places waiting{{i % mask.width, i / mask.width}}; !waiting.empty();) {
      const auto [x, y] = waiting.back();
      waiting.pop_back();
      if (!mask.has(x, y) || mask.at(x, y)[0] == 0 || labels.at(x, y) == label) continue;
      labels.pixels[y * mask.width + x] = label;
      waiting.insert(waiting.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
      if (joins_corners)
        waiting.insert(waiting.end(),
                       {{x - 1, y - 1}, {x + 1, y - 1}, {x - 1, y + 1}, {x + 1, y + 1}});
    }
  }
  return labels;
}

Pixels selected(const Pixels& labels, const math::BlobTest& test) {
  using Touching = math::BlobTest::Touching;
  Pixels kept{labels.width, labels.height, std::vector<Samples>(labels.pixels.size())};
  for (const auto& [label, places] : blobs_in(labels)) {
    const bool touches = std::ranges::any_of(places, [&](math::Point at) {
      return !labels.has(at.x - 1, at.y - 1) || !labels.has(at.x + 1, at.y + 1);
    });
    if (places.size() < test.least_area || places.size() > test.most_area ||
        test.touching == (touches ? Touching::no : Touching::yes))
      continue;
    for (const auto& [x, y] : places) kept.pixels[y * labels.width + x] = halves_of(label);
  }
  return kept;
}

math::BlobTotals totals_of(std::int32_t label, const Places& places, const Pixels& labels) {
  using Totals = math::BlobTotals;
  const auto differs = [&](std::int64_t x, std::int64_t y) -> math::i64 {
    return !labels.has(x, y) || label_in(labels.at(x, y)) != label ? 1 : 0;
  };
  Totals totals{};
  for (const auto& [x, y] : places) {
    const std::array<math::i64, Totals::sum_count> terms{
        1,
        x,
        y,
        x * x,
        x * y,
        y * y,
        differs(x - 1, y),
        differs(x, y - 1),
        differs(x - 1, y - 1) + differs(x + 1, y - 1)};
    const std::array<math::i64, Totals::most_count> extremes{label, ~x, ~y, x, y};
    for (int i = 0; i < Totals::sum_count; ++i) totals.sums[i] += terms.at(i);
    for (int i = 0; i < Totals::most_count; ++i)
      totals.most[i] = std::max(totals.most[i], static_cast<math::u32>(extremes.at(i)));
  }
  return totals;
}

// Every pixel is given as an end of a run, on both sides.
double* write_shape_of(const math::BlobTotals& totals, const Places& places, double* row) {
  std::vector<math::u64> left;
  std::vector<math::u64> right;
  for (const auto& [x, y] : places) {
    left.push_back(math::Sides::left_key(static_cast<int>(x), static_cast<int>(y)));
    right.push_back(math::Sides::right_key(static_cast<int>(x), static_cast<int>(y)));
  }
  std::ranges::reverse(right);
  return math::write_shape(totals, {left.data(), right.data(), static_cast<int>(left.size())}, row);
}

}  // namespace

Pixels filtered(const FilterInput& input, const Labelling& labelling) {
  Pixels labels = labelled(input.picture, labelling.joins_corners);
  if (!labelling.test) return labels;
  const Pixels kept = selected(labels, *labelling.test);
  return input.each([&](int x, int y) { return Samples{label_in(kept.at(x, y)) != 0 ? 255 : 0}; });
}

Pixels filtered(const FilterInput& input, const LabelSelection& selection) {
  return selected(input.picture, selection.test);
}

Pixels filtered(const FilterInput& input, const DistanceTransform& /*transform*/) {
  const Pixels& mask = input.picture;
  std::vector<std::vector<std::int64_t>> zeros(mask.height);  // The columns, for each row.
  for (std::int64_t i = 0; i < std::ssize(mask.pixels); ++i) {
    if (mask.pixels[i][0] == 0) zeros[i / mask.width].push_back(i % mask.width);
  }
  return input.each([&](std::int64_t x, std::int64_t y) {
    std::int64_t least = INT64_MAX;
    for (std::int64_t down = 0; down < mask.height && down * down < least; ++down) {
      for (const std::int64_t row : {y - down, y + down}) {
        if (!mask.has(x, row)) continue;
        const auto try_column = [&](std::int64_t column) {
          least = std::min(least, (column - x) * (column - x) + down * down);
        };
        const auto next = std::ranges::lower_bound(zeros[row], x);
        if (next != zeros[row].end()) try_column(*next);
        if (next != zeros[row].begin()) try_column(*(next - 1));
      }
    }
    return Samples{float_result(least == INT64_MAX ? std::numeric_limits<float>::infinity()
                                                   : std::sqrt(static_cast<float>(least)))};
  });
}

std::vector<double> listed(const ListingInput& input, const Listing::Blobs& wanted) {
  const auto& [labels, values, columns] = input;
  const std::map<std::int32_t, Places> blobs = blobs_in(labels);
  std::vector<double> table(blobs.size() * columns);
  double* row = table.data();
  for (const auto& [label, places] : blobs) {
    const math::BlobTotals totals = totals_of(label, places, labels);
    row = math::write_box(totals, row);
    if (wanted.has_shape) row = write_shape_of(totals, places, row);
    if (values == nullptr) continue;
    std::vector<std::int32_t> samples;
    for (const auto& [x, y] : places) samples.push_back(values->at(x, y)[0]);
    using enum math::Statistic;
    for (const math::Statistic statistic : {mean, min, max})
      *row++ = measure({statistic}, Sample::f32, samples)[0];
  }
  return table;
}

}  // namespace pixfuse::detail::reference
