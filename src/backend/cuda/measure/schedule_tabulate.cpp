// Sizes the launch of a stage that turns counts into a picture of floats, or into a number.

#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> table_entries{"tabulate"};
constexpr Skeleton table_skeleton{"backend/cuda/measure", "tabulate", table_entries,
                                  "a block for each row of the table"};

}  // namespace

void schedule_tabulation(PendingSchedule& pending) {
  const math::Tabulation& how = std::get<Tabulate>(pending.stage.kind).how;
  const int rows = pending.stage.target != no_picture ? pending.bound.target.height : 1;
  KernelSpec& kernel = pending.schedule.kernel;
  const bool counts = how.rule == math::Rule::clahe;
  kernel.skeleton = &table_skeleton;
  kernel.threads = counts ? tuning::tile_count_threads : kernels::table_members;
  pending.constant("rule", static_cast<int>(how.rule));
  pending.constant("at_once", pending.has_heavy_load()
                                  ? 1
                                  : tuning::tile_count_pixels / channel_count(pending.stage.work));
  pending.arguments.tabulation = how;
  if (counts && how.bins > 256) pending.schedule.scratch_bytes = std::int64_t{4} * how.bins * rows;
  pending.launch(0, rows, kernel.threads,
                 8 * kernels::table_members + (counts ? 4 * 256 * warp_lanes : 0));
}

}  // namespace pixfuse::detail::cuda
