#include "backend/reference/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "backend/reference/filters.hpp"
#include "backend/reference/measure.hpp"
#include "backend/reference/pixels.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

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

Pixels part_of(const Pixels& picture, const Region& region) {
  Pixels part{region.size.width, region.size.height};
  for (std::int64_t y = 0; y < part.height; ++y) {
    for (std::int64_t x = 0; x < part.width; ++x)
      part.pixels.push_back(picture.at(region.x + region.step_x * x, region.y + region.step_y * y));
  }
  return part;
}

Pixels run_stage(const Stage& stage, const std::vector<Pixels>& all) {
  Pixels picture = all[stage.source];
  apply(stage.literal_load, stage, all, picture);
  if (stage.measurement) return numbers_of(picture, *stage.measurement, stage.work);
  if (stage.tabulation) return tabulate(*stage.tabulation, picture, channel_count(stage.work));
  if (stage.filter) {
    const Size size = stage.size.width > 0
                          ? stage.size
                          : Size{static_cast<int>(picture.width), static_cast<int>(picture.height)};
    const Job job{picture, stage, all, size};
    picture = std::visit([&](const auto& kind) { return filtered(job, kind); }, *stage.filter);
  }
  if (stage.region) picture = part_of(picture, *stage.region);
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
    } else if (kind != Kind::output && kind < Kind::scratch) {
      all[i] = read(view);
    }
  }
  for (const Stage& stage : plan.stages) {
    for (PictureId i = 0; i < std::ssize(all); ++i) {
      if (const Picture& part = plan.pictures[i]; part.kind == Kind::subview && stage.reads(i) > 0)
        all[i] = part_of(all[part.base], part.region);
    }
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
