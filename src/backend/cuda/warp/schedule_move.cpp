// Sizes the launches of the filters that move runs of pixels: padding, nearest resizing, halving
// and hysteresis.

#include <algorithm>
#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> pad_entries{"pad"};
constexpr Skeleton pad_skeleton{"backend/cuda/warp", "move", pad_entries,
                                "copies of runs of pixels"};
constexpr std::array<std::string_view, 1> pick_entries{"pick"};
constexpr Skeleton pick_skeleton{"backend/cuda/warp", "move", pick_entries, "copies of pixels"};
constexpr std::array<std::string_view, 1> halve_entries{"halve"};
constexpr Skeleton halve_skeleton{"backend/cuda/warp", "move", halve_entries,
                                  "means of 2×2 pixels"};
constexpr std::array<std::string_view, 3> flood_entries{"flood_label", "flood_join", "flood_store"};
constexpr Skeleton flood_skeleton{"backend/cuda/warp", "flood", flood_entries,
                                  "union and find among weak edges, in scratch memory"};

void launch_stretches(PendingSchedule& pending, const Skeleton& skeleton, int length, int rows) {
  constexpr int warps = tuning::move_threads / warp_lanes;
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &skeleton;
  kernel.threads = std::max(kernel.threads, warps * warp_lanes);
  pending.constant("rows", rows);
  const std::int64_t across = ceil_div(pending.arguments.result_width, warp_lanes * length);
  pending.arguments.tiles_across = across;
  pending.launch(skeleton.entries.size() - 1,
                 ceil_div(across * ceil_div(pending.arguments.result_height, rows), warps),
                 warps * warp_lanes, warps * pending.store_runs_of(length));
}

}  // namespace

void schedule_halving(PendingSchedule& pending) {
  const int length =
      pending.has_heavy_load()
          ? 4
          : std::min(run_length(tuning::halve_run_bytes, pixel_bytes(pending.stage.input)), 8);
  launch_stretches(pending, halve_skeleton, length, 1);
}

void schedule_filter(PendingSchedule& pending, const Hysteresis& /*hysteresis*/) {
  constexpr int threads = tuning::flood_threads;
  const std::int64_t width = pending.arguments.width;
  const std::int64_t height = pending.arguments.height;
  pending.schedule.kernel.threads = threads;
  pending.schedule.scratch_bytes = 4 * width * height;
  pending.arguments.tiles_across = ceil_div(width, 4 * threads);
  for (const int entry : {0, 1})
    pending.launch(entry, pending.arguments.tiles_across * ceil_div(height, tuning::flood_rows),
                   threads);
  launch_stretches(pending, flood_skeleton, 4, tuning::flood_rows);
}

void schedule_filter(PendingSchedule& pending, const Padding& padding) {
  auto& arguments = pending.arguments.filter.padding = {padding.left, padding.top, {}};
  std::ranges::copy(padding.fill, std::begin(arguments.fill));
  SurfaceSpec& source = pending.schedule.kernel.source;
  source.alignment = std::min(source.alignment, sample_bytes(source.format.sample));
  const int widest = std::max(pixel_bytes(pending.stage.input), pixel_bytes(pending.stage.output));
  launch_stretches(pending, pad_skeleton, std::min(run_length(tuning::pad_run_bytes, widest), 8),
                   1);
}

void schedule_filter(PendingSchedule& pending, const NearestResize& nearest) {
  pending.schedule.tables = {nearest.source_rows.get(), nearest.source_columns.get()};
  launch_stretches(pending, pick_skeleton, 4, pending.has_heavy_load() ? 1 : tuning::pick_rows);
}

}  // namespace pixfuse::detail::cuda
