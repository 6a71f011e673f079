#include <algorithm>
#include <cstdlib>

#include "backend/reference/filters.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::reference {
namespace {

// Returns the comparison that orders samples. A float's bits are a sign and a magnitude, so two
// negative floats compare in the opposite order to their bits.
auto sample_order(const FilterInput& input) {
  return [is_float = input.is_float()](std::int32_t a, std::int32_t b) {
    return is_float && a < 0 && b < 0 ? a > b : a < b;
  };
}

}  // namespace

Pixels filtered(const FilterInput& input, const Morphology& morphology) {
  const auto precedes = sample_order(input);
  return input.each([&](int x, int y) {
    Samples best = input.at(x, y);
    for (int down = -morphology.radius_y; down <= morphology.radius_y; ++down) {
      const int reach = morphology.reaches->words()[std::abs(down)];
      for (int across = -reach; across <= reach; ++across) {
        const Samples pixel = input.at(x + across, y + down);
        for (std::size_t s = 0; s < best.size(); ++s)
          best[s] = morphology.is_greatest ? std::max(best[s], pixel[s], precedes)
                                           : std::min(best[s], pixel[s], precedes);
      }
    }
    return best;
  });
}

Pixels filtered(const FilterInput& input, const Median& median) {
  std::vector<Samples> window;
  std::vector<std::int32_t> samples;
  return input.each([&](int x, int y) {
    window.clear();
    for (int down = -median.radius_y; down <= median.radius_y; ++down) {
      for (int across = -median.radius_x; across <= median.radius_x; ++across)
        window.push_back(input.at(x + across, y + down));
    }
    Samples result{};
    for (int s = 0; s < input.slots(); ++s) {
      samples.clear();
      for (const Samples& pixel : window) samples.push_back(pixel[s]);
      const auto middle = samples.begin() + std::ssize(samples) / 2;
      std::nth_element(samples.begin(), middle, samples.end(), sample_order(input));
      result[s] = *middle;
    }
    return result;
  });
}

}  // namespace pixfuse::detail::reference
