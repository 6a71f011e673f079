#include "plan/plan.hpp"

#include "core/view.hpp"
#include "plan/planner.hpp"

namespace pixfuse::detail {

bool BoxFilter::sums_fit_31_bits(Sample sample) const {
  const std::int64_t levels = std::int64_t{1} << (8 * sample_bytes(sample));
  return area() * (weighted ? levels * levels : levels) < std::int64_t{1} << 31;
}

float BoxFilter::line_sum(float value) const {
  float sum = value;
  float run = value;
  for (int length = 2; length <= window(); length *= 2) {
    run += run;
    if ((window() & length) != 0) sum += run;
  }
  return sum;
}

int Stage::cells_per_slot() const {
  if (!math::is_moment(measurement.value().statistic)) return measurement->values_per_slot;
  return work.sample == Sample::f32 ? math::Cells<math::f32>::count : math::Cells<math::u8>::count;
}

std::int64_t total_halo(std::span<const Stage> stages) {
  std::int64_t halo = 0;
  for (const Stage& stage : stages) halo += stage.halo();
  return halo;
}

std::optional<std::int64_t> local_halo(std::span<const Stage> stages) {
  for (const Stage& stage : stages) {
    if (stage.other || (stage.box && stage.box->border == math::Edge::wrap)) return std::nullopt;
  }
  return total_halo(stages);
}

Stage copy_stage(Format format) {
  return Planner(format).finish(format).front();
}

bool needs_copy_of_input(std::span<const Stage> stages, const View& input, const View& output) {
  const bool is_map = stages.size() == 1 && !stages.front().box && !stages.front().measurement;
  return overlap(input, output) && !(is_map && same_pixels(input, output));
}

std::optional<Stage> stage_for_each_plane(const Stage& stage) {
  if (!stage.box || stage.box->weighted || !stage.load.is_identity || !stage.store.is_identity) {
    return std::nullopt;
  }
  Stage gray = copy_stage({Channels::gray, stage.work.sample});
  gray.box = stage.box;
  return gray;
}

}  // namespace pixfuse::detail
