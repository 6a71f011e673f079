#include "backend/cpu/executor.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/measure/tables.hpp"
#include "backend/cpu/measure/totals.hpp"
#include "backend/cpu/pixel/interpreter.hpp"
#include "backend/cpu/strip.hpp"
#include "base/float_environment.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "image/scratch_image.hpp"
#include "image/view.hpp"
#include "ir/constant_table.hpp"
#include "ir/lookups.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Below this, waking another thread costs more than it saves.
constexpr std::int64_t least_bytes_for_a_thread = 256 << 10;

// What every strip of a run shares.
struct Shared {
  const Views& views;
  Totals* totals;  // If the last stage measures.
  int threads;
};

void run_map(const StripTask& task) {
  const View& input = task.input.view;
  Interpreter interpreter(task.stage.load, task.stage, task.views, input, &task.output.view);
  const bool one_run =
      task.is_one_run() && is_contiguous(task.output.view) && task.output.first_row == 0;
  const std::int32_t rows = one_run ? task.end - task.begin : 1;
  for (std::int32_t y = task.begin; y < task.end; y += rows) {
    interpreter.run({0, task.input.row(y)}, {0, task.output.row(y)},
                    std::int64_t{rows} * input.width, y);
  }
}

void run_task(const StripTask& task, const Shared& shared) {
  if (task.begin == task.end) return;
  if (task.stage.measurement) return shared.totals->add(task);
  if (!task.stage.filter) return run_map(task);
  if (task.input.view.layout == Layout::planar && task.output.view.layout == Layout::planar) {
    if (const std::optional<Stage> gray = stage_for_each_plane(task.stage)) {
      for (int plane = 0; plane < plane_count(task.input.view); ++plane) {
        const auto plane_of = [&](const HeldRows& strip) {
          return HeldRows{plane_as_gray(strip.view, plane), strip.first_row, strip.image_height};
        };
        run_task(
            {*gray, task.views, plane_of(task.input), plane_of(task.output), task.begin, task.end},
            shared);
      }
      return;
    }
  }
  filter_strip(task);
}

// Makes the last stage's rows [begin, end). Each earlier stage makes a strip of just the rows that
// the later ones need, which may wrap past the last row to the first.
void run_strip(std::span<const Stage> stages, const View& input, const View& output,
               std::int32_t begin, std::int32_t end, const Shared& shared) {
  const std::int32_t height = input.height;
  HeldRows source{input, 0, height};
  ScratchImage source_memory;
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    const std::int64_t halo = total_halo(stages.subspan(i + 1));
    const auto first = static_cast<std::int32_t>(floor_mod(begin - halo, height));
    const auto rows =
        static_cast<std::int32_t>(std::min<std::int64_t>(end - begin + 2 * halo, height));
    ScratchImage memory(input.width, rows, stages[i].output);
    const HeldRows target{memory.view(), first, height};
    const std::int32_t before_wrap = std::min(rows, height - first);
    run_task({stages[i], shared.views, source, target, first, first + before_wrap}, shared);
    run_task({stages[i], shared.views, source, target, 0, rows - before_wrap}, shared);
    source = target;
    source_memory = std::move(memory);
  }
  run_task({stages.back(), shared.views, source, {output, 0, output.height}, begin, end}, shared);
}

void run_apart(std::span<const Stage> stages, const View& input, const View& output,
               const Shared& shared) {
  const int threads = shared.threads;
  const Stage& last = stages.back();
  const std::int32_t top = last.region ? last.region->top() : 0;
  const std::int32_t height = last.filter ? output.height : input.height;
  const std::int64_t share = ceil_div(height, threads);
  if (stages.size() > 1 && 2 * total_halo(stages.subspan(1)) > share) {
    // Strips would repeat more rows than they make.
    const std::size_t half = stages.size() / 2;
    const ScratchImage between(input.width, input.height, stages[half].input);
    run_apart(stages.first(half), input, between.view(), shared);
    run_apart(stages.subspan(half), between.view(), output, shared);
    return;
  }

  // Several strips a thread even out their speeds, but each must first sum its window's rows.
  const std::int64_t worthwhile_rows = std::max<std::int64_t>(32 * total_halo(stages), 32);
  std::int64_t strips_each = std::max<std::int64_t>(share / worthwhile_rows, 1);
  if (stages.size() == 1) strips_each = std::min<std::int64_t>(strips_each, threads == 1 ? 1 : 8);
  const std::int64_t rows = ceil_div(share, strips_each);
  parallel_for(ceil_div(height, rows), threads, [&](std::int64_t strip) {
    run_strip(stages, input, output, top + static_cast<std::int32_t>(strip * rows),
              top + static_cast<std::int32_t>(std::min<std::int64_t>((strip + 1) * rows, height)),
              shared);
  });
}

int useful_threads(const Stage& last, const View& input, const View& output, int threads) {
  const auto bytes_of = [](const View& size, Format format) {
    return std::int64_t{size.width} * size.height * pixel_bytes(format);
  };
  const View& size = last.filter ? output : input;
  const std::int64_t bytes = bytes_of(input, input.format) + bytes_of(size, output.format);
  const std::int64_t useful =
      std::clamp<std::int64_t>(bytes / least_bytes_for_a_thread, 1, size.height);
  return useful == 1 ? 1 : static_cast<int>(std::min<std::int64_t>(thread_count(threads), useful));
}

// Whether a filter that reads anywhere in its source can't read it as it lies.
bool needs_loading(const Stage& stage, const View& input) {
  if (stage.filter_as<Warp>() != nullptr) return !stage.load.is_identity || !is_sample_array(input);
  return stage.filter_as<Transposition>() != nullptr &&
         (!stage.load.is_identity || plane_count(input) > 1);
}

void add_lookups(Stage& stage, const Views& views) {
  use_lookups(stage, views, [&](const Program& program) {
    Lookup lookup{};
    std::iota(lookup.begin(), lookup.end(), 0);
    const View row = packed_view(lookup.data(), static_cast<int>(lookup.size()), 1, gray8,
                                 Layout::interleaved, Memory::host);
    Interpreter(program, stage, views, row, &row).run({}, {}, row.width);
    return lookup;
  });
}

// Runs stages that follow on from each other. Returns how many threads it used.
int run_chain(std::span<const Stage> stages, const Views& views, int threads) {
  const Stage& last = stages.back();
  const View& input = views[stages.front().source];
  const View& output = views[last.target];
  threads = useful_threads(last, input, output, threads);
  if (last.filter_as<Hysteresis>() != nullptr) join_edges(input, threads);
  if (last.tabulation) {
    tabulate(last, views, threads);
  } else if (needs_loading(last, input)) {
    const ScratchImage loaded(input.width, input.height, last.work);
    Stage load = last;
    load.filter.reset();
    load.region.reset();
    load.other = no_picture;
    run_apart({&load, 1}, input, loaded.view(), {views, nullptr, threads});
    run_apart(stages, loaded.view(), output, {views, nullptr, threads});
  } else if (last.measurement) {
    Totals totals(last);
    run_apart(stages, input, output, {views, &totals, threads});
    totals.finish(std::int64_t{input.width} * input.height,
                  static_cast<double*>(output.planes[0].data));
  } else {
    run_apart(stages, input, output, {views, nullptr, threads});
  }
  return threads;
}

}  // namespace

int run(const Plan& plan, Views views, int threads) {
  std::vector<ScratchImage> memory;
  const auto give_memory = [&](PictureId picture) {
    memory.resize(views.size());
    View& view = views[picture];
    memory[picture] = ScratchImage(view.width, view.height, view.format);
    view = memory[picture].view();
  };
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    if (plan.pictures[i].kind > Picture::Kind::named || !needs_copy(plan, views, i, true)) continue;
    const View original = views[i];
    give_memory(i);
    copy(original, views[i], threads);
  }

  int used = 1;
  for (std::size_t first = 0, end = 1; first < plan.stages.size(); first = end++) {
    while (end < plan.stages.size() && plan.follows_on(end)) ++end;
    const PictureId target = plan.stages[end - 1].target;
    if (plan.pictures[target].kind == Picture::Kind::scratch) give_memory(target);
    std::span<const Stage> chain = std::span(plan.stages).subspan(first, end - first);
    for (const Stage& stage : chain) place_subviews(plan, stage, views);
    std::vector<Stage> shortened;
    if (first > 0 && plan.stages[first - 1].tabulation) {
      // With a statistic's table made, more of a program can be looked up.
      const DefaultFloatEnvironment environment;
      shortened.assign(chain.begin(), chain.end());
      for (Stage& stage : shortened) add_lookups(stage, views);
      chain = shortened;
    }
    used = std::max(used, run_chain(chain, views, threads));
    for (PictureId i = 0; i < std::ssize(memory); ++i) {
      if (memory[i].view().width > 0 && plan.is_spent(i, end - 1)) memory[i] = {};
    }
  }
  return used;
}

void copy(const View& from, const View& to, int threads) {
  const Stage stage = copy_stage(from.format);
  run_chain({&stage, 1}, {from, to}, threads);
}

void add_lookups(Plan& plan) {
  Views tables(plan.pictures.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (plan.pictures[i].table) tables[i] = plan.pictures[i].table->view();
  }
  for (Stage& stage : plan.stages) add_lookups(stage, tables);
}

std::string device_name(int threads) {
  return fmt::format("cpu ({}, {} thread{})", simd_target(), threads, threads == 1 ? "" : "s");
}

std::string describe(const Stage& stage) {
  if (stage.tabulation) return "a pass over the bins";
  if (stage.measurement) return "exact totals over blocks, " + simd_target();
  return fmt::format("{}, {}", stage.filter ? method_of(stage) : "pixel program over blocks",
                     simd_target());
}

}  // namespace pixfuse::detail::cpu
