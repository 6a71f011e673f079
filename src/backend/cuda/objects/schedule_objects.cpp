// Lays out the scratch memory, and sizes the launches, of labelling and of the work on labels.

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "math/blobs.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr auto labelling_entries = std::to_array<std::string_view>(
    {"label_tiles", "label_seams", "label_roots", "rank_count", "rank_sum", "label_store"});
constexpr Skeleton labelling_skeleton{"backend/cuda/objects", "labelling", labelling_entries,
                                      "union and find among runs, in tiles and then across them"};
constexpr auto selection_entries =
    std::to_array<std::string_view>({"labels_clear", "labels_mark", "rank_count", "rank_sum",
                                     "labels_clear_records", "selection_weigh", "selection_store"});
constexpr Skeleton selection_skeleton{"backend/cuda/objects", "selection", selection_entries,
                                      "the labels ranked, and each one's area counted"};
constexpr auto blobs_entries = std::to_array<std::string_view>(
    {"labels_clear", "labels_mark", "rank_count", "rank_sum", "labels_clear_records", "blobs_total",
     "blobs_make_room", "blobs_find_sides", "blobs_write"});
constexpr Skeleton blobs_skeleton{"backend/cuda/objects", "blobs", blobs_entries,
                                  "the labels ranked, and integer totals for each"};

struct ObjectScheduler {
  static constexpr int threads = kernels::rank_threads;

  ObjectScheduler(PendingSchedule& own, const Skeleton& skeleton)
      : pending(own),
        objects(pending.arguments.filter.objects = {}),
        width(pending.arguments.width),
        height(pending.arguments.height) {
    pending.schedule.kernel.skeleton = &skeleton;
    pending.schedule.kernel.threads = threads;
  }

  /// Returns the offset of so much scratch memory.
  std::int64_t take(std::int64_t bytes) {
    std::int64_t& used = pending.schedule.scratch_bytes;
    return std::exchange(used, used + round_up(bytes, 16));
  }

  void add_level(int level, std::int64_t words) {
    objects.levels[level] = {take(8 + 8 * words + 4 * ceil_div(words, threads)),
                             static_cast<unsigned>(words)};
  }

  /// Launches a kernel whose threads take any count of items in turn.
  void launch_over(std::string_view entry, std::int64_t items, std::int64_t shared_bytes = 0) {
    const std::int64_t most = pending.chip.multiprocessors * tuning::object_blocks;
    pending.launch(entry, std::clamp<std::int64_t>(ceil_div(items, threads), 1, most), threads,
                   shared_bytes);
  }

  /// Launches a kernel that has a thread for each `ColumnStrip`.
  void launch_strips(std::string_view entry) {
    pending.launch_warps(entry, ceil_div(width, warp_lanes), ceil_div(height, 32));
  }

  void count_level(int level) {
    launch_over("rank_count", objects.levels[level].most_words, 4 * threads / warp_lanes);
    launch_over("rank_sum", 1, 4 * threads / warp_lanes);
  }

  /// Ranks the source's labels, and gives the first `rows` of them a zeroed record.
  void rank_labels(bool is_numbered, std::int64_t rows, int record_bytes) {
    const std::int64_t pixels = width * height;
    // The first level has a bit for every label, so it takes as many levels as keep it small.
    std::int64_t words = (is_numbered ? pixels : INT32_MAX) / 32 + 1;
    int levels = 1;
    for (; words > std::max<std::int64_t>(pixels / 32 + 1, 2048); words /= 32) ++levels;
    pending.constant("levels", levels);
    pending.constant("record_bytes", record_bytes);
    for (int level = 0; level < levels; ++level, words = std::min(32 * words, pixels)) {
      add_level(objects.level = level, words);
      launch_over("labels_clear", words);
      launch_strips("labels_mark");
      count_level(level);
    }
    const std::int64_t bytes = std::min(rows, pixels) * record_bytes;
    objects.rows = static_cast<unsigned>(rows);
    objects.records = take(8 + bytes) + 8;
    launch_over("labels_clear_records", bytes / 4);
  }

  void launch_store(std::string_view entry) {
    pending.constant("rows", tuning::object_store_rows);
    pending.launch_warps(entry, ceil_div(width, 4 * warp_lanes),
                         ceil_div(height, tuning::object_store_rows),
                         threads / warp_lanes * pending.store_runs_of(4));
  }

  PendingSchedule& pending;
  kernels::Arguments::Filter::Objects& objects;
  const std::int64_t width;
  const std::int64_t height;
};

}  // namespace

void schedule_filter(PendingSchedule& pending, const Labelling& labelling) {
  ObjectScheduler scheduler(pending, labelling_skeleton);
  auto& objects = scheduler.objects;
  const std::int64_t words_across = ceil_div(scheduler.width, 32);
  const std::int64_t nodes = ceil_div(scheduler.width, 2) * scheduler.height;
  scheduler.take(4 * words_across * scheduler.height);
  objects.parents = scheduler.take(4 * nodes);
  if (labelling.test) {
    objects.test = *labelling.test;
    objects.records = scheduler.take(4 * nodes);
  } else {
    scheduler.add_level(0, ceil_div(nodes, 32));
  }
  pending.constant("joins_corners", labelling.joins_corners ? 1 : 0);
  pending.constant("has_test", labelling.test ? 1 : 0);

  pending.constant("load_length", run_length(pending.has_heavy_load() ? 0 : tuning::label_run_bytes,
                                             pixel_bytes(pending.stage.input)));

  constexpr int threads = ObjectScheduler::threads;
  pending.arguments.tiles_across = ceil_div(words_across, kernels::label_tile_words);
  const std::int64_t tiles =
      pending.arguments.tiles_across * ceil_div(scheduler.height, kernels::label_tile_rows);
  pending.launch("label_tiles", tiles, threads, 4 * 17 * threads);
  pending.launch("label_seams", tiles, threads);
  pending.launch("label_roots", tiles, threads);
  if (!labelling.test) scheduler.count_level(0);
  scheduler.launch_store("label_store");
}

void schedule_filter(PendingSchedule& pending, const LabelSelection& selection) {
  ObjectScheduler scheduler(pending, selection_skeleton);
  scheduler.objects.test = selection.test;
  scheduler.rank_labels(selection.is_numbered, scheduler.width * scheduler.height, 4);
  scheduler.launch_strips("selection_weigh");
  scheduler.launch_store("selection_store");
}

void schedule_listing(PendingSchedule& pending, const Listing::Blobs& blobs) {
  ObjectScheduler scheduler(pending, blobs_skeleton);
  const std::optional<PlacedView>& values = pending.bound.second;
  const std::int64_t rows = pending.bound.table_rows;
  pending.constant("has_shape", blobs.has_shape ? 1 : 0);
  pending.constant("has_values", values ? 1 : 0);
  pending.constant("columns", std::get<Listing>(pending.stage.kind).columns);
  scheduler.rank_labels(blobs.is_numbered, rows,
                        kernels::blob_record_bytes + (values ? sizeof(math::BlobValues) : 0));
  if (values) scheduler.objects.second = first_plane_of(*values);
  scheduler.launch_strips("blobs_total");
  if (blobs.has_shape) {
    scheduler.objects.sides =
        scheduler.take(16 * std::min(rows, scheduler.width) * scheduler.height);
    scheduler.launch_over("blobs_make_room", rows);
    scheduler.launch_strips("blobs_find_sides");
  }
  scheduler.launch_over("blobs_write", rows);
}

}  // namespace pixfuse::detail::cuda
