#include "cuda/schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/integers.hpp"
#include "core/view.hpp"
#include "cuda/scheduling.hpp"
#include "cuda/tuning.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 1> map_entries{"map"};
constexpr Skeleton map_skeleton{"map", map_entries, "pixel program on runs of pixels"};

SurfaceSpec describe_surface(const View& view, bool layered) {
  const bool dense = is_dense(view);
  const int sample = sample_bytes(view.format.sample);
  const int alignment = alignment_of(view);
  return {layered ? Format{Channels::gray, view.format.sample} : view.format,
          !layered && view.layout == Layout::planar, dense,
          dense && alignment == 16 ? 16
          : alignment >= sample    ? sample
                                   : 1};
}

void set_planes(const View& view, kernels::Plane* planes) {
  for (const Plane& plane : planes_of(view)) {
    *planes++ = {static_cast<unsigned char*>(plane.data), plane.row_stride_bytes,
                 plane.pixel_stride_bytes};
  }
}

Draft start_draft(const Stage& stage, const View& input, const View& output, const View* other,
                  bool layered, int multiprocessors) {
  Draft draft{stage, multiprocessors, {}, {}};
  KernelSpec& kernel = draft.schedule.kernel;
  kernel.source = describe_surface(input, layered);
  // A reduction writes doubles, wherever they lie.
  if (!stage.measurement) kernel.target = describe_surface(output, layered);
  if (other != nullptr) {
    kernel.other = describe_surface(*other, false);
    set_planes(*other, draft.arguments.other);
  }
  kernel.work = stage.work;
  kernel.layered = layered;
  kernel.load = stage.load;
  kernel.store = stage.store;
  kernel.constants.reserve(8);
  for (Program* const program : {&kernel.load, &kernel.store}) {
    for (Instruction& instruction : program->code) {
      if (takes_run_time_number(instruction) && kernel.numbers < kernels::max_numbers) {
        draft.arguments.numbers[kernel.numbers++] = std::exchange(instruction.immediate, 0);
      }
    }
  }
  draft.schedule.layers = layered ? plane_count(input) : 1;
  set_planes(input, draft.arguments.source);
  set_planes(output, draft.arguments.target);
  draft.arguments.width = input.width;
  draft.arguments.height = input.height;
  return draft;
}

void schedule_map(Draft& draft) {
  KernelSpec& kernel = draft.schedule.kernel;
  kernel.skeleton = &map_skeleton;
  kernel.threads = tuning::map_threads;
  const int widest = std::max({pixel_bytes(kernel.source.format), pixel_bytes(kernel.target.format),
                               kernel.other ? pixel_bytes(kernel.other->format) : 0});
  const int length = run_length(tuning::map_run_bytes, widest);
  draft.read_stretches(length, std::max(tuning::map_bytes_in_flight / (length * widest), 1));
  const int staging_bytes = draft.store_runs_of(length);

  const int warps = kernel.threads / warp_lanes;
  const std::int64_t across = draft.arguments.tiles_across;
  draft.launch(0, ceil_div(across * draft.arguments.height, warps), kernel.threads,
               warps * staging_bytes);
}

Schedule finish(Draft draft) {
  if (draft.stage.box) {
    schedule_box(draft);
  } else if (draft.stage.measurement) {
    schedule_reduce(draft);
  } else {
    schedule_map(draft);
  }
  return std::move(draft.schedule);
}

}  // namespace

int element_bytes(const SurfaceSpec& surface) {
  return surface.planar ? sample_bytes(surface.format.sample) : pixel_bytes(surface.format);
}

int Draft::store_runs_of(int length) {
  // An unaligned row reads one vector past its last.
  const int bytes = warp_lanes * length * element_bytes(schedule.kernel.target) + 16;
  constant("length", length);
  constant("staging_bytes", bytes);
  return bytes;
}

int run_length(int run_bytes, int bytes_per_pixel) {
  return std::clamp<int>(std::bit_floor<unsigned>(run_bytes / bytes_per_pixel), 4, 16);
}

void Draft::read_stretches(int length, int rounds) {
  constant("rounds", rounds);
  arguments.tiles_across = ceil_div(arguments.width, warp_lanes * length * rounds);
}

Schedule schedule_stage(const Stage& stage, const View& input, const View& output,
                        int multiprocessors, const View* other) {
  if (!stage.box && is_contiguous(input) && is_contiguous(output) &&
      (other == nullptr || is_contiguous(*other)) &&
      std::int64_t{input.width} * input.height <= max_side) {
    const View other_row = as_one_row(other != nullptr ? *other : input);
    return finish(start_draft(stage, as_one_row(input), as_one_row(output),
                              other != nullptr ? &other_row : nullptr, false, multiprocessors));
  }
  if (input.layout == Layout::planar && output.layout == Layout::planar) {
    if (const std::optional<Stage> gray = stage_for_each_plane(stage)) {
      return finish(start_draft(*gray, input, output, nullptr, true, multiprocessors));
    }
  }
  return finish(start_draft(stage, input, output, other, false, multiprocessors));
}

}  // namespace pixfuse::detail::cuda
