// Sizes the launch that takes a picture through JPEG's DCT and back.

#include <array>

#include "backend/cuda/scheduling.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> jpeg_entries{"jpeg_round_trip"};
constexpr Skeleton jpeg_skeleton{"backend/cuda/window", "jpeg_round_trip", jpeg_entries,
                                 "the DCT and its inverse, on a shared tile"};

}  // namespace

void schedule_filter(PendingSchedule& pending, const JpegRoundTrip& round_trip) {
  // A tile of this size has a DCT block for nearly every thread.
  constexpr int threads = 256;
  constexpr int width = 4 * warp_lanes;
  constexpr int rows = 64;
  constexpr int tile_bytes = 64 * threads;
  pending.schedule.kernel.skeleton = &jpeg_skeleton;
  pending.schedule.kernel.threads = threads;
  pending.schedule.tables = {round_trip.steps.get()};
  pending.constant("rows", rows);
  pending.arguments.filter.jpeg = {round_trip.interpolates ? 1 : 0};
  pending.arguments.tiles_across = ceil_div(pending.arguments.width, width);
  pending.launch(0, pending.arguments.tiles_across * ceil_div(pending.arguments.height, rows),
                 threads, tile_bytes + threads / warp_lanes * pending.store_runs_of(4));
}

}  // namespace pixfuse::detail::cuda
