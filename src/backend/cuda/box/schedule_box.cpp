// Picks among the box kernels, and sizes their launches.

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cuda {
namespace {

using std::int64_t;
using Names = std::string_view;

constexpr std::array<Names, 1> small_entries{"box_small"};
constexpr Skeleton small_skeleton{"backend/cuda/box", "box_small", small_entries,
                                  "paired 16-bit sums over a shared tile"};

constexpr std::array<Names, 1> float_entries{"box_float"};
constexpr Skeleton float_skeleton{"backend/cuda/box", "box_float", float_entries,
                                  "tree sums over a shared tile"};

enum LinesEntry { lines_down, lines_across };
constexpr std::array<Names, 2> lines_entries{"box_lines_down", "box_lines_across"};
constexpr Skeleton lines_skeleton{"backend/cuda/box", "box_lines", lines_entries,
                                  "tree sums down, then across, through scratch memory"};

enum ScanEntry { scan_strips, scan_copy_edges, scan_sum_chunks, scan_add_chunks };
constexpr std::array<Names, 4> scan_entries{"box_scan", "box_scan_copy_edges",
                                            "box_scan_sum_chunks", "box_scan_add_chunks"};
constexpr Skeleton tall_scan_skeleton{"backend/cuda/box", "box_scan", scan_entries,
                                      "running column sums, scanned across"};
constexpr Skeleton scan_skeleton{"backend/cuda/box", "box_scan", std::span(scan_entries).first(2),
                                 tall_scan_skeleton.method};

constexpr std::array<Names, 5> running_entries{"box_running_down", "box_running_join_down",
                                               "box_running_across", "box_running_join_across",
                                               "box_running_store"};
constexpr Skeleton running_skeleton{"backend/cuda/box", "box_running", running_entries,
                                    "running sums down, then across, through scratch memory"};

enum TreeEntry { tree_load_columns, tree_grow, tree_sum_columns, tree_load_rows, tree_sum_rows };
constexpr std::array<Names, 5> tree_entries{"box_tree_load_columns", "box_tree_grow",
                                            "box_tree_sum_columns", "box_tree_load_rows",
                                            "box_tree_sum_rows"};
constexpr Skeleton tree_skeleton{"backend/cuda/box", "box_tree", tree_entries,
                                 "tree sums in several passes through scratch memory"};

int floor_power_of_two(int value) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(value)));
}

const BoxFilter& box_of(const Stage& stage) {
  return *stage.filter_as<BoxFilter>();
}

int widest_radius(const Stage& stage) {
  return std::max(stage.around().radius_x, stage.around().radius_y);
}

// The bytes that one pixel's sums take.
int sums_bytes(const Stage& stage) {
  const bool narrow =
      stage.work.sample == Sample::f32 || box_of(stage).sums_fit_31_bits(stage.work.sample);
  return (narrow ? 4 : 8) * channel_count(stage.work);
}

bool schedule_small(PendingSchedule& pending) {
  const Stage& stage = pending.stage;
  if (stage.work.sample != Sample::u8 || widest_radius(stage) > 7) return false;
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &small_skeleton;
  // A lane's run is read without bank conflicts if it is 8, 16 or 24 bytes long.
  const int length = channel_count(stage.work) == 4 ? 4 : 8;
  constexpr int lead = 8;
  const int staging_bytes = pending.store_runs_of(length);
  const bool copies = stage.load.is_identity && !kernel.source.planar;
  int warps = copies ? tuning::small_warps : tuning::small_converting_warps;
  const int warp_rows = length == 4 ? tuning::small_short_run_warp_rows : tuning::small_warp_rows;
  const auto shape = [&] {
    return TileShape(pending, warp_lanes * length - 2 * lead, warps * warp_rows, lead);
  };
  if (shape().bytes + warps * staging_bytes > pending.most_shared_bytes()) warps /= 2;
  shape().launch(pending, warps * warp_lanes, warps * staging_bytes);
  return true;
}

bool schedule_float(PendingSchedule& pending) {
  const int radius = widest_radius(pending.stage);
  if (pending.stage.work.sample != Sample::f32 || radius > tuning::float_max_radius) return false;
  const int budget =
      std::min(radius > 14 ? tuning::float_wide_tile_bytes : tuning::float_tile_bytes,
               pending.chip_shared_bytes());
  // The tile shapes are tried in order, from the least share of halo to the most.
  for (const auto& [span, rows] : {std::pair{128, 32}, {64, 32}, {64, 16}, {32, 32}, {32, 16}}) {
    const TileShape shape(pending, span, rows, pending.arguments.radius_x);
    if (shape.bytes > (rows * span == 512 ? pending.most_shared_bytes() : budget)) continue;
    pending.schedule.kernel.skeleton = &float_skeleton;
    shape.launch(pending, tuning::float_threads, 0);
    return true;
  }
  return false;
}

bool schedule_lines(PendingSchedule& pending) {
  if (pending.stage.work.sample != Sample::f32) return false;
  constexpr int threads = tuning::lines_threads;
  const int radius = widest_radius(pending.stage);
  const int sums = sums_bytes(pending.stage);
  const int items = tuning::lines_shared_bytes / sums / threads;
  const int capacity = items * threads;
  // As many columns as possible are summed side by side, and at least two, while the halo still
  // takes only a small part of each column's stretch.
  int shift = 5;
  while (shift > 1 && (capacity >> shift) < 6 * radius) --shift;
  if ((capacity >> shift) < 3 * radius) return false;

  pending.schedule.kernel.skeleton = &lines_skeleton;
  pending.schedule.kernel.threads = threads;
  pending.constant("items", items);
  const int64_t width = pending.arguments.width;
  const int64_t height = pending.arguments.height;
  pending.arguments.filter.passes.abreast_shift = shift;
  pending.arguments.filter.passes.layer_bytes = width * height * sums;
  pending.schedule.scratch_bytes =
      pending.arguments.filter.passes.layer_bytes * pending.schedule.layers;
  const auto launch = [&](LinesEntry entry, int64_t lines, int64_t length, int reach, int abreast) {
    const int64_t positions = ceil_div(lines, abreast) * (length + 2 * reach);
    pending.launch(entry, ceil_div(positions, capacity / abreast - 2 * reach), threads,
                   capacity * sums);
  };
  launch(lines_down, width, height, pending.arguments.radius_y, 1 << shift);
  launch(lines_across, height, width, pending.arguments.radius_x, 1);
  return true;
}

// The block size whose tiles cover a row with the least work, or 0 if the halos leave too little of
// any tile. Larger blocks wait longer at their barriers, so they are counted as a little more work.
int scan_threads(int64_t width, int length, int halo, int most_threads) {
  int best = 0;
  int64_t least_cost = 0;
  for (int threads = 2 * warp_lanes; threads <= most_threads; threads += warp_lanes) {
    const int span = threads * length - 2 * halo;
    if (4 * span < threads * length) continue;
    const int64_t cost = ceil_div(width, span) * threads *
                         (100 + tuning::scan_warp_cost_percent * threads / warp_lanes);
    if (best == 0 || cost < least_cost) {
      best = threads;
      least_cost = cost;
    }
  }
  return best;
}

void schedule_edge_copy(PendingSchedule& pending, int length) {
  constexpr int threads = 256;
  const SurfaceSpec& source = pending.schedule.kernel.source;
  kernels::Arguments::Filter::Scan& scan = pending.arguments.filter.scan;
  // An unaligned load reads up to a vector on either side of its run.
  const int64_t margin = source.alignment == 16 ? 0 : ceil_div(16, source.element_bytes());
  scan.inside_begin = static_cast<int>(round_up(margin, length));
  const int64_t end = source.dense ? (pending.arguments.width - margin) / length * length : 0;
  scan.inside_end = static_cast<int>(std::max<int64_t>(end, scan.inside_begin));
  scan.edge_columns = scan.runs * length - (scan.inside_end - scan.inside_begin);
  scan.edge_pitch = round_up((scan.edge_columns + margin) * source.element_bytes(), 16);
  const int64_t planes = source.planar ? channel_count(source.format) : pending.schedule.layers;
  scan.chunks_offset = planes * pending.arguments.height * scan.edge_pitch;
  pending.schedule.scratch_bytes = scan.chunks_offset;
  pending.launch(scan_copy_edges,
                 ceil_div(int64_t{scan.edge_columns} * pending.arguments.height, threads), threads);
}

void schedule_chunk_sums(PendingSchedule& pending, int length, int64_t strips) {
  constexpr int threads = 128;
  kernels::Arguments::Filter::Scan& scan = pending.arguments.filter.scan;
  scan.chunks = static_cast<int>(strips + pending.stage.around().rows() / scan.strip_rows - 1);
  const int64_t columns = int64_t{scan.runs} * length;
  pending.schedule.scratch_bytes +=
      scan.chunks * columns * sums_bytes(pending.stage) * pending.schedule.layers;
  pending.arguments.tiles_across = ceil_div(scan.runs, threads);
  pending.launch(scan_sum_chunks, int64_t{pending.arguments.tiles_across} * scan.chunks, threads);
  pending.launch(scan_add_chunks, ceil_div(columns * channel_count(pending.stage.work), threads),
                 threads);
}

bool schedule_scan(PendingSchedule& pending) {
  const Stage& stage = pending.stage;
  if (stage.work.sample == Sample::f32) return false;
  KernelSpec& kernel = pending.schedule.kernel;
  const int sums = sums_bytes(stage);
  const int widest = std::max({sums / 2, pixel_bytes(stage.input), pixel_bytes(stage.output)});
  const int length = std::clamp(floor_power_of_two(2 * tuning::scan_run_samples / widest), 4, 16);
  const int warp_bytes =
      warp_lanes * ((length * sums / 16 | 1) * 16 + length * pending.staged_pixel_bytes()) + 16;
  const int totals_bytes = warp_lanes * sums;
  const bool pairs_rows =
      stage.work.sample == Sample::u8 && !stage.around().weighted && widest_radius(stage) <= 63;
  constexpr int resident_threads = tuning::scan_resident_threads;
  const int most_threads = std::min<int>(
      (pending.most_shared_bytes() - totals_bytes) / warp_bytes * warp_lanes, resident_threads);
  const auto halo = static_cast<int>(round_up(stage.around().radius_x + 1, 16));
  const int threads = scan_threads(pending.arguments.width, length, halo, most_threads);
  const int64_t border_bytes =
      int64_t{2} * halo * pending.arguments.height * pixel_bytes(stage.input);
  if (threads == 0 ||
      !can_afford_halo(pending, pending.arguments.width + int64_t{2} * halo, border_bytes))
    return false;

  kernel.skeleton = &scan_skeleton;
  // The copy of the edges runs from left to right, so a mirrored source is treated as all edge, and
  // is read only through that copy.
  if (std::exchange(kernel.source.mirrored, false)) {
    kernel.source.dense = false;
    kernel.source.alignment = std::min(kernel.source.alignment, sample_bytes(stage.input.sample));
  }
  kernel.threads = resident_threads;
  pending.constant("pairs_rows", pairs_rows ? 1 : 0);
  pending.store_runs_of(length);
  kernels::Arguments::Filter::Scan& scan = pending.arguments.filter.scan;
  scan.halo = halo;
  scan.span = threads * length - 2 * halo;
  scan.runs = static_cast<int>(ceil_div(pending.arguments.width + 2 * halo, length));
  pending.constant("phase", stage.around().radius_x % length);
  pending.constant("has_constant_border", stage.around().border == math::Edge::constant ? 1 : 0);
  pending.constant("load_registers", tuning::scan_load_registers);
  schedule_edge_copy(pending, length);

  // Strips are as tall as they can be while there are still enough blocks to fill the GPU once.
  const int64_t across = ceil_div(pending.arguments.width, scan.span);
  const int64_t resident = int64_t{pending.chip.multiprocessors} * (resident_threads / threads);
  const int64_t strip_rows =
      ceil_div(pending.arguments.height,
               std::max<int64_t>(resident / (across * pending.schedule.layers), 1));
  scan.strip_rows = static_cast<int>(
      std::max<int64_t>({strip_rows, tuning::scan_least_strip_rows, stage.around().radius_y / 32}));
  const int64_t strips = ceil_div(pending.arguments.height, scan.strip_rows);
  // The chunk kernels take long to compile, so only tall windows get them. The radius alone
  // decides, because the picture's size mustn't choose the kernel.
  const bool is_tall = stage.around().radius_y >= tuning::scan_least_chunk_radius;
  if (is_tall) kernel.skeleton = &tall_scan_skeleton;
  pending.constant("has_chunks", is_tall ? 1 : 0);
  if (is_tall && strips > 1 && stage.around().rows() / scan.strip_rows >= tuning::scan_chunk_strips)
    schedule_chunk_sums(pending, length, strips);
  pending.arguments.tiles_across = across;
  pending.launch(scan_strips, across * strips, threads,
                 threads / warp_lanes * warp_bytes + totals_bytes);
  return true;
}

void schedule_tree(PendingSchedule& pending) {
  const int threads = tuning::tree_threads;
  pending.schedule.kernel.skeleton = &tree_skeleton;
  pending.schedule.kernel.threads = threads;
  const BoxFilter& box = box_of(pending.stage);
  const int64_t width = pending.arguments.width;
  const int64_t height = pending.arguments.height;
  const int64_t padded_width = width + 2 * int64_t{box.radius_x};
  const int64_t padded_height = height + 2 * int64_t{box.radius_y};
  const int64_t sums = sums_bytes(pending.stage);
  const int64_t columns =
      std::clamp<int64_t>(tuning::tree_level_bytes / sums / padded_height, 1, width);
  const int64_t rows =
      std::clamp<int64_t>(tuning::tree_level_bytes / sums / padded_width, 1, height);
  const auto levels_for = [](unsigned radius) {
    return ceil_div(std::bit_width(2 * radius + 1), 4);
  };
  const int64_t levels = levels_for(widest_radius(pending.stage));

  kernels::Arguments::Filter::Passes& tree = pending.arguments.filter.passes;
  tree.level_size = std::max(columns * padded_height, rows * padded_width);
  tree.layer_bytes = (width * height + levels * tree.level_size) * sums;
  pending.schedule.scratch_bytes = tree.layer_bytes * pending.schedule.layers;
  const auto launch = [&](TreeEntry entry, int64_t count) {
    tree.count = count;
    pending.launch(entry, ceil_div(count, threads), threads);
  };
  const auto sum_lines = [&](int radius, TreeEntry load, int64_t loaded, TreeEntry sum,
                             int64_t summed) {
    launch(load, loaded);
    for (tree.level = 1; tree.level < levels_for(radius); ++tree.level) {
      launch(tree_grow, loaded - ((int64_t{1} << (4 * tree.level)) - 1) * tree.step);
    }
    launch(sum, summed);
  };
  for (int64_t first = 0; first < width; first += columns) {
    tree.first_line = static_cast<int>(first);
    tree.step = std::min(columns, width - first);
    sum_lines(box.radius_y, tree_load_columns, tree.step * padded_height, tree_sum_columns,
              tree.step * height);
  }
  tree.step = 1;
  for (int64_t first = 0; first < height; first += rows) {
    tree.first_line = static_cast<int>(first);
    const int64_t count = std::min(rows, height - first);
    sum_lines(box.radius_x, tree_load_rows, count * padded_width, tree_sum_rows, count * width);
  }
}

// Integers may be summed in any order, so a window's sum is a difference of running sums.
bool schedule_running(PendingSchedule& pending) {
  if (pending.stage.work.sample == Sample::f32) return false;
  constexpr int threads = tuning::running_threads;
  pending.schedule.kernel.skeleton = &running_skeleton;
  pending.schedule.kernel.threads = threads;
  const int64_t width = pending.arguments.width;
  const int64_t height = pending.arguments.height;
  const auto shift_for = [](int64_t length) {
    return std::max<int>(tuning::running_least_chunk_shift,
                         std::bit_width<std::uint64_t>(length) / 2);
  };
  kernels::Arguments::Filter::Running& running = pending.arguments.filter.running;
  running = {{shift_for(height), shift_for(width)}, 0};
  const int64_t down_chunks = (height >> running.chunk_shifts[0]) + 1;
  const int64_t across_chunks = (width >> running.chunk_shifts[1]) + 1;
  running.layer_bytes =
      (width * (height + 1 + down_chunks) + height * (width + 1 + across_chunks)) *
      sums_bytes(pending.stage);
  pending.schedule.scratch_bytes = running.layer_bytes * pending.schedule.layers;
  for (std::size_t entry = 0;
       const int64_t count :
       {width * down_chunks, width, height * across_chunks, height, width * height})
    pending.launch(entry++, ceil_div(count, threads), threads);
  return true;
}

// Returns whether the multiplier that divides by the area needs a shift.
bool set_divisor(PendingSchedule& pending, const BoxFilter& box) {
  const Stage& stage = pending.stage;
  kernels::Arguments& arguments = pending.arguments;
  arguments.area = box.float_area();
  // Kernels divide by the area with a multiplier that is rounded up. That errs by less than the
  // area for each unit of the sum, so large windows need a shift to stay exact.
  const int64_t levels = int64_t{1} << (8 * sample_bytes(stage.work.sample));
  const bool needs_shift = box.area() > (int64_t{1} << 32) / levels / box.area();
  arguments.shift =
      needs_shift ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(box.area()))) - 1
                  : 0;
  arguments.multiplier = ceil_div(int64_t{1} << (32 + arguments.shift), box.area());
  return needs_shift;
}

}  // namespace

bool schedule_as_opaque(PendingSchedule& pending, const BoxFilter& box) {
  set_divisor(pending, box);
  return schedule_small(pending);
}

void schedule_filter(PendingSchedule& pending, const BoxFilter& box) {
  const Stage& stage = pending.stage;
  const bool needs_shift = set_divisor(pending, box);
  if (!box.weighted && schedule_small(pending)) return;

  const bool is_wide = sums_bytes(stage) == 8 * channel_count(stage.work);
  pending.schedule.kernel.sum_type = stage.work.sample == Sample::f32 ? "f32"
                                     : is_wide                        ? "u64"
                                                                      : "u32";
  pending.constant("divides_with_shift", needs_shift ? 1 : 0);
  pending.constant("weight_slot", box.weight_slot(stage.work));
  if (!schedule_float(pending) && !schedule_lines(pending) && !schedule_scan(pending) &&
      !schedule_running(pending))
    schedule_tree(pending);
}

}  // namespace pixfuse::detail::cuda
