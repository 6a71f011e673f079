// Sizes the launches of warps and transposition.

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> warp_entries{"warp"};
constexpr Skeleton warp_skeleton{"backend/cuda/warp", "warp", warp_entries,
                                 "tiles, each from a rectangle of the source in shared memory"};
constexpr std::array<std::string_view, 1> remap_entries{"remap"};
constexpr Skeleton remap_skeleton{"backend/cuda/warp", "patches", remap_entries,
                                  "patches of pixels, gathered into a shared tile"};
constexpr std::array<std::string_view, 1> transpose_entries{"transpose"};
constexpr Skeleton transpose_skeleton{"backend/cuda/warp", "patches", transpose_entries,
                                      "columns of pixels, gathered into a shared tile"};

void launch_patches(PendingSchedule& pending, const Skeleton& skeleton, int rows, int patch_rows,
                    int at_once) {
  constexpr int length = 4;
  const int threads = tuning::patch_threads;
  const int staging_bytes = threads / warp_lanes * pending.store_runs_of(length);
  const int pitch =
      warp_lanes * length *
          (pixel_bytes(pending.stage.work) == 3 ? 4 : pixel_bytes(pending.stage.work)) +
      16;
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

void schedule_remap(PendingSchedule& pending, const Warp& warp) {
  auto& arguments = pending.arguments.filter.warp;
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
  launch_patches(pending, remap_skeleton, tuning::remap_rows, tuning::remap_patch_rows,
                 warp.taps == 4 || pending.has_heavy_load() ? 1 : tuning::remap_pixels_at_once);
}

// How far a place moves, in columns and in rows, with each step of the result across and down.
struct Slopes {
  double columns_across = 0;
  double columns_down = 0;
  double rows_across = 0;
  double rows_down = 0;
};

// The steepest slopes at the result's corners. A pair that isn't finite is left out.
Slopes steepest_slopes(const math::Mapping& mapping, Size result) {
  const double* const m = mapping.matrix;
  Slopes most;
  const bool is_affine = mapping.kind == math::Mapping::Kind::affine;
  for (int corner = 0; corner < (is_affine ? 1 : 4); ++corner) {
    const double x = mapping.origin_x + (corner % 2 == 0 ? 0.0 : result.width);
    const double y = mapping.origin_y + (corner < 2 ? 0.0 : result.height);
    const double scale = 1 / (m[6] * x + m[7] * y + m[8]);
    const auto raise = [&](const double* row, double& across, double& down) {
      const double place = (row[0] * x + row[1] * y + row[2]) * scale;
      across = std::fmax(across, std::abs((row[0] - place * m[6]) * scale));
      down = std::fmax(down, std::abs((row[1] - place * m[7]) * scale));
    };
    raise(m, most.columns_across, most.columns_down);
    raise(m + 3, most.rows_across, most.rows_down);
  }
  return most;
}

// Chooses the tile's height, and the room for its source. If even the shortest tile's source would
// be too large, there is no room, and the kernel gathers.
void size_box(const Warp& warp, int span, int length, int tap_bytes, PendingSchedule& pending) {
  auto& arguments = pending.arguments.filter.warp;
  const Slopes slopes = steepest_slopes(warp.mapping, pending.bound.result_size);
  const int halo =
      std::max(warp.taps, 2) + (warp.mapping.kind == math::Mapping::Kind::affine ? 1 : 3);
  constexpr int others_bytes = 8 << 10;  // The most that the runs and the staged results take.
  // A warp's lanes read along a slanting line. Whole words in different columns meet in no bank if
  // the rows start in the same bank. Otherwise each row starts a vector further on.
  const int stagger = tap_bytes >= 4 && 3 * slopes.columns_across >= slopes.rows_across ? 0 : 16;
  for (int rows = tuning::warp_rows; rows >= tuning::warp_least_rows; rows /= 2) {
    arguments.rows = rows;
    const double width =
        slopes.columns_across * (span - 1) + slopes.columns_down * (rows - 1) + halo;
    const double height = slopes.rows_across * (span - 1) + slopes.rows_down * (rows - 1) + halo;
    if (width * height > tuning::warp_most_loads * span * rows) continue;
    const std::int64_t bytes =
        round_up(static_cast<std::int64_t>(width) + length - 1, length) * tap_bytes;
    const std::int64_t pitch = round_up(bytes - stagger, 128) + stagger;
    if (pitch * static_cast<std::int64_t>(height) >
        std::min(tuning::warp_box_bytes, pending.most_shared_bytes() - others_bytes))
      continue;
    arguments.box_rows = static_cast<int>(height);
    arguments.box_pitch = static_cast<int>(pitch);
    return;
  }
}

void schedule_matrix(PendingSchedule& pending, const Warp& warp) {
  const int bytes = pixel_bytes(pending.stage.work);
  const int tap_bytes = bytes == 3 ? 4 : bytes;
  const int threads = tuning::warp_threads;
  const int span = tap_bytes <= 4 ? 64 : 32;
  const bool is_heavy = pending.has_heavy_load();
  const int length = is_heavy || pixel_bytes(pending.stage.input) > 1 ? 4 : 8;
  pending.schedule.kernel.skeleton = &warp_skeleton;
  pending.schedule.kernel.threads = threads;
  pending.schedule.kernel.resident_blocks =
      warp.taps == 4 || warp.mapping.kind != math::Mapping::Kind::affine ? 4 : 5;
  pending.constant("mapping", static_cast<int>(warp.mapping.kind));
  pending.constant("span", span);
  pending.constant("length", length);
  pending.constant("load_registers", is_heavy ? 0 : tuning::warp_load_registers);
  pending.constant("at_once", warp.taps == 4 ? 1 : tuning::warp_pixels_at_once);
  size_box(warp, span, length, tap_bytes, pending);
  auto& arguments = pending.arguments.filter.warp;
  // A tile may reach past the result, but no farther than the result's own size.
  const std::array last{std::min(span, pending.arguments.result_width) - 1,
                        std::min(arguments.rows, pending.arguments.result_height) - 1};
  for (int i = 0; i < 4; ++i) {
    const std::int64_t extent = warp.mapping.fixed[i / 2 * 3 + i % 2] * last.at(i % 2);
    arguments.extents[i / 2][extent < 0 ? 0 : 1] += extent;
  }
  std::int64_t shared_bytes = threads / warp_lanes * pending.store_single_pixels() +
                              arguments.box_rows * arguments.box_pitch;
  if (warp.mapping.kind == math::Mapping::Kind::projective) {
    const std::int64_t runs = ceil_div(span, math::ProjectiveRun::length) + 1;
    shared_bytes += 16 + arguments.rows * runs * std::int64_t{sizeof(math::ProjectiveRun)};
  }
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, span);
  pending.launch(
      0, pending.arguments.tiles_across * ceil_div(pending.arguments.result_height, arguments.rows),
      threads, shared_bytes);
}

}  // namespace

void schedule_filter(PendingSchedule& pending, const Warp& warp) {
  auto& arguments = pending.arguments.filter.warp = {warp.mapping, {}, {}, 0, 0, 0, {}};
  std::ranges::copy(warp.fill, std::begin(arguments.fill));
  const std::span slots = std::span(warp.fill).first(channel_count(pending.stage.work));
  pending.constant("has_flat_fill",
                   std::ranges::count(slots, slots[0]) == std::ssize(slots) ? 1 : 0);
  pending.constant("taps", warp.taps);
  pending.constant("weight_slot", warp.weight_slot(pending.stage.work));
  if (pending.stage.maps.empty()) {
    schedule_matrix(pending, warp);
  } else {
    schedule_remap(pending, warp);
  }
}

void schedule_filter(PendingSchedule& pending, const Transposition& /*transposition*/) {
  launch_patches(pending, transpose_skeleton, tuning::transpose_rows, warp_lanes,
                 pending.has_heavy_load() ? 1 : tuning::transpose_pixels_at_once);
}

}  // namespace pixfuse::detail::cuda
