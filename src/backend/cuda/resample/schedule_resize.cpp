// Sizes the launches of the kernels that suit resizes: those with few taps, and those that shrink a
// lot.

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

constexpr std::array<std::string_view, 1> pairs_entries{"resample_pairs"};
constexpr Skeleton pairs_skeleton{"backend/cuda/resample", "resample_pairs", pairs_entries,
                                  "2×2 taps, in registers"};
constexpr std::array<std::string_view, 1> few_taps_entries{"resample_tile"};
constexpr Skeleton few_taps_skeleton{"backend/cuda/resample", "resample_tile", few_taps_entries,
                                     "a few taps down, then across, in shared memory"};
constexpr std::array<std::string_view, 1> shrink_entries{"resample_shrink"};
constexpr Skeleton shrink_skeleton{"backend/cuda/resample", "resample_shrink", shrink_entries,
                                   "sums down vectors of samples, then across, in shared memory"};

// The most source pixels that so many neighbouring results read along an axis.
std::int64_t reach_of(const Axis& axis, int results) {
  return static_cast<std::int64_t>(std::ceil((results - 1) * axis.step)) + axis.taps + 2;
}

// Whether a kernel can weigh the source's samples as they lie, and clamp its taps to the picture.
bool reads_plain_samples(const PendingSchedule& pending, const Resampling& resampling) {
  const SurfaceSpec& source = pending.schedule.kernel.source;
  return !resampling.weighted && resampling.border == math::Edge::replicate &&
         pending.stage.load.is_identity && source.dense && !source.planar && !source.mirrored;
}

// `resample_shrink` reads each source row again for each result that needs it, and the other
// kernels grow costly with the step.
bool suits_shrink(const Resampling& resampling) {
  const Axis& down = resampling.down;
  if (!resampling.is_narrow()) return down.step >= 4 || (down.step >= 2 && down.taps > 8);
  return down.step >= tuning::shrink_least_step * std::max(down.taps / down.step / 2.5, 1.0);
}

// The taps that `resample_tile` is compiled for. Past five they are even, so that fewer kernels
// serve.
int compiled_taps(const Axis& axis) {
  return axis.taps <= 5 ? axis.taps : static_cast<int>(round_up(axis.taps, 2));
}

// A block of `resample_tile`: its results, and the source that they read.
struct ResultBlock {
  int strips;
  int span;
  int rows;
  TileShape tile;
};

// The tile's sizes are rounded up, so that many scales share a few kernels.
ResultBlock block_of(const PendingSchedule& pending, const Resampling& resampling, int strips,
                     int rows) {
  const int granule = TileShape(pending, 0, 0, 0, 0, 0).granule;
  const std::int64_t columns = reach_of(resampling.across, strips * warp_lanes) + granule - 1;
  return {strips, strips * warp_lanes, rows,
          TileShape(pending, static_cast<int>(round_up(columns, std::max(granule, 8))),
                    static_cast<int>(round_up(reach_of(resampling.down, rows), 2)), 0, 0, 0)};
}

}  // namespace

bool schedule_pairs(PendingSchedule& pending, const Resampling& resampling) {
  kernels::Arguments& arguments = pending.arguments;
  const math::Scaling& scaling = resampling.scaling;
  if (resampling.down.taps > 2 || resampling.across.taps > 2 || !resampling.averages ||
      scaling.down_bits != 14 || scaling.last_bits != 14 || scaling.fraction_bits != 6 ||
      !reads_plain_samples(pending, resampling) || arguments.width < 2 || arguments.height < 2)
    return false;
  const int threads = tuning::pairs_threads;
  const int rows = tuning::pairs_rows;
  pending.schedule.kernel.skeleton = &pairs_skeleton;
  pending.schedule.kernel.threads = threads;
  set_up_resampler(pending, resampling);
  pending.schedule.kernel.resident_blocks = tuning::pairs_resident_blocks;
  pending.constant("rows", rows);
  pending.constant("at_once", tuning::pairs_rows_at_once);
  arguments.tiles_across = ceil_div(arguments.result_width, warp_lanes);
  const int warps = threads / warp_lanes;
  pending.launch(0,
                 ceil_div(arguments.tiles_across * ceil_div(arguments.result_height, rows), warps),
                 threads, warps * pending.store_single_pixels());
  return true;
}

bool schedule_tile(PendingSchedule& pending, const Resampling& resampling) {
  const Axis& down = resampling.down;
  const Axis& across = resampling.across;
  const bool is_blur = down.is_uniform && across.is_uniform;
  if (!resampling.averages ||
      std::max(down.taps, across.taps) >
          (is_blur ? tuning::tile_most_blur_taps : tuning::tile_most_taps) ||
      std::max(down.step, across.step) > tuning::tile_most_step || pending.has_heavy_load())
    return false;
  const int threads = tuning::tile_threads;
  const int warps = threads / warp_lanes;
  const int slots = channel_count(pending.stage.work);
  const auto bytes_of = [&](const ResultBlock& block) {
    return block.tile.bytes +
           warps * (4 * slots * block.tile.span + warp_lanes * pending.staged_pixel_bytes());
  };
  const auto fits = [&](const ResultBlock& block, int budget) {
    return bytes_of(block) <= budget &&
           block.tile.span / block.tile.granule *
                   std::max(block.tile.granule * pixel_bytes(pending.stage.work) / 16, 1) <=
               threads;
  };
  int strips = 8;
  while (strips > 1 && strips * (across.taps + 1 + slots) > tuning::tile_weight_registers)
    strips /= 2;
  ResultBlock block = block_of(pending, resampling, strips, tuning::tile_rows);
  while (!fits(block, tuning::tile_shared_bytes) && (block.strips > 1 || block.rows > warps)) {
    const bool is_tall = block.rows > warps && (block.strips == 1 || 8 * block.rows > block.span);
    block = block_of(pending, resampling, is_tall ? block.strips : block.strips / 2,
                     is_tall ? block.rows / 2 : block.rows);
  }
  if (!fits(block, pending.most_shared_bytes())) return false;
  // Half a strip is left out if that spares a round of sums down.
  const auto rounds = [&](int span) {
    return ceil_div((reach_of(across, span) - 2) * slots + 3, 4 * warp_lanes);
  };
  const int span =
      block.strips >= 4 && rounds(block.span - 16) < rounds(block.span) && rounds(block.span) <= 3
          ? block.span - 16
          : block.span;

  pending.schedule.kernel.skeleton = &few_taps_skeleton;
  set_up_resampler(pending, resampling);
  block.tile.set_constants(pending, threads);
  pending.schedule.kernel.resident_blocks = resampling.weighted ? 1 : tuning::tile_resident_blocks;
  pending.store_single_pixels();
  pending.constant("strips", block.strips);
  pending.constant("down_taps", compiled_taps(down));
  pending.constant("across_taps", compiled_taps(across));
  pending.constant("down_bits", resampling.scaling.down_bits);
  pending.constant("fraction_bits", resampling.scaling.fraction_bits);
  pending.constant("last_bits", resampling.scaling.last_bits);
  pending.arguments.filter.resample.span = span;
  pending.arguments.filter.resample.rows = block.rows;
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, span);
  pending.launch(
      0, pending.arguments.tiles_across * ceil_div(pending.arguments.result_height, block.rows),
      threads, bytes_of(block));
  return true;
}

bool schedule_shrink(PendingSchedule& pending, const Resampling& resampling) {
  const KernelSpec& kernel = pending.schedule.kernel;
  const int slots = channel_count(kernel.work);
  if (!suits_shrink(resampling) || !reads_plain_samples(pending, resampling) ||
      resampling.across.is_uniform || std::int64_t{pending.arguments.width} * slots > max_side)
    return false;
  const int threads = tuning::shrink_threads;
  const int length = 16 / sample_bytes(kernel.work.sample);
  // A block takes what its threads cover in one turn, unless one result needs more.
  const double spare_columns =
      1.0 * (threads - 1) * length / slots - static_cast<double>(reach_of(resampling.across, 1));
  const int most_span = static_cast<int>(std::max(spare_columns / resampling.across.step, 0.0)) + 1;
  const std::int64_t tiles = ceil_div(pending.arguments.result_width, most_span);
  const auto span = static_cast<int>(ceil_div(pending.arguments.result_width, tiles));
  const std::int64_t line_words = Axis::header_words + resampling.across.taps;
  const std::int64_t bytes = 4 * (round_up(span * (line_words + slots), 4) +
                                  reach_of(resampling.across, span) * slots + 2 * length);
  if (bytes > pending.most_shared_bytes()) return false;
  pending.schedule.kernel.skeleton = &shrink_skeleton;
  pending.schedule.kernel.threads = threads;
  set_up_resampler(pending, resampling);
  pending.constant("rows", 1);
  // The taps are loaded in batches of even size, with few to spare.
  const std::int64_t batches = ceil_div(
      resampling.down.taps, tuning::shrink_rows_at_once *
                                (resampling.is_narrow() && kernel.source.alignment == 16 ? 2 : 1));
  const std::int64_t at_once = round_up(ceil_div(resampling.down.taps, batches), 2);
  pending.constant("at_once", at_once);
  pending.schedule.kernel.resident_blocks =
      at_once > tuning::shrink_rows_at_once || kernel.source.alignment < 16 ? 4 : 6;
  pending.arguments.filter.resample.span = span;
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, span);
  pending.launch(0, std::int64_t{pending.arguments.tiles_across} * pending.arguments.result_height,
                 threads, bytes);
  return true;
}

}  // namespace pixfuse::detail::cuda
