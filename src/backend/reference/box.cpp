#include <bit>
#include <numeric>
#include <type_traits>

#include "backend/reference/filters.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::reference {
namespace {

// Returns the line with `radius` values of border added at each end.
template <class Sum>
std::vector<Sum> extend(const std::vector<Sum>& line, int radius, math::Edge border, Sum constant) {
  const std::int64_t n = std::ssize(line);
  std::vector<Sum> extended;
  for (std::int64_t i = -radius; i < n + radius; ++i) {
    const std::int64_t shown = shown_at(i, n, border);
    extended.push_back(shown < 0 ? constant : line[shown]);
  }
  return extended;
}

// The sum of each run of `window` values.
std::vector<std::int64_t> window_sums(const std::vector<std::int64_t>& values, int window) {
  std::vector<std::int64_t> sums{
      std::accumulate(values.begin(), values.begin() + window, std::int64_t{0})};
  for (std::size_t i = window; i < values.size(); ++i) {
    sums.push_back(sums.back() - values[i - window] + values[i]);
  }
  return sums;
}

float tree_sum(const float* values, int count) {
  if (count == 1) return *values;
  return tree_sum(values, count / 2) + tree_sum(values + count / 2, count / 2);
}

// The float sum of each run of `window` values, added in the order that `BoxFilter` fixes.
std::vector<float> window_sums(const std::vector<float>& values, int window) {
  std::vector<float> sums;
  for (std::size_t i = 0; i + window <= values.size(); ++i) {
    float sum = values[i];
    for (int length = 2; length <= window; length *= 2) {
      if ((window & length) != 0) sum += tree_sum(&values[i + window % length], length);
    }
    sums.push_back(sum);
  }
  return sums;
}

template <class Sum>
Sum line_sum(Sum value, int window) {
  return window_sums(std::vector<Sum>(window, value), window).front();
}

// Sums term(pixel) over each pixel's window: down the columns, then along the rows.
template <class Sum, class Term>
std::vector<Sum> box_sums(const Pixels& picture, const BoxFilter& box, const Term& term) {
  std::vector<Sum> sums(picture.pixels.size());
  std::ranges::transform(picture.pixels, sums.begin(), term);
  const auto pass = [&](std::int64_t lines, std::int64_t line_step, std::int64_t length,
                        std::int64_t step, int radius, Sum constant) {
    std::vector<Sum> line(length);
    for (std::int64_t l = 0; l < lines; ++l) {
      for (std::int64_t i = 0; i < length; ++i) line[i] = sums[l * line_step + i * step];
      line = window_sums(extend(line, radius, box.border, constant), 2 * radius + 1);
      for (std::int64_t i = 0; i < length; ++i) sums[l * line_step + i * step] = line[i];
    }
  };
  Samples border{};
  border.fill(box.border_value);
  pass(picture.width, 1, picture.height, picture.width, box.radius_y, term(border));
  pass(picture.height, picture.width, picture.width, 1, box.radius_x,
       line_sum<Sum>(term(border), box.rows()));
  return sums;
}

template <class Sum>
Pixels blur(const Pixels& picture, const BoxFilter& box, Format format) {
  constexpr bool is_float = std::is_same_v<Sum, float>;
  const auto sample = [](const Samples& pixel, int slot) {
    if constexpr (is_float)
      return std::bit_cast<float>(pixel[slot]);
    else
      return Sum{pixel[slot]};
  };
  const auto quotient = [&](Sum sum, Sum weight) {
    if (weight <= 0) return 0;
    if constexpr (is_float)
      return float_result(sum / weight);
    else
      return rounded_quotient(sum, weight, format.sample);
  };

  const int alpha = slots_of(format).alpha;
  const Sum area = line_sum(line_sum(Sum{1}, box.rows()), box.columns());
  std::vector<Sum> alpha_sums;
  if (box.weighted) {
    alpha_sums = box_sums<Sum>(picture, box, [&](const Samples& p) { return sample(p, alpha); });
  }
  Pixels result = picture;
  for (int slot = 0; slot < channel_count(format); ++slot) {
    const bool weighted = box.weighted && slot != alpha;
    const std::vector<Sum> sums = box_sums<Sum>(picture, box, [&](const Samples& p) {
      if (!weighted) return sample(p, slot);
      return sample(p, alpha) == 0 ? Sum{0} : sample(p, slot) * sample(p, alpha);
    });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      result.pixels[i][slot] = quotient(sums[i], weighted ? alpha_sums[i] : area);
    }
  }
  return result;
}

}  // namespace

Pixels filtered(const FilterInput& input, const BoxFilter& box) {
  return input.is_float() ? blur<float>(input.picture, box, input.stage.work)
                          : blur<std::int64_t>(input.picture, box, input.stage.work);
}

}  // namespace pixfuse::detail::reference
