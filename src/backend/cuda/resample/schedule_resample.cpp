// Picks among the kernels for weighted sums down and across, and sizes their launches.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "backend/cuda/resample/paired_axis.hpp"
#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> bytes_entries{"resample_bytes"};
constexpr Skeleton bytes_skeleton{"backend/cuda/resample", "resample_bytes", bytes_entries,
                                  "paired 16-bit sums down, then across, from a shared tile"};
constexpr std::array<std::string_view, 1> fused_entries{"resample"};
constexpr Skeleton fused_skeleton{"backend/cuda/resample", "resample", fused_entries,
                                  "sums down, then across, in shared memory"};
constexpr std::array<std::string_view, 2> apart_entries{"resample_down", "resample_across"};
constexpr Skeleton apart_skeleton{"backend/cuda/resample", "resample", apart_entries,
                                  "sums down, then across, through scratch memory"};
constexpr std::array<std::string_view, 1> runs_entries{"resample_runs"};
constexpr Skeleton runs_skeleton{"backend/cuda/resample", "resample_runs", runs_entries,
                                 "runs of sums down, then across, in shared memory"};
constexpr std::array<std::string_view, 2> runs_apart_entries{"resample_runs_down",
                                                             "resample_runs_across"};
constexpr Skeleton runs_apart_skeleton{"backend/cuda/resample", "resample_runs", runs_apart_entries,
                                       "runs of sums down, then across, through scratch memory"};
constexpr std::array<std::string_view, 1> rows_entries{"resample_rows"};
constexpr Skeleton rows_skeleton{"backend/cuda/resample", "resample_rows", rows_entries,
                                 "sums down whole rows, then across, in shared memory"};

int uniform_step(const Axis& axis) {
  if (axis.is_uniform) return 1;
  for (std::int32_t i = 1; i < axis.results(); ++i) {
    if (axis.first(i) != axis.first(0) + 2 * i ||
        !std::ranges::equal(axis.weights(i), axis.weights(0)))
      return 0;
  }
  return axis.results() > 1 ? 2 : 0;
}

// Whether terms that share a weight across can be added before they are multiplied. A blur's terms
// have 14 bits, so the sum of two fits half a word.
bool can_fold(const Resampling& resampling) {
  const std::span<const std::int32_t> across = resampling.across.weights(0);
  return resampling.across.is_uniform && resampling.averages &&
         std::equal(across.begin(), across.end(), across.rbegin()) &&
         std::ranges::min(resampling.down.weights(0)) >= 0;
}

// Schedules `resample_bytes`, or returns false. A unit is the source columns that a lane sums down,
// at most `most_unit`. With uniform weights a lane's run of results covers one unit, and otherwise
// it has four pixels, or eight if the width grows.
bool schedule_bytes(PendingSchedule& pending, const Resampling& resampling, int most_unit) {
  const math::Scaling& scaling = resampling.scaling;
  if (!resampling.is_narrow() || scaling.down_bits - scaling.fraction_bits != 8) return false;
  const int step =
      step_of(resampling.down) == step_of(resampling.across) ? step_of(resampling.down) : 0;
  if (step == 2 && most_unit < 8) return false;
  const PairedAxis& down = paired_axis(resampling.down, step, false);
  const PairedAxis& across = paired_axis(resampling.across, step, true);
  if (!down.table || !across.table) return false;

  const bool is_uniform = step == 1;
  const int slots = channel_count(pending.stage.work);
  const int length = is_uniform && slots < 4                   ? most_unit
                     : step == 0 && resampling.across.step < 1 ? 8
                                                               : 4;
  const int unit = step > 0                                               ? step * length
                   : across.columns_for(24 * length, 4) <= 4 * warp_lanes ? 4
                                                                          : most_unit;
  int span = warp_lanes * length;
  while (span > 0 && across.columns_for(span, unit) > warp_lanes * unit) span -= 16;
  constexpr int warps = tuning::bytes_warps;
  const int more_bytes =
      warps * (4 * slots * warp_lanes * unit + 32 + pending.staging_bytes(length));
  // Tile heights are rounded up, so that pictures of many sizes share a few kernels.
  const auto shape = [&](int rows) {
    return TileShape(pending, warp_lanes * unit + 16,
                     static_cast<int>(round_up(down.rows_for(rows), 4)), 0, 0, 0);
  };
  const auto fits = [&](int rows) {
    const int budget = rows > 2 * warps ? tuning::bytes_shared_bytes - pending.lookup_bytes()
                                        : pending.most_shared_bytes();
    return shape(rows).bytes + more_bytes <= budget && shape(rows).rows <= warps * warp_lanes;
  };
  int rows = resampling.down.step > 1   ? tuning::bytes_most_shrunk_rows
             : resampling.down.step < 1 ? tuning::bytes_most_enlarged_rows
                                        : tuning::bytes_most_rows;
  while (rows > 0 && !fits(rows)) rows -= rows > 2 * warps ? 2 * warps : warps;
  if (span == 0 || rows < (unit > 4 && is_uniform ? 2 * warps : 1)) return false;

  pending.schedule.kernel.skeleton = &bytes_skeleton;
  pending.schedule.tables = {&*down.table, &*across.table};
  shape(rows).set_constants(pending, warps * warp_lanes);
  pending.store_runs_of(length);
  pending.constant("step", step);
  pending.constant("unit", unit);
  pending.constant("unrolled_rows", step == 0 ? 2 : 1);
  pending.constant("down_pairs", down.pairs);
  pending.constant("across_pairs", across.pairs);
  pending.constant("down_mask_0", down.masks[0]);
  pending.constant("down_mask_1", down.masks[1]);
  pending.constant("across_mask_0", across.masks[0]);
  pending.constant("across_mask_1", across.masks[1]);
  pending.constant("folds", can_fold(resampling) ? 1 : 0);
  pending.constant("phase", step > 0 ? (across.starts[0] & (unit - 1)) / 2 : 0);
  pending.arguments.filter.resample = {
      {},
      {static_cast<int>(down.starts.size()), static_cast<int>(across.starts.size())},
      {down.starts[0], across.starts[0]},
      span,
      rows,
      0,
      0};
  pending.arguments.tiles_across = ceil_div(pending.arguments.result_width, span);
  pending.launch(0,
                 pending.arguments.tiles_across * ceil_div(pending.arguments.result_height, rows),
                 warps * warp_lanes, shape(rows).bytes + more_bytes);
  return true;
}

bool schedule_rows(PendingSchedule& pending, const Resampling& resampling) {
  const View& source = pending.bound.source;
  KernelSpec& kernel = pending.schedule.kernel;
  const std::int64_t terms = round_up(std::int64_t{source.width} * channel_count(kernel.work), 4);
  if (!resampling.is_narrow() || !pending.stage.load.is_identity || kernel.source.planar ||
      !(is_dense(source) || is_mirrored(source) || source.width == 1) ||
      resampling.border == math::Edge::constant || 2 * terms > pending.most_shared_bytes())
    return false;
  kernel.skeleton = &rows_skeleton;
  kernel.threads = tuning::rows_threads;
  // The kernel finds the source's alignment and direction at run time, so none is compiled in.
  kernel.source = {kernel.source.format, false, false, 1};
  kernel.target.alignment =
      std::min(kernel.target.alignment, sample_bytes(kernel.target.format.sample));
  set_up_resampler(pending, resampling);
  pending.constant("rows", 1);
  pending.constant("words", tuning::rows_words);
  pending.constant("together", tuning::rows_together);
  int rows = kernel.threads / warp_lanes;
  while (rows > 1 && 2 * terms * rows > tuning::rows_shared_bytes) rows /= 2;
  pending.arguments.filter.resample.span = static_cast<int>(terms);
  pending.arguments.filter.resample.rows = rows;
  pending.launch(0, ceil_div(pending.arguments.result_height, rows), kernel.threads,
                 2 * terms * rows);
  return true;
}

// Schedules the general `resample` kernel, which takes any filter. `has_any_size` says that the
// same kernel must serve other sizes too, as in a batch.
void schedule_any(PendingSchedule& pending, const Resampling& resampling, bool has_any_size) {
  constexpr int threads = tuning::resample_threads;
  const Axis& down = resampling.down;
  const Axis& across = resampling.across;
  // A thread sums several rows together only if their taps overlap enough to share loads.
  const int rows = has_any_size                 ? 2
                   : down.taps >= 3 * down.step ? tuning::resample_rows
                   : down.taps > down.step + 1  ? 2
                                                : 1;
  pending.schedule.kernel.threads = threads;
  set_up_resampler(pending, resampling);
  pending.constant("rows", rows);
  auto& arguments = pending.arguments.filter.resample;
  const std::int64_t width = pending.arguments.result_width;
  const std::int64_t height = pending.arguments.result_height;
  const std::int64_t term_bytes = 4 * channel_count(pending.stage.work);

  if (across.taps <= threads / 4) {
    pending.schedule.kernel.skeleton = &fused_skeleton;
    pending.constant("shrinks", has_any_size || across.step > 1.5 ? 1 : 0);
    arguments.span = static_cast<int>(
        std::min(std::floor((threads - across.taps - 2) / across.step) + 1, 1.0 * threads));
    pending.arguments.tiles_across = ceil_div(width, arguments.span);
    return pending.launch(0, pending.arguments.tiles_across * ceil_div(height, rows), threads,
                          rows * threads * term_bytes);
  }
  pending.schedule.kernel.skeleton = &apart_skeleton;
  const std::int64_t columns = std::int64_t{pending.arguments.width} + 1;
  pending.schedule.scratch_bytes = columns * height * term_bytes;
  pending.arguments.tiles_across = ceil_div(columns, threads);
  pending.launch(0, pending.arguments.tiles_across * ceil_div(height, rows), threads);
  pending.launch(1, ceil_div(width * height, threads), threads);
}

// Tries the kernels for narrow sums, best first. Tensor cores come first only with many taps,
// because they spend a whole chunk on however few, and a resize's weights come from memory.
bool schedule_narrow(PendingSchedule& pending, const Resampling& resampling) {
  if (!resampling.is_narrow()) return false;
  if (resampling.halves) {
    schedule_halving(pending);
    return true;
  }
  if (resampling.across.step >= 1 && schedule_pairs(pending, resampling)) return true;
  if (schedule_shrink(pending, resampling)) return true;
  const int least_taps =
      resampling.across.step <= 1 ? tuning::banded_least_taps : tuning::banded_least_shrinking_taps;
  const bool has_many_taps = resampling.down.taps + resampling.across.taps >= 2 * least_taps;
  return (has_many_taps && schedule_banded(pending, resampling)) ||
         schedule_bytes(pending, resampling, 8) || schedule_bytes(pending, resampling, 4) ||
         (!has_many_taps && schedule_banded(pending, resampling)) ||
         schedule_banded_apart(pending, resampling);
}

// Schedules `resample_runs`, or returns false. A thread's run has as many pixels as its block has
// rows.
bool schedule_runs(PendingSchedule& pending, const Resampling& resampling) {
  if (!resampling.down.is_uniform || !resampling.across.is_uniform) return false;
  constexpr int threads = tuning::runs_threads;
  const int term_bytes = 4 * channel_count(pending.stage.work);
  // Longer runs would take too many registers, or too much shared memory.
  const int length =
      term_bytes < 16 && pixel_bytes(pending.stage.work) <= 8 && pending.staged_pixel_bytes() <= 8
          ? 8
          : 4;
  const int lanes = std::min(threads / length, warp_lanes);
  const int taps = resampling.across.taps;
  const std::int64_t width = pending.arguments.width;
  const std::int64_t strips = ceil_div(pending.arguments.height, length);
  const bool is_fused = taps - 1 <= tuning::runs_most_fused_halo;
  const std::int64_t columns = round_up(round_up(width, length) + taps + length, threads);
  const std::int64_t scratch_bytes = is_fused ? 0 : columns * strips * length * term_bytes;
  if (!can_afford_halo(pending, columns, scratch_bytes)) return false;

  pending.schedule.kernel.skeleton = is_fused ? &runs_skeleton : &runs_apart_skeleton;
  pending.schedule.kernel.threads = threads;
  set_up_resampler(pending, resampling);
  pending.constant("rows", length);
  pending.constant("has_constant_border", resampling.border == math::Edge::constant ? 1 : 0);
  const int staging_bytes = threads / warp_lanes * pending.store_runs_of(length, lanes);
  if (is_fused) {
    // This pitch puts neighbouring columns in different banks of shared memory.
    const int pitch = threads / length + std::max(128 / length / (term_bytes & -term_bytes), 1);
    pending.constant("pitch", pitch);
    pending.arguments.filter.resample.span = (threads + 1 - taps) / 16 * 16;
    pending.arguments.tiles_across = ceil_div(width, pending.arguments.filter.resample.span);
    pending.launch(0, pending.arguments.tiles_across * strips, threads,
                   staging_bytes + length * length * pitch * term_bytes);
    return true;
  }
  pending.schedule.scratch_bytes = scratch_bytes;
  pending.arguments.filter.resample.span = static_cast<int>(columns / length);
  pending.arguments.tiles_across = columns / threads;
  pending.launch(0, pending.arguments.tiles_across * strips, threads);
  pending.arguments.tiles_across = ceil_div(width, threads);
  pending.launch(1, pending.arguments.tiles_across * strips, threads, staging_bytes);
  return true;
}

}  // namespace

void set_up_resampler(PendingSchedule& pending, const Resampling& resampling) {
  const Axis& down = resampling.down;
  const Axis& across = resampling.across;
  const Format work = pending.stage.work;
  pending.schedule.tables = {down.lines.get(), across.lines.get()};
  pending.constant("is_narrow", resampling.is_narrow() ? 1 : 0);
  pending.constant("weight_slot", resampling.weight_slot(work));
  pending.constant("has_anchors", resampling.averages && work.sample == Sample::f32 ? 1 : 0);
  const auto lines = [](const Axis& axis) { return axis.is_uniform ? 0 : axis.results(); };
  pending.arguments.filter.resample = {
      {down.taps, across.taps}, {lines(down), lines(across)}, {}, 0, 0, 0, 0};
}

int step_of(const Axis& axis) {
  static char owner;
  return *static_cast<const int*>(
      axis.lines->copy_for(&owner, [&] { return std::make_shared<int>(uniform_step(axis)); }));
}

bool schedule_as_opaque(PendingSchedule& pending, Resampling resampling) {
  resampling.weighted = false;
  pending.arguments.scaling = resampling.scaling;
  return schedule_narrow(pending, resampling);
}

void schedule_filter(PendingSchedule& pending, const Resampling& resampling) {
  const bool is_in_batch = pending.batching != nullptr;
  pending.arguments.scaling = resampling.scaling;
  if (schedule_pillow(pending, resampling)) return;
  if (is_in_batch && !resampling.across.is_uniform) {
    if (!schedule_rows(pending, resampling)) schedule_any(pending, resampling, true);
  } else if (!schedule_narrow(pending, resampling) && !schedule_shrink(pending, resampling) &&
             !schedule_banded_alpha(pending, resampling) && !schedule_tile(pending, resampling) &&
             !schedule_runs(pending, resampling)) {
    schedule_any(pending, resampling, false);
  }
}

}  // namespace pixfuse::detail::cuda
