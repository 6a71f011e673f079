// Sizes the launches of the kernels for morphology past the reach of kernels/window_extreme.cuh.

#include <algorithm>
#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cuda {
namespace {

enum ExtremeEntry { extreme_across, extreme_chunks, extreme_down };
constexpr std::array<std::string_view, 3> extreme_lines_entries{"extreme_across", "extreme_chunks",
                                                                "extreme_down"};
constexpr Skeleton extreme_lines_skeleton{"backend/cuda/window", "morphology_lines",
                                          extreme_lines_entries,
                                          "runs along rows, then down, through scratch memory"};

constexpr std::array<std::string_view, 1> extreme_shape_entries{"extreme_shape"};
constexpr Skeleton extreme_shape_skeleton{"backend/cuda/window", "morphology_shape",
                                          extreme_shape_entries,
                                          "rows widened in registers, from a shared tile"};

}  // namespace

bool schedule_extreme_shape(Draft& draft, const Extreme& extreme) {
  const int pixel = pixel_bytes(draft.stage.work);
  const int length = run_length(24, pixel);
  const auto halo = static_cast<int>(round_up(extreme.radius_x, 16));
  const int span = warp_lanes * length - 2 * halo;
  constexpr int warps = tuning::shape_warps;
  const int rows =
      extreme.radius_y <= tuning::shape_rows / 2 ? tuning::shape_rows / 2 : tuning::shape_rows;
  // Heights go in steps, so that many radii share a few kernels.
  const TileShape tile(draft, warp_lanes * length,
                       rows + static_cast<int>(round_up(2 * extreme.radius_y, 16)), 0, 0, 0);
  const std::int64_t bytes = tile.bytes + warps * draft.staging_bytes(length);
  if (2 * span < halo || bytes > draft.chip_shared_bytes()) return false;

  draft.schedule.kernel.skeleton = &extreme_shape_skeleton;
  draft.schedule.tables[0] = extreme.reaches.get();
  tile.set_constants(draft, warps * warp_lanes);
  draft.store_runs_of(length);
  draft.constant("made_rows", rows);
  draft.arguments.filter.lines = {.pitch = 0, .halo = halo, .span = span, .chunks = 0};
  draft.arguments.tiles_across = ceil_div(draft.arguments.width, span);
  draft.launch(0, draft.arguments.tiles_across * ceil_div(draft.arguments.height, rows),
               warps * warp_lanes, bytes);
  return true;
}

// Reaches never grow, so the last one tells.
bool is_rectangle(const Extreme& extreme) {
  return extreme.reaches->words().back() == extreme.radius_x;
}

bool schedule_extreme_lines(Draft& draft, const Extreme& extreme) {
  const bool is_cross = !is_rectangle(extreme);
  if (is_cross && extreme.reaches->words()[1] != 0) return false;
  const int pixel = pixel_bytes(draft.stage.work);
  const int length = run_length(draft.has_heavy_load() ? 0 : 24, pixel);
  const auto halo = static_cast<int>(round_up(extreme.radius_x, 16));
  const int room = (draft.most_shared_bytes() / 2 - 16) / pixel - 2 * halo;
  const int most_span =
      std::min(std::max(tuning::extreme_span_bytes / pixel, 8 * halo), room) / 16 * 16;
  if (most_span < std::max(halo / 2, 16)) return false;

  const std::int64_t width = draft.arguments.width;
  const std::int64_t height = draft.arguments.height;
  // The windows of a group of rows must have a row in common.
  const int rows = extreme.radius_y >= 4 ? (length * pixel > 32 ? 4 : 8) : 1;
  const std::int64_t groups = ceil_div(height, rows);
  const std::int64_t tiles = ceil_div(width, most_span);
  auto& lines = draft.arguments.filter.lines = {
      .pitch = round_up(round_up(width, length) * pixel, 16),
      .halo = halo,
      .span = static_cast<int>(round_up(ceil_div(width, tiles), 16)),
      .chunks = extreme.radius_y < tuning::extreme_chunk_radius
                    ? 0
                    : static_cast<int>(groups + 2 * extreme.radius_y / rows)};
  draft.schedule.scratch_bytes = ((is_cross ? 2 : 1) * (height + 1) + lines.chunks) * lines.pitch;
  draft.schedule.kernel.skeleton = &extreme_lines_skeleton;
  draft.schedule.kernel.threads = tuning::extreme_threads;
  draft.constant("is_cross", is_cross ? 1 : 0);
  draft.constant("rows", rows);

  draft.arguments.tiles_across = ceil_div(width, lines.span);
  draft.launch(extreme_across, draft.arguments.tiles_across * (height + 1),
               draft.schedule.kernel.threads, 2 * ((lines.span + 2 * halo) * pixel + 16));
  constexpr int threads = tuning::extreme_down_threads;
  constexpr int warps = threads / warp_lanes;
  const std::int64_t across = ceil_div(width, warp_lanes * length);
  draft.arguments.tiles_across = across;
  if (lines.chunks > 0)
    draft.launch(extreme_chunks, across * ceil_div(lines.chunks, warps), threads);
  draft.launch(extreme_down, across * ceil_div(groups, warps), threads,
               warps * draft.store_runs_of(length));
  return true;
}

}  // namespace pixfuse::detail::cuda
