#include "backend/cuda/schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "backend/cuda/scheduling.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/fail.hpp"
#include "base/integers.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> map_entries{"map"};
constexpr Skeleton map_skeleton{"backend/cuda/pixel", "map", map_entries,
                                "pixel program on runs of pixels"};

constexpr std::array<std::string_view, 1> table_entries{"tabulate"};
constexpr Skeleton table_skeleton{"backend/cuda/measure", "tabulate", table_entries,
                                  "a block for each row of the table"};

static_assert(most_lookups * kernels::lookup_words +
                  most_fetched * (kernels::size_words + 4 * kernels::plane_words) <
              kernels::most_words);

SurfaceSpec describe_surface(const View& view, bool layered, LayoutAssumption assumed) {
  const bool dense = is_dense(view) && assumed != LayoutAssumption::nothing;
  const int sample = sample_bytes(view.format.sample);
  const int alignment = alignment_of(view);
  return {layered ? Format{Channels::gray, view.format.sample} : view.format,
          !layered && view.layout == Layout::planar, dense,
          dense && alignment == 16 && assumed == LayoutAssumption::alignment ? 16
          : alignment >= sample                                              ? sample
                                                                             : 1};
}

// Runs can be loaded from right to left too. They then end where the first pixel does.
SurfaceSpec describe_source(const View& view, bool layered, LayoutAssumption assumed) {
  if (!is_mirrored(view) || assumed == LayoutAssumption::nothing)
    return describe_surface(view, layered, assumed);
  SurfaceSpec surface =
      describe_surface(subview(view, {-1, 0, {view.width, view.height}, -1}), layered, assumed);
  surface.mirrored = true;
  return surface;
}

void set_planes(const View& view, kernels::Plane* planes) {
  for (const Plane& plane : planes_of(view)) {
    *planes++ = {static_cast<unsigned char*>(plane.data), plane.row_stride_bytes,
                 plane.pixel_stride_bytes};
  }
}

// In the order that `generate_source` expects.
void set_words(const Stage& stage, const Views& views, LayoutAssumption assumed,
               Schedule& schedule) {
  KernelSpec& kernel = schedule.kernel;
  std::vector<int>& words = schedule.words;
  const auto append = [&](const auto& bytes) {
    words.resize(words.size() + sizeof bytes / sizeof(int));
    std::memcpy(&*(words.end() - sizeof bytes / sizeof(int)), &bytes, sizeof bytes);
  };
  for (const Lookup& lookup : stage.lookups) append(lookup);
  kernel.lookups = static_cast<int>(stage.lookups.size());
  for (const PictureId picture : stage.fetched) {
    const View& view = views[picture];
    kernel.fetched.push_back(describe_surface(view, false, assumed));
    append(std::array{view.width, view.height});
    for (const Plane& plane : planes_of(view)) {
      append(std::array<std::int64_t, 3>{
          static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(plane.data)),
          plane.row_stride_bytes, plane.pixel_stride_bytes});
    }
  }
  for (Program* const program : {&kernel.load, &kernel.store}) {
    for (Instruction& instruction : program->code) {
      instruction.tag = 0;
      if (!instruction.takes_run_time_number() || words.size() == kernels::most_words) continue;
      words.push_back(std::exchange(instruction.immediate, 0));
      ++kernel.numbers;
    }
  }
}

PendingSchedule start_schedule(const Stage& stage, const Views& views, const View& input,
                               const View& output, const View* other, bool layered,
                               const Chip& chip, const Batching* batching) {
  PendingSchedule pending{stage, views, chip, batching, {}, {}};
  const Batching assumed = batching != nullptr ? *batching : Batching{};
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.source = describe_source(input, layered, assumed.sources);
  // Numbers are written wherever they lie.
  if (!stage.measurement && !stage.tabulation)
    kernel.target = describe_surface(output, layered, assumed.target);
  if (other != nullptr) {
    kernel.other = describe_source(*other, false, assumed.sources);
    set_planes(*other, pending.arguments.other);
  }
  kernel.work = stage.work;
  kernel.result = stage.result;
  kernel.stores_region = stage.region.has_value();
  kernel.layered = layered;
  kernel.is_in_batch = batching != nullptr;
  kernel.load = stage.load;
  kernel.store = stage.store;
  kernel.constants.reserve(16);
  set_words(stage, views, std::max(assumed.sources, LayoutAssumption::density), pending.schedule);
  pending.schedule.layers = layered ? plane_count(input) : 1;
  set_planes(input, pending.arguments.source);
  set_planes(output, pending.arguments.target);
  pending.arguments.width = input.width;
  pending.arguments.height = input.height;
  pending.arguments.target_width = (stage.filter ? output : input).width;
  pending.arguments.target_height = (stage.filter ? output : input).height;
  if (!stage.filter) return pending;

  kernels::Arguments& arguments = pending.arguments;
  const Size size = stage.result_size(input);
  arguments.result_width = size.width;
  arguments.result_height = size.height;
  if (const auto& part = stage.region)
    arguments.region = {part->x, part->y, part->step_x, part->step_y};
  const Neighbourhood& around = stage.around();
  arguments.radius_x = around.radius_x;
  arguments.radius_y = around.radius_y;
  arguments.border = around.border;
  arguments.border_value = around.border_value;
  return pending;
}

void schedule_map(PendingSchedule& pending) {
  KernelSpec& kernel = pending.schedule.kernel;
  kernel.skeleton = &map_skeleton;
  kernel.threads = tuning::map_threads;
  const int widest = std::max({pixel_bytes(kernel.source.format), pixel_bytes(kernel.target.format),
                               kernel.other ? pixel_bytes(kernel.other->format) : 0});
  const bool is_heavy = pending.has_heavy_load();
  const int length = run_length(is_heavy ? 0 : tuning::map_run_bytes, widest);
  pending.read_stretches(
      length, is_heavy ? 1 : std::max(tuning::map_bytes_in_flight / (length * widest), 1));
  const int staging_bytes = pending.store_runs_of(length);

  const int warps = kernel.threads / warp_lanes;
  const std::int64_t across = pending.arguments.tiles_across;
  pending.launch(0, ceil_div(across * pending.arguments.height, warps), kernel.threads,
                 warps * staging_bytes);
}

void schedule_table(PendingSchedule& pending, const math::Tabulation& how, int rows) {
  KernelSpec& kernel = pending.schedule.kernel;
  const bool counts = how.rule == math::Rule::clahe;
  kernel.skeleton = &table_skeleton;
  kernel.threads = counts ? tuning::tile_count_threads : kernels::table_members;
  pending.constant("rule", static_cast<int>(how.rule));
  pending.arguments.tabulation = how;
  if (counts && how.bins > 256) pending.schedule.scratch_bytes = std::int64_t{4} * how.bins * rows;
  pending.launch(0, rows, kernel.threads, 8 * kernels::table_members + 4 * 256);
}

Schedule finish(PendingSchedule pending, int target_rows) {
  if (pending.stage.tabulation) {
    schedule_table(pending, *pending.stage.tabulation, target_rows);
  } else if (pending.stage.filter) {
    std::visit([&](const auto& kind) { schedule_filter(pending, kind); }, *pending.stage.filter);
  } else if (pending.stage.measurement) {
    schedule_reduce(pending);
  } else {
    schedule_map(pending);
  }
  return std::move(pending.schedule);
}

const View* other_of(const Stage& stage, const Views& views) {
  return stage.other != no_picture ? &views[stage.other] : nullptr;
}

Schedule schedule_into_memory(const Stage& stage, const Views& views, const Chip& chip,
                              const Batching* batching) {
  const View& input = views[stage.source];
  const View& output = views[stage.target];
  const View* const other = other_of(stage, views);
  if (!stage.filter && !stage.tabulation && !stage.load.reads_position && is_contiguous(input) &&
      is_contiguous(output) && (other == nullptr || is_contiguous(*other)) &&
      std::int64_t{input.width} * input.height <= max_side) {
    const View other_row = as_one_row(other != nullptr ? *other : input);
    return finish(start_schedule(stage, views, as_one_row(input), as_one_row(output),
                                 other != nullptr ? &other_row : nullptr, false, chip, batching),
                  1);
  }
  std::optional<Stage> gray;
  if (input.layout == Layout::planar && output.layout == Layout::planar)
    gray = stage_for_each_plane(stage);
  return finish(start_schedule(gray ? *gray : stage, views, input, output, other, gray.has_value(),
                               chip, batching),
                output.height);
}

}  // namespace

// A kernel numbers up to four tiles a block, in 32 bits. Only a result that is cropped, and so
// never held in memory, can have more.
bool Schedule::fits_grid() const {
  return std::ranges::all_of(launches,
                             [](const Launch& launch) { return launch.blocks <= 1 << 30; });
}

void Schedule::check_grid() const {
  if (fits_grid()) return;
  const kernels::Arguments& arguments = launches.back().arguments;
  fail(ErrorCode::limit_exceeded,
       "a step's result of {}x{} is too large for a GPU; crop before that step, or use the device "
       "cpu",
       arguments.result_width, arguments.result_height);
}

bool PendingSchedule::has_heavy_load() const {
  return stage.load.cost() >= tuning::heavy_cost;
}

int PendingSchedule::staged_pixel_bytes() const {
  return stage.region ? pixel_bytes(stage.result) : schedule.kernel.target.element_bytes();
}

int PendingSchedule::staging_bytes(int length, int lanes) const {
  // An unaligned row reads one vector past its last.
  return warp_lanes / lanes * (lanes * length * staged_pixel_bytes() + 16);
}

int PendingSchedule::store_runs_of(int length, int lanes) {
  constant("length", length);
  constant("staging_bytes", staging_bytes(length, lanes) / (warp_lanes / lanes));
  return staging_bytes(length, lanes);
}

bool can_afford_halo(const PendingSchedule& pending, std::int64_t columns,
                     std::int64_t scratch_bytes) {
  return columns <= std::int64_t{3} * pending.arguments.width ||
         scratch_bytes <= tuning::most_halo_bytes;
}

int run_length(int run_bytes, int bytes_per_pixel) {
  return std::clamp<int>(std::bit_floor<unsigned>(run_bytes / bytes_per_pixel), 4, 16);
}

void PendingSchedule::read_stretches(int length, int rounds) {
  constant("rounds", rounds);
  arguments.tiles_across = ceil_div(arguments.width, warp_lanes * length * rounds);
}

TileShape::TileShape(const PendingSchedule& pending, int span_pixels, int row_count, int lead)
    : TileShape(pending, span_pixels, row_count, lead, pending.arguments.radius_x,
                pending.arguments.radius_y) {}

TileShape::TileShape(const PendingSchedule& pending, int span_pixels, int row_count, int lead,
                     int x, int y)
    : span(span_pixels), rows(row_count), radius_x(x), radius_y(y) {
  const int pixel = pixel_bytes(pending.stage.work);
  const int loaded_rows = rows + 2 * radius_y;
  granule = std::max(16 / std::gcd(16, pixel),
                     4 / std::gcd(4, pending.schedule.kernel.source.element_bytes()));
  pad = round_up(lead, granule);
  bytes = loaded_rows * (span + 2 * pad) * pixel + round_up(loaded_rows, 4) * 4;
}

void TileShape::set_constants(PendingSchedule& pending, int threads) const {
  pending.schedule.kernel.threads = threads;
  pending.constant("radius_x", radius_x);
  pending.constant("radius_y", radius_y);
  pending.constant("span", span);
  pending.constant("rows", rows);
  pending.constant("granule", granule);
  pending.constant("pad", pad);
  pending.constant("load_registers", tuning::tile_load_registers);
}

void TileShape::launch(PendingSchedule& pending, int threads,
                       std::int64_t more_shared_bytes) const {
  set_constants(pending, threads);
  const std::int64_t across = ceil_div(pending.arguments.width, span);
  pending.arguments.tiles_across = across;
  pending.launch(0, across * ceil_div(pending.arguments.height, rows), threads,
                 bytes + more_shared_bytes);
}

Schedule schedule_stage(const Stage& stage, const Views& views, const Chip& chip,
                        bool into_texture) {
  if (!into_texture) return schedule_into_memory(stage, views, chip, nullptr);
  const View& output = views[stage.target];
  PendingSchedule pending = start_schedule(stage, views, views[stage.source], output,
                                           other_of(stage, views), false, chip, nullptr);
  pending.schedule.kernel.target = {
      .format = output.format, .planar = false, .dense = true, .alignment = 16, .is_texture = true};
  return finish(std::move(pending), output.height);
}

Schedule schedule_stage(const Stage& stage, const Views& views, const Chip& chip,
                        const Batching& batching) {
  return schedule_into_memory(stage, views, chip, &batching);
}

}  // namespace pixfuse::detail::cuda
