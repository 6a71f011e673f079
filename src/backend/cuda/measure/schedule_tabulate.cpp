// Sizes the launch of a stage that turns counts into a picture of floats, or into a number.

#include <algorithm>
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
  const bool counts = how.rule == math::Rule::clahe;
  const int rows = counts ? how.tiles_across * how.tiles_down * channel_count(pending.stage.work)
                   : pending.stage.target != no_picture ? pending.bound.target.height
                                                        : 1;
  const int members = how.bins > 256 ? tuning::table_threads : 256;
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &table_skeleton;
  kernel.threads = counts ? tuning::table_threads : members;
  pending.constant("members", members);
  pending.constant("bins_at_once", how.bins > 256 ? tuning::table_bins_at_once : 1);
  pending.constant("rule", static_cast<int>(how.rule));
  if (counts) {
    const int widest = std::max(pixel_bytes(pending.stage.input), pixel_bytes(pending.stage.work));
    const int length =
        run_length(pending.has_heavy_load() ? 0 : tuning::tile_count_run_bytes, widest);
    pending.constant("length", length);
    pending.constant("at_once",
                     pending.has_heavy_load()
                         ? 1
                         : std::max(tuning::tile_count_bytes_in_flight / (length * widest), 1));
  }
  pending.arguments.tabulation = how;
  if (counts && how.bins > 256) pending.schedule.scratch_bytes = std::int64_t{4} * how.bins * rows;
  pending.launch(0, rows, kernel.threads, 8 * warp_lanes + (counts ? 4 * 256 * warp_lanes : 0));
}

}  // namespace pixfuse::detail::cuda
