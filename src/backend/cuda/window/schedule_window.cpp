// Picks among the kernels for filters over a window, and sizes their launches.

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

constexpr std::array<std::string_view, 1> patch_entries{"window_convolve"};
constexpr Skeleton small_convolution{"backend/cuda/window", "window", patch_entries,
                                     "sums in registers, from a shared tile"};
constexpr std::array<std::string_view, 1> ridge_entries{"window_ridges"};
constexpr Skeleton ridge_skeleton{"backend/cuda/window", "window", ridge_entries,
                                  "peaks of the slope, from a shared tile"};
constexpr std::array<std::string_view, 1> rectangle_entries{"window_rectangle"};
constexpr Skeleton small_rectangle{"backend/cuda/window", "window_morphology", rectangle_entries,
                                   "columns, then rows, in registers, from a shared tile"};
constexpr std::array<std::string_view, 1> shape_entries{"window_shape"};
constexpr Skeleton small_shape{"backend/cuda/window", "window_morphology", shape_entries,
                               "runs in registers, from a shared tile"};
constexpr std::array<std::string_view, 1> median_entries{"median"};
constexpr Skeleton sorted_median{"backend/cuda/window", "median", median_entries,
                                 "sorting networks down each column of a shared tile"};

constexpr std::array<std::string_view, 2> convolve_entries{"spread", "spread_convolve"};
constexpr Skeleton wide_convolution{"backend/cuda/window", "spread", convolve_entries,
                                    "a sum over each window, through scratch memory"};
constexpr std::array<std::string_view, 2> bilateral_entries{"spread", "spread_bilateral"};
constexpr Skeleton bilateral_skeleton{"backend/cuda/window", "spread", bilateral_entries,
                                      "float sums over each disk, through scratch memory"};
constexpr std::array<std::string_view, 3> extreme_entries{"spread", "spread_double",
                                                          "spread_extreme"};
constexpr Skeleton wide_extreme{"backend/cuda/window", "spread", extreme_entries,
                                "runs doubled in scratch memory, two to a row"};
constexpr std::array<std::string_view, 3> count_entries{"spread", "spread_count", "spread_store"};
constexpr Skeleton counted_median{"backend/cuda/window", "spread_median", count_entries,
                                  "a histogram slid down each column, through scratch memory"};
constexpr std::array<std::string_view, 2> select_entries{"spread", "spread_select"};
constexpr Skeleton selected_median{"backend/cuda/window", "spread_median", select_entries,
                                   "a count over each window for each bit, through scratch memory"};
constexpr std::array<std::string_view, 3> walk_entries{"spread", "spread_walk", "spread_store"};
constexpr Skeleton walked_median{"backend/cuda/window", "spread_median", walk_entries,
                                 "a walk through each sorted tile, in scratch memory"};

// A lane keeps its whole patch in registers, so deep pixels and wide windows take fewer rows.
// Returns false if two rows are too many.
bool schedule_patches(Draft& draft, const Skeleton& skeleton, int most_rows, int most_length) {
  constexpr int most_patch_words = 192;
  const Neighbourhood& around = draft.stage.around();
  const int pixel = pixel_bytes(draft.stage.work);
  const int length = std::min(run_length(tuning::window_run_bytes, pixel), most_length);
  const int access = std::min(length * pixel & -(length * pixel), 16);
  const auto lead = static_cast<int>(ceil_div(round_up(around.radius_x * pixel, access), pixel));
  // A tile needs a thread for each vector of a row.
  const TileShape row(draft, warp_lanes * length, 1, lead);
  const int warps = std::max<int>(tuning::window_warps,
                                  ceil_div((row.span + 2 * row.pad) * pixel, 16 * warp_lanes));
  // Narrow samples are mostly compared or weighed as they lie, and don't take a register each.
  const bool is_packed = pixel < 4 || (pixel == 4 && sample_bytes(draft.stage.work.sample) != 2);
  const int staging_bytes = warps * draft.staging_bytes(length);
  for (int rows = most_rows; rows >= 2; rows /= 2) {
    const TileShape shape(draft, warp_lanes * length, warps * rows, lead);
    const int row_bytes = (length + 2 * around.radius_x) * pixel;
    if (shape.bytes + staging_bytes > draft.most_shared_bytes() ||
        (rows + 2 * around.radius_y) * row_bytes > 4 * most_patch_words * (is_packed ? 2 : 1))
      continue;
    draft.schedule.kernel.skeleton = &skeleton;
    shape.launch(draft, warps * warp_lanes, warps * draft.store_runs_of(length));
    return true;
  }
  return false;
}

void launch_pixels(Draft& draft, std::size_t entry, std::int64_t width, std::int64_t height) {
  draft.arguments.tiles_across = ceil_div(width, warp_lanes);
  draft.launch(entry,
               draft.arguments.tiles_across * ceil_div(height, tuning::spread_threads / warp_lanes),
               tuning::spread_threads);
}

// Launches the first entry, with room for this many pictures.
kernels::Arguments::Filter::Spread& start_spread(Draft& draft, const Skeleton& skeleton,
                                                 int pictures) {
  const auto bytes = std::bit_ceil<unsigned>(pixel_bytes(draft.stage.work));
  draft.schedule.kernel.skeleton = &skeleton;
  draft.schedule.kernel.threads = tuning::spread_threads;
  draft.constant("spread_bytes", bytes);
  auto& spread = draft.arguments.filter.spread = {};
  // Rows are whole words, with one to spare.
  spread.width = round_up(
      std::int64_t{draft.arguments.width} + 2 * draft.arguments.radius_x + (bytes < 4 ? 8 : 0), 4);
  spread.height = std::int64_t{draft.arguments.height} + 2 * draft.arguments.radius_y;
  spread.picture_bytes = round_up(spread.width * spread.height * bytes, 16);
  draft.schedule.scratch_bytes = pictures * spread.picture_bytes;
  launch_pixels(draft, 0, spread.width, spread.height);
  return spread;
}

void launch_results(Draft& draft, std::size_t entry) {
  launch_pixels(draft, entry, draft.arguments.width, draft.arguments.height);
}

void schedule_spread_extreme(Draft& draft, const Extreme& extreme) {
  draft.schedule.tables[0] = extreme.reaches.get();
  const int levels = std::bit_width<unsigned>(extreme.columns());
  auto& spread = start_spread(draft, wide_extreme, levels);
  const int group = std::max(4 / pixel_bytes(draft.stage.work), 1);
  while (++spread.level < levels) launch_pixels(draft, 1, spread.width / group, spread.height);
  --spread.level;
  launch_pixels(draft, 2, ceil_div(draft.arguments.width, group), draft.arguments.height);
}

// Mirrors `MedianColumn`.
void schedule_sorting(Draft& draft, const Median& median) {
  const Format work = draft.stage.work;
  const int pixel = pixel_bytes(work);
  const int slots = channel_count(work);
  // Two wider windows would take too many registers.
  const int keys = median.radius_x <= 2 ? 2 : 1;
  const int thread_pixels = keys * (work.sample == Sample::f32 ? 1 : 2);
  const int span = thread_pixels * std::bit_floor<unsigned>(tuning::median_threads / slots);
  const int threads = span / thread_pixels * slots;
  const int length =
      std::max(span / warp_lanes,
               run_length(tuning::median_run_bytes, std::max(pixel, draft.staged_pixel_bytes())));
  const int staging_bytes = threads / warp_lanes * draft.store_runs_of(length, span / length);
  draft.schedule.kernel.skeleton = &sorted_median;
  draft.constant("keys", keys);
  // Tall tiles sort less halo, and short ones overlap their loads better.
  const bool is_color = work.sample == Sample::u8 && slots >= 3;
  int rows = median.radius_x == 1                ? tuning::median_least_rows
             : median.radius_x == 2 && !is_color ? tuning::median_rows / 2
                                                 : tuning::median_rows;
  for (;; rows -= 4) {
    const TileShape tile(draft, span, rows, median.radius_x);
    const std::int64_t offset = std::max<std::int64_t>(tile.bytes, staging_bytes);
    const std::int64_t bytes = offset + rows * span * pixel;
    if (bytes > draft.most_shared_bytes()) continue;
    draft.constant("results_offset", offset);
    return tile.launch(draft, threads, bytes - tile.bytes);
  }
}

// Whether a lane's patch serves better than the kernels for any radius.
bool suits_patches(const Extreme& extreme, Format work) {
  const bool is_gray = channel_count(work) == 1;
  const int most_radius =
      is_rectangle(extreme) && work.sample == Sample::u8
          ? (is_gray ? tuning::rectangle_gray_radius : tuning::rectangle_color_radius)
          : (is_gray ? 7 : tuning::window_color_radius);
  return std::max(extreme.radius_x, extreme.radius_y) <= most_radius;
}

void schedule_counting(Draft& draft, const Median& median) {
  auto& spread = start_spread(draft, counted_median, 2);
  const int count_bytes = median.area() <= UINT8_MAX ? 1 : median.area() <= UINT16_MAX ? 2 : 4;
  const int threads = 4 * warp_lanes / count_bytes;
  draft.constant("count_bytes", count_bytes);
  spread.count = std::max(tuning::count_least_band_rows, median.rows());
  const std::int64_t across =
      ceil_div(std::int64_t{draft.arguments.width} * channel_count(draft.stage.work), threads);
  draft.arguments.tiles_across = across;
  draft.launch(1, across * ceil_div(draft.arguments.height, spread.count), threads,
               256 * count_bytes * threads);
}

void schedule_walking(Draft& draft, const Median& median) {
  auto& spread = start_spread(draft, walked_median, 2);
  spread.count = std::max(tuning::walk_least_side, median.columns() - 1);
  const std::int64_t side = spread.count + median.columns();
  const std::int64_t block_bytes = 16 * side * side;
  const std::int64_t across = ceil_div(draft.arguments.width, spread.count);
  const std::int64_t items =
      across * ceil_div(draft.arguments.height, spread.count) * channel_count(draft.stage.work);
  const std::int64_t blocks = std::min({items, tuning::walk_scratch_bytes / block_bytes,
                                        std::int64_t{8} * draft.chip.multiprocessors});
  draft.schedule.scratch_bytes += blocks * block_bytes;
  draft.arguments.tiles_across = across;
  draft.launch(1, blocks, tuning::spread_threads);
}

}  // namespace

void schedule_filter(Draft& draft, const Convolution& convolution) {
  draft.schedule.tables[0] = convolution.weights.get();
  draft.arguments.scaling = convolution.scaling;
  draft.constant("is_narrow", convolution.is_narrow ? 1 : 0);
  // The code grows with the window, the rows and the channels.
  const int cost = static_cast<int>(std::min<std::int64_t>(convolution.area(), 1000)) *
                   (convolution.is_narrow ? 1 : 3);
  const int rows = cost <= 27 ? tuning::window_convolve_rows : 2;
  if (cost <= 81 && std::max(convolution.radius_x, convolution.radius_y) <= 7 &&
      schedule_patches(draft, small_convolution, rows, 8)) {
    const auto [least, most] = std::ranges::minmax(convolution.weights->words());
    const bool fits_bytes = least >= INT8_MIN && most <= INT8_MAX;
    draft.constant("taps", !convolution.is_narrow ? 1 : fits_bytes ? 4 : 2);
    const bool may_overflow = visit_sample(draft.stage.work.sample, [&]<class T>(T) {
      return !convolution.is_narrow && math::Weighing<T, false>::may_overflow(convolution.scaling);
    });
    draft.constant("may_overflow", may_overflow ? 1 : 0);
    draft.constant("has_fraction", !fits_bytes || convolution.scaling.last_bits > 0 ? 1 : 0);
    return;
  }
  start_spread(draft, wide_convolution, 1);
  launch_results(draft, 1);
}

void schedule_filter(Draft& draft, const Extreme& extreme) {
  draft.constant("is_greatest", extreme.is_greatest ? 1 : 0);
  const bool is_full = is_rectangle(extreme);
  if (suits_patches(extreme, draft.stage.work) &&
      schedule_patches(draft, is_full ? small_rectangle : small_shape,
                       is_full ? tuning::window_rectangle_rows : tuning::window_shape_rows, 8)) {
    if (is_full) return;
    int reaches = 0;
    for (int y = 0; y <= extreme.radius_y; ++y) reaches |= extreme.reaches->words()[y] << 4 * y;
    return draft.constant("reaches", reaches);
  }
  const bool is_small = extreme.radius_x + extreme.radius_y <= 2 * tuning::shape_most_square_radius;
  if (is_small && schedule_extreme_shape(draft, extreme)) return;
  if (!schedule_extreme_lines(draft, extreme) && !schedule_extreme_shape(draft, extreme))
    schedule_spread_extreme(draft, extreme);
}

void schedule_filter(Draft& draft, const Median& median) {
  const bool is_8_bit = draft.stage.work.sample == Sample::u8;
  if (median.radius_x <= tuning::median_most_radius) return schedule_sorting(draft, median);
  if (!is_8_bit &&
      median.area() * sample_bytes(draft.stage.work.sample) <= tuning::select_most_window_bytes) {
    start_spread(draft, selected_median, 1);
    return launch_results(draft, 1);
  }
  if (is_8_bit) {
    schedule_counting(draft, median);
  } else {
    schedule_walking(draft, median);
  }
  launch_results(draft, 2);
}

void schedule_filter(Draft& draft, const Bilateral& bilateral) {
  draft.schedule.tables[0] = bilateral.taps.get();
  draft.constant("weight_slot", bilateral.weight_slot(draft.stage.work));
  draft.constant("colors", channel_count(draft.stage.work) - (has_alpha(draft.stage.work) ? 1 : 0));
  auto& spread = start_spread(draft, bilateral_skeleton, 1);
  spread.count = static_cast<int>(bilateral.taps->words().size() / 3);
  spread.color_rate = bilateral.color_rate;
  launch_results(draft, 1);
}

void schedule_filter(Draft& draft, const Ridges& ridges) {
  draft.arguments.filter.ridges = {ridges.low, ridges.high};
  draft.constant("is_squared", ridges.is_squared ? 1 : 0);
  // One channel always fits.
  schedule_patches(draft, ridge_skeleton, tuning::window_ridge_rows, 4);
}

}  // namespace pixfuse::detail::cuda
