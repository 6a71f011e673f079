// Sizes the launches of the filters that read far from where they write: warps, transposition,
// padding, nearest resizing, halving and hysteresis.

#include <algorithm>
#include <array>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> warp_entries{"warp"};
constexpr Skeleton warp_skeleton{"backend/cuda/warp", "warp", warp_entries,
                                 "patches of pixels, gathered into a shared tile"};
constexpr std::array<std::string_view, 1> transpose_entries{"transpose"};
constexpr Skeleton transpose_skeleton{"backend/cuda/warp", "warp", transpose_entries,
                                      "columns, gathered into a shared tile"};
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

void launch_gathering(PendingSchedule& pending, const Skeleton& skeleton, int rows, int patch_rows,
                      int at_once, int more_row_bytes = 0) {
  constexpr int length = 4;
  const int threads = tuning::warp_threads;
  const int staging_bytes = threads / warp_lanes * pending.store_runs_of(length);
  const int pitch =
      warp_lanes * length *
          (pixel_bytes(pending.stage.work) == 3 ? 4 : pixel_bytes(pending.stage.work)) +
      16 + more_row_bytes;
  while (staging_bytes + rows * pitch > pending.most_shared_bytes()) rows /= 2;
  pending.schedule.kernel.skeleton = &skeleton;
  pending.schedule.kernel.threads = threads;
  pending.constant("rows", rows);
  pending.constant("patch_rows", std::min(patch_rows, rows));
  pending.constant("at_once", std::min(at_once, warp_lanes * length * rows / threads));
  const std::int64_t across = ceil_div(pending.arguments.result_width, warp_lanes * length);
  pending.arguments.tiles_across = across;
  pending.launch(0, across * ceil_div(pending.arguments.result_height, rows), threads,
                 staging_bytes + rows * pitch);
}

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

void schedule_filter(PendingSchedule& pending, const Warp& warp) {
  auto& arguments = pending.arguments.filter.warp = {warp.mapping, {}, {}};
  std::ranges::copy(warp.fill, std::begin(arguments.fill));
  bool has_aligned_maps = true;
  for (std::size_t axis = 0; axis < pending.stage.maps.size(); ++axis) {
    const View& map = pending.bound.maps[axis];
    const int slot = warp.map_slots[axis];
    const Plane& plane = map.planes[map.layout == Layout::planar ? slot : 0];
    const std::ptrdiff_t offset = map.layout == Layout::planar ? 0 : slot * sizeof(float);
    arguments.maps[axis] = {
        static_cast<unsigned char*>(plane.data) + (plane.data != nullptr ? offset : 0),
        plane.row_stride_bytes, plane.pixel_stride_bytes};
    has_aligned_maps = has_aligned_maps && alignment_of(map) >= 4;
  }
  pending.constant("has_aligned_maps", has_aligned_maps ? 1 : 0);
  const std::span slots = std::span(warp.fill).first(channel_count(pending.stage.work));
  pending.constant("has_flat_fill",
                   std::ranges::count(slots, slots[0]) == std::ssize(slots) ? 1 : 0);
  pending.constant("mapping", static_cast<int>(warp.mapping.kind));
  pending.constant("taps", warp.taps);
  pending.constant("weight_slot", warp.weight_slot(pending.stage.work));
  pending.constant("inside_at_once",
                   warp.taps == 4 || pending.has_heavy_load() ? 0 : tuning::warp_inside_at_once);
  // Three projective runs can cross a row of a tile.
  const int runs_bytes =
      warp.mapping.kind == math::Mapping::Kind::projective ? 3 * sizeof(math::ProjectiveRun) : 0;
  // Maps are read along their rows, so a remap has its own tile shape.
  const bool has_maps = !pending.stage.maps.empty();
  launch_gathering(pending, warp_skeleton, has_maps ? tuning::remap_rows : tuning::warp_rows,
                   has_maps ? tuning::remap_patch_rows : tuning::warp_patch_rows,
                   warp.taps == 4 || pending.has_heavy_load() ? 1
                   : has_maps                                 ? tuning::remap_pixels_at_once
                                                              : tuning::warp_pixels_at_once,
                   runs_bytes);
}

void schedule_filter(PendingSchedule& pending, const Transposition& /*transposition*/) {
  launch_gathering(pending, transpose_skeleton, tuning::transpose_rows, warp_lanes,
                   pending.has_heavy_load() ? 1 : tuning::transpose_pixels_at_once);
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
