#include "cpu/executor.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/integers.hpp"
#include "core/scratch_image.hpp"
#include "core/view.hpp"
#include "cpu/box.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/strip.hpp"
#include "cpu/thread_pool.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Below this, waking another thread costs more than it saves.
constexpr std::int64_t least_bytes_for_a_thread = 256 << 10;

void run_map(const Band& band) {
  const View& input = band.input.view;
  Interpreter interpreter(band.stage.load, input, band.output.view);
  const bool one_run = is_contiguous(input) && is_contiguous(band.output.view) &&
                       band.input.first_row == 0 && band.output.first_row == 0;
  const std::int32_t rows = one_run ? band.end - band.begin : 1;
  for (std::int32_t y = band.begin; y < band.end; y += rows) {
    interpreter.run({0, band.input.row(y)}, {0, band.output.row(y)},
                    std::int64_t{rows} * input.width);
  }
}

void run_band(const Band& band) {
  if (band.begin == band.end) return;
  if (!band.stage.box) return run_map(band);
  if (band.input.view.layout == Layout::planar && band.output.view.layout == Layout::planar) {
    if (const std::optional<Stage> gray = stage_for_each_plane(band.stage)) {
      for (int plane = 0; plane < plane_count(band.input.view); ++plane) {
        const auto plane_of = [&](const Strip& strip) {
          return Strip{plane_as_gray(strip.view, plane), strip.first_row, strip.image_height};
        };
        run_band({*gray, plane_of(band.input), plane_of(band.output), band.begin, band.end});
      }
      return;
    }
  }
  if (band.stage.work.sample == Sample::f32) return box_on_floats(band);
  box_on_integers(band);
}

// Makes output rows [begin, end). Each earlier stage makes a strip of just the rows that the later
// ones need, which may wrap past the last row to the first.
void run_strip(std::span<const Stage> stages, const View& input, const View& output,
               std::int32_t begin, std::int32_t end) {
  const std::int32_t height = input.height;
  Strip source{input, 0, height};
  ScratchImage source_memory;
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    const std::int64_t halo = total_halo(stages.subspan(i + 1));
    const auto first = static_cast<std::int32_t>(floor_mod(begin - halo, height));
    const auto rows =
        static_cast<std::int32_t>(std::min<std::int64_t>(end - begin + 2 * halo, height));
    ScratchImage memory(input.width, rows, stages[i].output);
    const Strip target{memory.view(), first, height};
    const std::int32_t before_wrap = std::min(rows, height - first);
    run_band({stages[i], source, target, first, first + before_wrap});
    run_band({stages[i], source, target, 0, rows - before_wrap});
    source = target;
    source_memory = std::move(memory);
  }
  run_band({stages.back(), source, {output, 0, height}, begin, end});
}

void run_apart(std::span<const Stage> stages, const View& input, const View& output, int threads) {
  const std::int64_t share = ceil_div(input.height, threads);
  if (stages.size() > 1 && 2 * total_halo(stages.subspan(1)) > share) {
    // Strips would repeat more rows than they make.
    const std::size_t half = stages.size() / 2;
    const ScratchImage between(input.width, input.height, stages[half].input);
    run_apart(stages.first(half), input, between.view(), threads);
    run_apart(stages.subspan(half), between.view(), output, threads);
    return;
  }

  // Several strips a thread even out their speeds, but each must first sum its window's rows.
  const std::int64_t worthwhile_rows = std::max<std::int64_t>(32 * total_halo(stages), 32);
  std::int64_t strips_each = std::max<std::int64_t>(share / worthwhile_rows, 1);
  if (stages.size() == 1) strips_each = std::min<std::int64_t>(strips_each, threads == 1 ? 1 : 8);
  const std::int64_t rows = ceil_div(share, strips_each);
  parallel_for(ceil_div(input.height, rows), threads, [&](std::int64_t strip) {
    run_strip(stages, input, output, static_cast<std::int32_t>(strip * rows),
              static_cast<std::int32_t>(std::min<std::int64_t>((strip + 1) * rows, input.height)));
  });
}

}  // namespace

int run(std::span<const Stage> stages, const View& input, const View& output, int threads) {
  const std::int64_t bytes = std::int64_t{input.width} * input.height *
                             (pixel_bytes(input.format) + pixel_bytes(output.format));
  const std::int64_t useful =
      std::clamp<std::int64_t>(bytes / least_bytes_for_a_thread, 1, input.height);
  threads =
      useful == 1 ? 1 : static_cast<int>(std::min<std::int64_t>(thread_count(threads), useful));

  if (needs_copy_of_input(stages, input, output)) {
    const ScratchImage copy(input.width, input.height, input.format);
    const Stage copying = copy_stage(input.format);
    run_apart({&copying, 1}, input, copy.view(), threads);
    run_apart(stages, copy.view(), output, threads);
  } else {
    run_apart(stages, input, output, threads);
  }
  return threads;
}

std::string device_name(int threads) {
  return fmt::format("cpu ({}, {} thread{})", simd_target(), threads, threads == 1 ? "" : "s");
}

std::string describe(const Stage& stage) {
  if (!stage.box) return "pixel program over blocks, " + simd_target();
  return (stage.work.sample == Sample::f32 ? "tree sums over strips, "
                                           : "running sums over strips, ") +
         simd_target();
}

}  // namespace pixfuse::detail::cpu
