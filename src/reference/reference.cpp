#include "reference/reference.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "core/format.hpp"
#include "core/integers.hpp"
#include "core/view.hpp"
#include "reference/evaluate.hpp"
#include "reference/measure.hpp"

namespace pixfuse::detail::reference {
namespace {

struct Picture {
  std::int64_t width;
  std::int64_t height;
  std::vector<Samples> pixels;
};

// Calls visit(T{}, sample, address) for each sample, where T is how memory holds it.
template <class Visit>
void for_each_sample(Picture& picture, const View& view, const Visit& visit) {
  visit_sample(view.format.sample, [&]<class S>(S) {
    using T = std::conditional_t<std::is_same_v<S, float>, std::int32_t, S>;
    for (std::int64_t y = 0; y < view.height; ++y) {
      for (std::int64_t x = 0; x < view.width; ++x) {
        for (int slot = 0; slot < channel_count(view.format); ++slot) {
          visit(T{}, picture.pixels[y * view.width + x][slot], sample_address(view, x, y, slot));
        }
      }
    }
  });
}

Picture read(const View& view) {
  Picture picture{view.width, view.height, {}};
  picture.pixels.resize(picture.width * picture.height);
  for_each_sample(picture, view, [](auto stored, std::int32_t& sample, const std::byte* address) {
    std::memcpy(&stored, address, sizeof stored);
    sample = stored;
  });
  return picture;
}

void apply(const Program& program, Picture& picture, const View* other = nullptr) {
  const Picture second = other != nullptr ? read(*other) : Picture{};
  std::vector<std::int32_t> registers;
  for (std::size_t i = 0; i < picture.pixels.size(); ++i) {
    picture.pixels[i] = evaluate(program, picture.pixels[i],
                                 other != nullptr ? second.pixels[i] : Samples{}, registers);
  }
}

void write_numbers(const Picture& picture, const Measurement& measurement, Format format,
                   double* values) {
  for (int slot = 0; slot < channel_count(format); ++slot) {
    std::vector<std::int32_t> samples;
    for (const Samples& pixel : picture.pixels) samples.push_back(pixel[slot]);
    values = std::ranges::copy(measure(measurement, format.sample, samples), values).out;
  }
}

// The line with `radius` more values at each end.
template <class Sum>
std::vector<Sum> extend(const std::vector<Sum>& line, const BoxFilter& box, Sum constant) {
  const std::int64_t n = std::ssize(line);
  const auto at = [&](std::int64_t i) {
    switch (box.border) {
      case math::Edge::replicate: return line[std::clamp<std::int64_t>(i, 0, n - 1)];
      case math::Edge::wrap: return line[floor_mod(i, n)];
      case math::Edge::reflect:
        return line[std::min(floor_mod(i, 2 * n), floor_mod(-1 - i, 2 * n))];
      case math::Edge::reflect101:
        return n == 1 ? line[0] : line[std::min(floor_mod(i, 2 * n - 2), floor_mod(-i, 2 * n - 2))];
      default: return i >= 0 && i < n ? line[i] : constant;
    }
  };
  std::vector<Sum> extended;
  for (std::int64_t i = -box.radius; i < n + box.radius; ++i) extended.push_back(at(i));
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
std::vector<Sum> box_sums(const Picture& picture, const BoxFilter& box, const Term& term) {
  std::vector<Sum> sums(picture.pixels.size());
  std::ranges::transform(picture.pixels, sums.begin(), term);
  const auto pass = [&](std::int64_t lines, std::int64_t line_step, std::int64_t length,
                        std::int64_t step, Sum constant) {
    std::vector<Sum> line(length);
    for (std::int64_t l = 0; l < lines; ++l) {
      for (std::int64_t i = 0; i < length; ++i) line[i] = sums[l * line_step + i * step];
      line = window_sums(extend(line, box, constant), box.window());
      for (std::int64_t i = 0; i < length; ++i) sums[l * line_step + i * step] = line[i];
    }
  };
  Samples border{};
  border.fill(box.border_value);
  pass(picture.width, 1, picture.height, picture.width, term(border));
  pass(picture.height, picture.width, picture.width, 1, line_sum<Sum>(term(border), box.window()));
  return sums;
}

template <class Sum>
Picture blur(const Picture& picture, const BoxFilter& box, Format format) {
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
  const Sum area = line_sum(line_sum(Sum{1}, box.window()), box.window());
  std::vector<Sum> alpha_sums;
  if (box.weighted) {
    alpha_sums = box_sums<Sum>(picture, box, [&](const Samples& p) { return sample(p, alpha); });
  }
  Picture result = picture;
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

void run(const Plan& plan, const View& input, const View& output, const NamedViews& named) {
  Picture picture = read(input);
  for (const Stage& stage : plan) {
    apply(stage.load, picture, stage.other_in(named));
    if (stage.measurement) {
      return write_numbers(picture, *stage.measurement, stage.work,
                           static_cast<double*>(output.planes[0].data));
    }
    if (stage.box) {
      picture = stage.work.sample == Sample::f32
                    ? blur<float>(picture, *stage.box, stage.work)
                    : blur<std::int64_t>(picture, *stage.box, stage.work);
    }
    apply(stage.store, picture);
  }
  for_each_sample(picture, output, [](auto stored, std::int32_t sample, std::byte* address) {
    stored = static_cast<decltype(stored)>(sample);
    std::memcpy(address, &stored, sizeof stored);
  });
}

}  // namespace pixfuse::detail::reference
