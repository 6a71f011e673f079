// Sizes the launch of a stage that only runs a pixel program.

#include <algorithm>
#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> map_entries{"map"};
constexpr Skeleton map_skeleton{"backend/cuda/pixel", "map", map_entries,
                                "pixel program on runs of pixels"};

}  // namespace

void schedule_map(PendingSchedule& pending) {
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &map_skeleton;
  kernel.threads = tuning::map_threads;
  const int widest = std::max({pixel_bytes(kernel.source.format), pixel_bytes(kernel.target.format),
                               kernel.other ? pixel_bytes(kernel.other->format) : 0});
  const bool is_heavy = pending.has_heavy_load();
  const int length = run_length(is_heavy ? 0 : tuning::map_run_bytes, widest);
  // Where arithmetic takes as long as memory does, many short threads overlap the two best.
  const int cost = pending.stage.load.cost();
  const bool is_busy =
      cost >= tuning::map_least_busy_cost && cost <= tuning::map_most_busy_cost && widest <= 4;
  if (is_busy && !pending.stage.load.has(Opcode::fetch))
    kernel.resident_blocks = tuning::map_busy_resident_blocks;
  pending.read_stretches(
      length,
      is_heavy || is_busy ? 1 : std::max(tuning::map_bytes_in_flight / (length * widest), 1));
  const int staging_bytes = pending.store_runs_of(length);

  const int warps = kernel.threads / warp_lanes;
  const std::int64_t across = pending.arguments.tiles_across;
  pending.launch(0, ceil_div(across * pending.arguments.height, warps), kernel.threads,
                 warps * staging_bytes);
}

}  // namespace pixfuse::detail::cuda
