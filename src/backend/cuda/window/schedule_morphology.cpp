// Sizes the launches of the morphology kernels for shapes that are too large for
// backend/cuda/window/window_morphology.cuh.

#include <algorithm>
#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cuda {
namespace {

enum MorphologyEntry { morphology_across, morphology_chunks, morphology_down };
constexpr std::array<std::string_view, 3> morphology_lines_entries{
    "morphology_across", "morphology_chunks", "morphology_down"};
constexpr Skeleton morphology_lines_skeleton{"backend/cuda/window", "morphology_lines",
                                             morphology_lines_entries,
                                             "runs along rows, then down, through scratch memory"};

constexpr std::array<std::string_view, 1> morphology_shape_entries{"morphology_shape"};
constexpr Skeleton morphology_shape_skeleton{"backend/cuda/window", "morphology_shape",
                                             morphology_shape_entries,
                                             "rows widened in registers, from a shared tile"};

}  // namespace

bool schedule_morphology_shape(PendingSchedule& pending, const Morphology& morphology) {
  const int pixel = pixel_bytes(pending.stage.work);
  const int length = run_length(24, pixel);
  const auto halo = static_cast<int>(round_up(morphology.radius_x, 16));
  const int span = warp_lanes * length - 2 * halo;
  constexpr int warps = tuning::shape_warps;
  const int rows =
      morphology.radius_y <= tuning::shape_rows / 2 ? tuning::shape_rows / 2 : tuning::shape_rows;
  // Tile heights are rounded up, so that many radii share a few kernels.
  const TileShape tile(pending, warp_lanes * length,
                       rows + static_cast<int>(round_up(2 * morphology.radius_y, 16)), 0, 0, 0);
  const std::int64_t bytes = tile.bytes + warps * pending.staging_bytes(length);
  if (2 * span < halo || bytes > pending.chip_shared_bytes()) return false;

  pending.schedule.kernel.skeleton = &morphology_shape_skeleton;
  pending.schedule.tables[0] = morphology.reaches.get();
  tile.set_constants(pending, warps * warp_lanes);
  pending.store_runs_of(length);
  pending.constant("made_rows", rows);
  pending.arguments.filter.lines = {.pitch = 0, .halo = halo, .span = span, .chunks = 0};
  pending.arguments.tiles_across = ceil_div(pending.arguments.width, span);
  pending.launch(0, pending.arguments.tiles_across * ceil_div(pending.arguments.height, rows),
                 warps * warp_lanes, bytes);
  return true;
}

// No row reaches further than the one before it, so the shape is a rectangle if its last row is
// full.
bool is_rectangle(const Morphology& morphology) {
  return morphology.reaches->words().back() == morphology.radius_x;
}

bool schedule_morphology_lines(PendingSchedule& pending, const Morphology& morphology) {
  const bool is_cross = !is_rectangle(morphology);
  if (is_cross && morphology.reaches->words()[1] != 0) return false;
  const int pixel = pixel_bytes(pending.stage.work);
  const int length = run_length(pending.has_heavy_load() ? 0 : 24, pixel);
  const auto halo = static_cast<int>(round_up(morphology.radius_x, 16));
  const int room = (pending.most_shared_bytes() / 2 - 16) / pixel - 2 * halo;
  const int most_span =
      std::min(std::max(tuning::morphology_span_bytes / pixel, 8 * halo), room) / 16 * 16;
  if (most_span < std::max(halo / 2, 16)) return false;

  const std::int64_t width = pending.arguments.width;
  const std::int64_t height = pending.arguments.height;
  // The windows of a group of rows must have a row in common.
  const int rows = morphology.radius_y >= 4 ? (length * pixel > 32 ? 4 : 8) : 1;
  const std::int64_t groups = ceil_div(height, rows);
  const std::int64_t tiles = ceil_div(width, most_span);
  auto& lines = pending.arguments.filter.lines = {
      .pitch = round_up(round_up(width, length) * pixel, 16),
      .halo = halo,
      .span = static_cast<int>(round_up(ceil_div(width, tiles), 16)),
      .chunks = morphology.radius_y < tuning::morphology_chunk_radius
                    ? 0
                    : static_cast<int>(groups + 2 * morphology.radius_y / rows)};
  pending.schedule.scratch_bytes = ((is_cross ? 2 : 1) * (height + 1) + lines.chunks) * lines.pitch;
  pending.schedule.kernel.skeleton = &morphology_lines_skeleton;
  pending.schedule.kernel.threads = tuning::morphology_threads;
  pending.constant("is_cross", is_cross ? 1 : 0);
  pending.constant("rows", rows);

  pending.arguments.tiles_across = ceil_div(width, lines.span);
  pending.launch(morphology_across, pending.arguments.tiles_across * (height + 1),
                 pending.schedule.kernel.threads, 2 * ((lines.span + 2 * halo) * pixel + 16));
  constexpr int threads = tuning::morphology_down_threads;
  constexpr int warps = threads / warp_lanes;
  const std::int64_t across = ceil_div(width, warp_lanes * length);
  pending.arguments.tiles_across = across;
  if (lines.chunks > 0)
    pending.launch(morphology_chunks, across * ceil_div(lines.chunks, warps), threads);
  pending.launch(morphology_down, across * ceil_div(groups, warps), threads,
                 warps * pending.store_runs_of(length));
  return true;
}

}  // namespace pixfuse::detail::cuda
