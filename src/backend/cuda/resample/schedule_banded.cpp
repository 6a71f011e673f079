// Sizes the launches of the kernels that use tensor cores.

#include <algorithm>
#include <array>

#include "backend/cuda/resample/banded_axis.hpp"
#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> banded_entries{"banded"};
constexpr Skeleton banded_skeleton{"backend/cuda/resample", "banded", banded_entries,
                                   "products on tensor cores, from a shared tile"};
constexpr std::array<std::string_view, 2> banded_apart_entries{"banded_down", "banded_across"};
constexpr Skeleton banded_apart_skeleton{"backend/cuda/resample", "banded_apart",
                                         banded_apart_entries,
                                         "products on tensor cores, through scratch memory"};
constexpr std::array<std::string_view, 1> banded_alpha_entries{"banded_alpha"};
constexpr Skeleton banded_alpha_skeleton{"backend/cuda/resample", "banded_alpha",
                                         banded_alpha_entries,
                                         "products on tensor cores, a channel at a time"};
constexpr std::array<std::string_view, 2> alpha_apart_entries{"banded_alpha_down",
                                                              "banded_alpha_across"};
constexpr Skeleton alpha_apart_skeleton{
    "backend/cuda/resample", "banded_alpha", alpha_apart_entries,
    "products on tensor cores, a channel at a time, through scratch memory"};

constexpr int block_length = BandedAxis::block_length;

// A tile that is widened until its rows can be read without bank conflicts. They must start four
// banks apart, or eight for pixels of 1 or 3 bytes.
TileShape banded_tile(const PendingSchedule& pending, std::int64_t columns, std::int64_t rows) {
  const int pixel = pixel_bytes(pending.stage.work);
  const int apart = pixel % 2 == 0 ? 16 : 32;
  const int granule = TileShape(pending, 0, 0, 0, 0, 0).granule;
  auto span = static_cast<int>(round_up(columns, 16));
  while (span * pixel % (2 * apart) != apart) span += granule;
  return {pending, span, static_cast<int>(rows), 0, 0, 0};
}

// The host's description of the kernels' `ResultPatch`, which it must match.
struct PatchShape {
  PatchShape(const PendingSchedule& pending, int patch_columns, bool is_one_warps)
      : columns(patch_columns) {
    const int pixel = pixel_bytes(pending.stage.result);
    const int widest = std::max(pixel, pixel_bytes(pending.schedule.kernel.target.format));
    length = run_length(pending.stage.store.cost() >= tuning::heavy_cost ? 0 : 24, widest);
    pad = pixel == 4 ? (columns * pixel + 64) % 128 : 16;
    bytes = block_length * (columns * pixel + pad);
    const KernelSpec& kernel = pending.schedule.kernel;
    is_copied = is_one_warps && kernel.store.is_identity && !kernel.stores_region &&
                !kernel.target.is_texture && !kernel.target.planar &&
                kernel.target.alignment == 16 &&
                pending.arguments.result_width % 16 * pixel % 16 == 0;
    staging_bytes = is_copied ? 0 : pending.staging_bytes(length, columns / length);
  }

  void set_constants(PendingSchedule& pending) const {
    pending.constant("patch", columns);
    pending.constant("copies_patch", is_copied ? 1 : 0);
    pending.constant("patch_pad", pad);
    pending.store_runs_of(length, columns / length);
  }

  int columns;
  int length;
  int pad;
  int bytes;
  /// Whether the patch's rows are copied to the target as they are, in whole vectors.
  bool is_copied;
  int staging_bytes;
};

bool use_axes(PendingSchedule& pending, const Resampling& resampling, const BandedAxis& down,
              const BandedAxis& across) {
  const std::array tables{down.table(resampling.down), across.table(resampling.across)};
  if (tables[0] == nullptr || tables[1] == nullptr) return false;
  pending.schedule.tables = tables;
  pending.constant("down_step", down.step);
  pending.constant("across_step", across.step);
  pending.arguments.filter.banded = {
      {static_cast<int>(down.start(0)), static_cast<int>(across.start(0))},
      {down.window, across.window},
      {down.chunks, across.chunks},
      {down.first_fragment_word, across.first_fragment_word},
      resampling.across.first(pending.arguments.result_width - 1) + resampling.across.taps,
      0,
      0};
  return true;
}

void set_alpha_constants(PendingSchedule& pending, const Resampling& resampling,
                         const BandedAxis& down, const BandedAxis& across, bool is_apart) {
  pending.constant("is_apart", is_apart ? 1 : 0);
  pending.constant("down_chunks", down.chunks);
  pending.constant("across_chunks", across.chunks);
  pending.constant("weight_slot", resampling.weight_slot(pending.stage.work));
  pending.constant("down_bits", resampling.scaling.down_bits);
  pending.constant("fraction_bits", resampling.scaling.fraction_bits);
  pending.constant("last_bits", resampling.scaling.last_bits);
}

// The chunks of terms in a strip of scratch memory.
std::int64_t term_chunks(const PendingSchedule& pending, const BandedAxis& across) {
  const std::int64_t last_block = (pending.arguments.result_width - 1) / block_length;
  return round_up((across.start(last_block) - across.start(0)) / block_length + across.chunks, 2);
}

bool schedule_alpha_apart(PendingSchedule& pending, const Resampling& resampling) {
  const BandedAxis& down = BandedAxis::of(resampling.down, false, false);
  const BandedAxis& across = BandedAxis::of(resampling.across, true, false);
  if (std::max(down.chunks, across.chunks) > tuning::alpha_most_chunks) return false;
  int warps = tuning::banded_warps;
  const auto tile = [&] {
    return banded_tile(pending, (across.start(0) & 15) + 2 * warps * block_length,
                       std::max(down.chunks, 2) * block_length);
  };
  while (warps > 1 && tile().bytes > pending.chip_shared_bytes()) warps /= 2;
  const std::int64_t strips = ceil_div(pending.arguments.result_height, block_length);
  const std::int64_t chunks = term_chunks(pending, across);
  const std::int64_t scratch_bytes =
      strips * chunks * block_length * block_length * 4 * channel_count(pending.stage.work);
  if (tile().bytes > pending.chip_shared_bytes() ||
      !can_afford_halo(pending, chunks * block_length, scratch_bytes) ||
      !use_axes(pending, resampling, down, across))
    return false;

  const PatchShape patch(pending, block_length, true);
  pending.schedule.kernel.skeleton = &alpha_apart_skeleton;
  pending.schedule.scratch_bytes = scratch_bytes;
  tile().set_constants(pending, warps * warp_lanes);
  patch.set_constants(pending);
  pending.constant("terms_offset", 0);
  set_alpha_constants(pending, resampling, down, across, true);
  pending.arguments.filter.banded.term_chunks = static_cast<int>(chunks);
  pending.arguments.tiles_across = ceil_div(chunks, 2 * warps);
  pending.launch(0, pending.arguments.tiles_across * strips, warps * warp_lanes, tile().bytes);
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, warps * block_length);
  pending.launch(1, pending.arguments.tiles_across * strips, warps * warp_lanes,
                 warps * (patch.bytes + patch.staging_bytes));
  return true;
}

// Schedules `banded_alpha`, each of whose warps sums two chunks of columns down. Returns false if
// the filter doesn't fit.
bool schedule_alpha_tiles(PendingSchedule& pending, const Resampling& resampling) {
  constexpr int warps = tuning::banded_warps;
  const BandedAxis& down = BandedAxis::of(resampling.down, false, false);
  const BandedAxis& across = BandedAxis::of(resampling.across, true, false);
  const int chunks = 2 * warps;
  int blocks = BandedAxis::most_tile_blocks;
  while (blocks > 0 && across.reach(blocks) / block_length + across.chunks > chunks) --blocks;
  if (blocks == 0 || down.chunks > tuning::alpha_most_chunks) return false;

  const int slots = channel_count(pending.stage.work);
  const TileShape tile = banded_tile(pending, (across.start(0) & 15) + chunks * block_length,
                                     std::max(down.chunks, 2) * block_length);
  const PatchShape patch(pending, block_length, true);
  const std::int64_t terms_offset =
      std::max<std::int64_t>(tile.bytes, warps * (patch.bytes + patch.staging_bytes));
  const std::int64_t bytes = terms_offset + 4 * slots * chunks * block_length * block_length;
  if (bytes > pending.chip_shared_bytes() || !use_axes(pending, resampling, down, across))
    return false;

  pending.schedule.kernel.skeleton = &banded_alpha_skeleton;
  tile.set_constants(pending, warps * warp_lanes);
  patch.set_constants(pending);
  pending.constant("terms_offset", terms_offset);
  set_alpha_constants(pending, resampling, down, across, false);
  pending.arguments.filter.banded.blocks = blocks;
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, blocks * block_length);
  pending.launch(
      0, pending.arguments.tiles_across * ceil_div(pending.arguments.result_height, block_length),
      warps * warp_lanes, bytes);
  return true;
}

}  // namespace

bool schedule_banded(PendingSchedule& pending, const Resampling& resampling) {
  const math::Scaling& scaling = resampling.scaling;
  if (!pending.chip.has_tensor_cores || !resampling.is_narrow() ||
      scaling.down_bits - scaling.fraction_bits != 8)
    return false;
  const BandedAxis& down = BandedAxis::of(resampling.down, false, false);
  const BandedAxis& across = BandedAxis::of(resampling.across, true, false);
  // The weights, the terms and a unit's source bytes must all fit in a lane's registers.
  const int slots = channel_count(pending.stage.work);
  if (4 * (slots + 1) * (down.chunks + across.chunks) > tuning::banded_most_registers) return false;

  // The more a resize shrinks, the fewer results come from a tile's worth of source, so the shorter
  // each warp's run is.
  const double step = std::max(resampling.down.step, resampling.across.step);
  const int runs = step > 1.75 ? 4 : step > 1 ? 2 : 1;
  const int run = tuning::banded_columns / runs;
  int strips = tuning::banded_warps / runs;
  const PatchShape patch(pending, std::min(tuning::banded_patch_columns, run), true);
  const std::int64_t columns =
      (across.start(0) & 15) + across.reach(runs * run / block_length) + across.window;
  const auto tile_for = [&](int count) {
    // Tile heights are rounded up, so that pictures of many sizes share a few kernels.
    return banded_tile(
        pending, columns,
        std::max<std::int64_t>(round_up(down.reach(count), 8) + down.chunks * block_length, 32));
  };
  TileShape tile = tile_for(strips);
  const auto bytes = [&] {
    return tile.bytes + strips * runs * (patch.bytes + patch.staging_bytes);
  };
  while (bytes() > pending.chip_shared_bytes()) {
    strips /= 2;
    if (strips == 0) return false;
    tile = tile_for(strips);
  }
  const int threads = strips * runs * warp_lanes;
  if (tile.span * slots > 16 * threads || !use_axes(pending, resampling, down, across))
    return false;

  pending.schedule.kernel.skeleton = &banded_skeleton;
  tile.set_constants(pending, threads);
  patch.set_constants(pending);
  pending.constant("strips", strips);
  pending.constant("run", run);
  pending.constant("down_chunks", down.chunks);
  pending.constant("across_chunks", across.chunks);
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, runs * run);
  pending.launch(0,
                 pending.arguments.tiles_across *
                     ceil_div(pending.arguments.result_height, strips * block_length),
                 threads, bytes());
  return true;
}

bool schedule_banded_alpha(PendingSchedule& pending, const Resampling& resampling) {
  if (!pending.chip.has_tensor_cores || !resampling.fits_narrow || !resampling.weighted)
    return false;
  // This kernel's cost grows with the source's size, however few taps fall on each source pixel.
  const auto is_sparse = [](const Axis& axis) {
    return axis.step > tuning::alpha_most_sparse_step && axis.taps < 4 * axis.step;
  };
  if (is_sparse(resampling.down) || is_sparse(resampling.across)) return false;
  const bool is_wide = resampling.across.taps > tuning::alpha_most_fused_taps ||
                       BandedAxis::of(resampling.across, true, false).chunks > tuning::banded_warps;
  return (is_wide && schedule_alpha_apart(pending, resampling)) ||
         schedule_alpha_tiles(pending, resampling) ||
         (!is_wide && schedule_alpha_apart(pending, resampling));
}

bool schedule_banded_apart(PendingSchedule& pending, const Resampling& resampling) {
  if (!pending.chip.has_tensor_cores || !resampling.is_narrow()) return false;
  const BandedAxis& down = BandedAxis::of(resampling.down, false, true);
  const BandedAxis& across = BandedAxis::of(resampling.across, true, true);
  const std::int64_t all_strips = ceil_div(pending.arguments.result_height, block_length);
  const std::int64_t chunks = term_chunks(pending, across);
  const std::int64_t scratch_bytes =
      all_strips * chunks * block_length * block_length * 2 * channel_count(pending.stage.work);
  if (!can_afford_halo(pending, chunks * block_length, scratch_bytes) ||
      !use_axes(pending, resampling, down, across))
    return false;

  // When the height shrinks, neighbouring strips share few source rows, so a block takes only one.
  const bool shrinks = resampling.down.step > 1.5;
  constexpr int warps = tuning::banded_warps;
  constexpr int threads = warps * warp_lanes;
  const int strips = shrinks ? 1 : warps;
  const int units = warps / strips;
  const TileShape tile =
      banded_tile(pending, 2 * block_length * units,
                  (shrinks ? tuning::apart_shrinking_rows : tuning::apart_rows) + block_length);
  const PatchShape patch(pending, warps * block_length, false);
  pending.schedule.kernel.skeleton = &banded_apart_skeleton;
  pending.schedule.scratch_bytes = scratch_bytes;
  tile.set_constants(pending, threads);
  patch.set_constants(pending);
  pending.constant("strips", strips);
  pending.arguments.filter.banded.term_chunks = static_cast<int>(chunks);
  pending.arguments.tiles_across = ceil_div(chunks / 2, units);
  pending.launch(0, pending.arguments.tiles_across * ceil_div(all_strips, strips), threads,
                 tile.bytes);
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, patch.columns);
  pending.launch(1, pending.arguments.tiles_across * all_strips, threads,
                 patch.bytes + warps * patch.staging_bytes);
  return true;
}

}  // namespace pixfuse::detail::cuda
