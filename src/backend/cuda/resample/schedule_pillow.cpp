// Sizes the launches of a resize that matches Pillow's.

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

constexpr std::array<std::string_view, 1> tile_entries{"pillow_tile"};
constexpr Skeleton tile_skeleton{"backend/cuda/resample", "pillow_tile", tile_entries,
                                 "Pillow's sums across, then down, in shared memory"};

// The host's description of the shared memory of `PillowTile`, which it must match.
struct PillowTileShape {
  // The quads that hold the taps of `results` neighbouring results, and any more that are read.
  static int quads_for(const Axis& axis, int results) {
    return static_cast<int>((results - 1) * axis.step + 4) / 4 + reach_of(axis) + 1;
  }
  static int reach_of(const Axis& axis) { return (axis.taps + 3) / 4; }

  void halve() { (span > 16 && span >= rows ? span : rows) /= 2; }
  [[nodiscard]] double source_pixels() const { return span * across.step * rows * down.step; }
  [[nodiscard]] int pitch() const { return quads_for(across, span); }
  [[nodiscard]] int quads_down() const { return quads_for(down, rows); }
  [[nodiscard]] int chunk_row_bytes() const { return 16 * slots * pitch(); }
  [[nodiscard]] int bytes_but_chunk() const {
    return 16 * (reach_of(across) * span + reach_of(down) * rows) + 4 * slots * span * quads_down();
  }

  const Axis& down;
  const Axis& across;
  int slots;
  int span;
  int rows;
};

void schedule_pillow_tile(PendingSchedule& pending, const Axis& down, const Axis& across) {
  constexpr int threads = tuning::pillow_threads;
  constexpr int lanes = tuning::pillow_tile_span / 4;
  pending.schedule.kernel.skeleton = &tile_skeleton;
  pending.constant("lanes", lanes);
  const int staging_bytes = threads / warp_lanes * pending.store_runs_of(4, lanes);
  const int budget = pending.most_shared_bytes() - staging_bytes;
  PillowTileShape tile{down, across, channel_count(pending.stage.work), 4 * lanes,
                       tuning::pillow_tile_rows};
  const auto tiles_across = [&] { return ceil_div(pending.arguments.result_width, tile.span); };
  const auto tiles = [&] {
    return tiles_across() * ceil_div(pending.arguments.result_height, tile.rows);
  };
  const auto would_gain_by_halving = [&] {
    const bool leaves_gpu_idle =
        pending.batching == nullptr &&
        tiles() < std::int64_t{tuning::pillow_least_blocks} * pending.chip.multiprocessors;
    return tile.rows > 4 && tile.source_pixels() > (leaves_gpu_idle ? tuning::pillow_least_pixels
                                                                    : tuning::pillow_most_pixels);
  };
  while (would_gain_by_halving() || tile.bytes_but_chunk() + tile.chunk_row_bytes() > budget)
    tile.halve();
  const int most_quads = (budget - tile.bytes_but_chunk()) / tile.chunk_row_bytes();
  const auto chunk_quads =
      static_cast<int>(ceil_div(tile.quads_down(), ceil_div(tile.quads_down(), most_quads)));

  auto& arguments = pending.arguments.filter.resample;
  arguments.span = tile.span;
  arguments.rows = tile.rows;
  arguments.chunk_quads = chunk_quads;
  arguments.chunk_pitch = tile.pitch();
  pending.arguments.tiles_across = tiles_across();
  pending.launch(0, tiles(), threads,
                 staging_bytes + tile.bytes_but_chunk() + chunk_quads * tile.chunk_row_bytes());
}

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
  using Pass = Resampling::Pass;
  const Pass pass = resampling.own_pillow_pass(pending.arguments.width);
  if (pass == Pass::none) return false;
  const Axis& down = resampling.down;
  const Axis& across = resampling.across;
  pending.schedule.kernel.threads = tuning::pillow_threads;
  pending.schedule.tables = {down.lines.get(), across.lines.get()};
  pending.arguments.filter.resample = {
      {down.taps, across.taps}, {down.results(), across.results()}, {}, 0, 0, 0, 0};
  if (pass == Pass::both) schedule_pillow_tile(pending, down, across);
  if (pass == Pass::across) schedule_pillow_across(pending, across);
  if (pass == Pass::down) schedule_pillow_down(pending);
  return true;
}

}  // namespace pixfuse::detail::cuda
