// Sizes the launches of the two passes of a resize that matches Pillow's.

#include <algorithm>
#include <array>
#include <bit>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> across_entries{"pillow_across"};
constexpr Skeleton across_skeleton{"backend/cuda/resample", "pillow", across_entries,
                                   "Pillow's sums across, four taps at a time"};
constexpr std::array<std::string_view, 1> down_entries{"pillow_down"};
constexpr Skeleton down_skeleton{"backend/cuda/resample", "pillow", down_entries,
                                 "Pillow's sums down, four taps at a time"};

void schedule_pillow_across(PendingSchedule& pending, const Axis& across) {
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &across_skeleton;
  // The kernel finds the source's alignment at run time, and stores single samples.
  for (SurfaceSpec* const surface : {&kernel.source, &kernel.target})
    surface->alignment = std::min(surface->alignment, sample_bytes(surface->format.sample));
  pending.constant("rows", tuning::pillow_rows);
  const double step_bytes = across.step * channel_count(pending.stage.work);
  const int most_lanes = std::min<int>(ceil_div(across.taps, 4), warp_lanes);
  const int group = static_cast<int>(std::bit_floor(static_cast<unsigned>(
      std::clamp<double>(step_bytes / tuning::pillow_lane_bytes, 1, most_lanes))));
  pending.arguments.filter.resample.span = group;
  pending.arguments.tiles_across =
      ceil_div(std::int64_t{pending.arguments.result_width} * group, kernel.threads);
  pending.launch(0,
                 pending.arguments.tiles_across *
                     ceil_div(pending.arguments.result_height, tuning::pillow_rows),
                 kernel.threads);
}

void schedule_pillow_down(PendingSchedule& pending) {
  constexpr int warps = tuning::pillow_threads / warp_lanes;
  constexpr int length = 4;
  pending.schedule.kernel.skeleton = &down_skeleton;
  const int staging_bytes = warps * pending.store_runs_of(length);
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, length * warp_lanes);
  pending.launch(0,
                 pending.arguments.tiles_across * ceil_div(pending.arguments.result_height, warps),
                 tuning::pillow_threads, staging_bytes);
}

}  // namespace

bool schedule_pillow(PendingSchedule& pending, const Resampling& resampling) {
  const bool is_across = resampling.pillow_pass == Resampling::Pass::across;
  const bool is_down = resampling.pillow_pass == Resampling::Pass::down &&
                       pending.arguments.result_width == pending.arguments.width;
  if (!is_across && !is_down) return false;
  const Axis& down = resampling.down;
  const Axis& across = resampling.across;
  pending.schedule.kernel.threads = tuning::pillow_threads;
  pending.schedule.tables = {down.lines.get(), across.lines.get()};
  pending.arguments.filter.resample = {
      {down.taps, across.taps}, {down.results(), across.results()}, {}, 0, 0};
  is_across ? schedule_pillow_across(pending, across) : schedule_pillow_down(pending);
  return true;
}

}  // namespace pixfuse::detail::cuda
