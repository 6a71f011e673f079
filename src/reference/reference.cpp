#include "reference/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "core/format.hpp"
#include "core/integers.hpp"
#include "core/view.hpp"
#include "reference/measure.hpp"
#include "reference/pixels.hpp"

namespace pixfuse::detail::reference {
namespace {

// Calls visit(T{}, sample, address) for each sample, where T is how memory holds it.
template <class Visit>
void for_each_sample(Pixels& picture, const View& view, const Visit& visit) {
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

Pixels read(const View& view) {
  Pixels picture{view.width, view.height, {}};
  picture.pixels.resize(picture.width * picture.height);
  for_each_sample(picture, view, [](auto stored, std::int32_t& sample, const std::byte* address) {
    std::memcpy(&stored, address, sizeof stored);
    sample = stored;
  });
  return picture;
}

std::int32_t fetch(const Instruction& instruction, const Pixels& picture, std::int64_t x,
                   std::int64_t y, float column, float row) {
  const auto along = [&](std::int64_t position, float offset, std::int64_t count) {
    const std::array<std::int64_t, 4> origins{0, position, position / 2, position * 2};
    const auto distance =
        static_cast<std::int64_t>(std::isnan(offset) ? 0 : std::clamp(offset, -0x1p29F, 0x1p29F));
    return shown_at(origins.at(static_cast<int>(instruction.reach)) + distance, count,
                    instruction.edge);
  };
  x = along(x, column, picture.width);
  y = along(y, row, picture.height);
  if (x < 0 || y < 0) return 0;
  return instruction.immediate == presence_slot
             ? float_result(1)
             : picture.pixels[y * picture.width + x][instruction.immediate];
}

void apply(const Program& program, const Stage& stage, const std::vector<Pixels>& all,
           Pixels& picture) {
  std::int64_t i = 0;
  const Outside outside = [&](const Instruction& instruction, float column, float row) {
    const std::int64_t x = i % picture.width;
    const std::int64_t y = i / picture.width;
    switch (instruction.opcode) {
      case Opcode::input: return picture.pixels[i][instruction.immediate];
      case Opcode::other: return all[stage.other].pixels[i][instruction.immediate];
      case Opcode::x: return float_result(static_cast<float>(x));
      case Opcode::y: return float_result(static_cast<float>(y));
      case Opcode::width: return float_result(static_cast<float>(picture.width));
      case Opcode::height: return float_result(static_cast<float>(picture.height));
      default:
        return fetch(instruction, all[stage.fetched[instruction.picture]], x, y, column, row);
    }
  };
  std::vector<std::int32_t> registers;
  for (; i < std::ssize(picture.pixels) && !program.is_identity; ++i)
    picture.pixels[i] = evaluate(program, outside, registers);
}

Pixels numbers_of(const Pixels& picture, const Measurement& measurement, Format format) {
  Pixels result;
  for (int slot = 0; slot < channel_count(format); ++slot) {
    std::vector<std::int32_t> samples;
    for (const Samples& pixel : picture.pixels) samples.push_back(pixel[slot]);
    std::ranges::copy(measure(measurement, format.sample, samples),
                      std::back_inserter(result.numbers));
  }
  return result;
}

// The line with `radius` more values at each end.
template <class Sum>
std::vector<Sum> extend(const std::vector<Sum>& line, const BoxFilter& box, Sum constant) {
  const std::int64_t n = std::ssize(line);
  std::vector<Sum> extended;
  for (std::int64_t i = -box.radius; i < n + box.radius; ++i) {
    const std::int64_t shown = shown_at(i, n, box.border);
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
  const Sum area = line_sum(line_sum(Sum{1}, box.window()), box.window());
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

Pixels run_stage(const Stage& stage, const std::vector<Pixels>& all) {
  Pixels picture = all[stage.source];
  apply(stage.literal_load, stage, all, picture);
  if (stage.measurement) return numbers_of(picture, *stage.measurement, stage.work);
  if (stage.tabulation) return tabulate(*stage.tabulation, picture, channel_count(stage.work));
  if (stage.box) {
    picture = stage.work.sample == Sample::f32
                  ? blur<float>(picture, *stage.box, stage.work)
                  : blur<std::int64_t>(picture, *stage.box, stage.work);
  }
  apply(stage.literal_store, stage, all, picture);
  return picture;
}

}  // namespace

void run(const Plan& plan, const Views& views) {
  using Kind = Picture::Kind;
  std::vector<Pixels> all(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    const View& view = views[i];
    if (const Kind kind = plan.pictures[i].kind; kind == Kind::blank) {
      all[i] = {view.width, view.height,
                std::vector<Samples>(std::int64_t{view.width} * view.height)};
    } else if (kind != Kind::output && kind != Kind::scratch) {
      all[i] = read(view);
    }
  }
  for (const Stage& stage : plan.stages) {
    Pixels& result = all[stage.target] = run_stage(stage, all);
    const View& output = views[stage.target];
    if (plan.pictures[stage.target].kind != Kind::output) continue;
    if (plan.value_count > 0) {
      std::ranges::copy(result.numbers, static_cast<double*>(output.planes[0].data));
      continue;
    }
    for_each_sample(result, output, [](auto stored, std::int32_t sample, std::byte* address) {
      stored = static_cast<decltype(stored)>(sample);
      std::memcpy(address, &stored, sizeof stored);
    });
  }
}

}  // namespace pixfuse::detail::reference
