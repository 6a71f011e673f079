// Sizes the launches of the filters that read far from where they write.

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

void launch_gathering(Draft& draft, const Skeleton& skeleton, int rows, int patch_rows, int batch) {
  constexpr int length = 4;
  constexpr int threads = tuning::warp_threads;
  const int staging_bytes = threads / warp_lanes * draft.store_runs_of(length);
  const int pitch = warp_lanes * length *
                        (pixel_bytes(draft.stage.work) == 3 ? 4 : pixel_bytes(draft.stage.work)) +
                    16;
  while (staging_bytes + rows * pitch > draft.most_shared_bytes()) rows /= 2;
  draft.schedule.kernel.skeleton = &skeleton;
  draft.schedule.kernel.threads = threads;
  draft.constant("rows", rows);
  draft.constant("patch_rows", std::min(patch_rows, rows));
  draft.constant("batch", std::min(batch, warp_lanes * length * rows / threads));
  const std::int64_t across = ceil_div(draft.arguments.result_width, warp_lanes * length);
  draft.arguments.tiles_across = across;
  draft.launch(0, across * ceil_div(draft.arguments.result_height, rows), threads,
               staging_bytes + rows * pitch);
}

void launch_stretches(Draft& draft, const Skeleton& skeleton, int length, int rows) {
  constexpr int warps = tuning::move_threads / warp_lanes;
  KernelSpec& kernel = draft.schedule.kernel;
  kernel.skeleton = &skeleton;
  kernel.threads = std::max(kernel.threads, warps * warp_lanes);
  draft.constant("rows", rows);
  const std::int64_t across = ceil_div(draft.arguments.result_width, warp_lanes * length);
  draft.arguments.tiles_across = across;
  draft.launch(skeleton.entries.size() - 1,
               ceil_div(across * ceil_div(draft.arguments.result_height, rows), warps),
               warps * warp_lanes, warps * draft.store_runs_of(length));
}

}  // namespace

void schedule_halving(Draft& draft) {
  const int length =
      draft.has_heavy_load()
          ? 4
          : std::min(run_length(tuning::halve_run_bytes, pixel_bytes(draft.stage.input)), 8);
  launch_stretches(draft, halve_skeleton, length, 1);
}

void schedule_filter(Draft& draft, const Hysteresis& /*hysteresis*/) {
  constexpr int threads = tuning::flood_threads;
  const std::int64_t width = draft.arguments.width;
  const std::int64_t height = draft.arguments.height;
  draft.schedule.kernel.threads = threads;
  draft.schedule.scratch_bytes = 4 * width * height;
  draft.arguments.tiles_across = ceil_div(width, 4 * threads);
  for (const int entry : {0, 1})
    draft.launch(entry, draft.arguments.tiles_across * height, threads);
  launch_stretches(draft, flood_skeleton, 4, tuning::flood_rows);
}

void schedule_filter(Draft& draft, const Warp& warp) {
  auto& arguments = draft.arguments.filter.warp = {warp.mapping, {}, {}};
  std::ranges::copy(warp.fill, std::begin(arguments.fill));
  bool has_aligned_maps = true;
  for (std::size_t axis = 0; axis < draft.stage.maps.size(); ++axis) {
    const View& map = draft.views[draft.stage.maps[axis]];
    const int slot = warp.map_slots[axis];
    const Plane& plane = map.planes[map.layout == Layout::planar ? slot : 0];
    const std::ptrdiff_t offset = map.layout == Layout::planar ? 0 : slot * sizeof(float);
    arguments.maps[axis] = {
        static_cast<unsigned char*>(plane.data) + (plane.data != nullptr ? offset : 0),
        plane.row_stride_bytes, plane.pixel_stride_bytes};
    has_aligned_maps = has_aligned_maps && alignment_of(map) >= 4;
  }
  draft.constant("has_aligned_maps", has_aligned_maps ? 1 : 0);
  const std::span slots = std::span(warp.fill).first(channel_count(draft.stage.work));
  draft.constant("has_flat_fill", std::ranges::count(slots, slots[0]) == std::ssize(slots) ? 1 : 0);
  draft.constant("mapping", static_cast<int>(warp.mapping.kind));
  draft.constant("taps", warp.taps);
  draft.constant("weight_slot", warp.weight_slot(draft.stage.work));
  // The maps are read along their rows.
  const bool has_maps = !draft.stage.maps.empty();
  launch_gathering(draft, warp_skeleton, has_maps ? tuning::remap_rows : tuning::warp_rows,
                   has_maps ? tuning::remap_patch_rows : tuning::warp_patch_rows,
                   warp.taps == 4 || draft.has_heavy_load() ? 1
                   : has_maps                               ? tuning::remap_batch
                                                            : tuning::warp_batch);
}

void schedule_filter(Draft& draft, const Transposition& /*transposition*/) {
  launch_gathering(draft, transpose_skeleton, tuning::transpose_rows, warp_lanes,
                   draft.has_heavy_load() ? 1 : tuning::transpose_batch);
}

void schedule_filter(Draft& draft, const Padding& padding) {
  auto& arguments = draft.arguments.filter.padding = {padding.left, padding.top, {}};
  std::ranges::copy(padding.fill, std::begin(arguments.fill));
  SurfaceSpec& source = draft.schedule.kernel.source;
  source.alignment = std::min(source.alignment, sample_bytes(source.format.sample));
  const int widest = std::max(pixel_bytes(draft.stage.input), pixel_bytes(draft.stage.output));
  launch_stretches(draft, pad_skeleton, std::min(run_length(tuning::pad_run_bytes, widest), 8), 1);
}

void schedule_filter(Draft& draft, const Picking& picking) {
  draft.schedule.tables = {picking.source_rows.get(), picking.source_columns.get()};
  launch_stretches(draft, pick_skeleton, 4, 1);
}

}  // namespace pixfuse::detail::cuda
