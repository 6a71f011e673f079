#include "ir/plan.hpp"

#include <algorithm>
#include <cmath>

#include "image/view.hpp"

namespace pixfuse::detail {

int Stage::cells_per_slot() const {
  if (!math::is_moment(measurement.value().statistic)) return measurement->values_per_slot;
  return work.sample == Sample::f32 ? math::Cells<math::f32>::count : math::Cells<math::u8>::count;
}

std::int64_t total_halo(std::span<const Stage> stages) {
  std::int64_t halo = 0;
  for (const Stage& stage : stages) halo += stage.halo();
  return halo;
}

Format Picture::stage_format() const {
  const Sample sample = storage_sample(format.sample);
  if (part == Part::whole) return {format.channels, sample, format.alpha};
  return {part == Part::luma ? Channels::gray : Channels::graya, sample};
}

int Stage::reads(PictureId picture) const {
  return (source == picture ? 1 : 0) + (other == picture ? 1 : 0) +
         static_cast<int>(std::ranges::count(fetched, picture) + std::ranges::count(maps, picture) +
                          std::ranges::count(bases, picture));
}

std::string Plan::role(PictureId picture) const {
  switch (pictures[picture].kind) {
    case Picture::Kind::input: return "input";
    case Picture::Kind::named: return std::string("$").append(pictures[picture].name);
    default: return value_count > 0 ? "values" : "output";
  }
}

bool Plan::follows_on(std::size_t stage) const {
  if (stage == 0 || stages[stage].tabulation) return false;
  const auto keeps_rows = [](const Stage& one) { return !one.filter || is_local(*one.filter); };
  if (!keeps_rows(stages[stage]) || !keeps_rows(stages[stage - 1]) || stages[stage - 1].region)
    return false;
  const PictureId between = stages[stage - 1].target;
  return stages[stage].source == between && stages[stage].reads(between) == 1 &&
         is_spent(between, stage);
}

bool Plan::is_fetched(PictureId picture) const {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    const auto fetches = [&](const Instruction& instruction) {
      return instruction.opcode == Opcode::fetch && stage.fetched[instruction.picture] == picture;
    };
    return std::ranges::any_of(stage.load.code, fetches) ||
           std::ranges::any_of(stage.store.code, fetches);
  });
}

bool Plan::is_spent(PictureId picture, std::size_t stage) const {
  return std::ranges::none_of(std::span(stages).subspan(stage + 1),
                              [&](const Stage& later) { return later.reads(picture) > 0; });
}

void place_subviews(const Plan& plan, const Stage& stage, Views& views) {
  if (stage.bases.empty()) return;
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    const Picture& picture = plan.pictures[i];
    if (picture.kind == Picture::Kind::subview && stage.reads(i) > 0)
      views[i] = subview(views[picture.base], picture.region);
  }
}

bool only_moves_pixels(const Plan& plan) {
  return std::ranges::all_of(plan.stages, [](const Stage& stage) {
    if (const auto* const warp = stage.filter_as<Warp>()) {
      const auto is_whole = [](double entry) { return entry == std::floor(entry); };
      return warp->taps == 1 || (warp->mapping.kind == math::Mapping::Kind::affine &&
                                 std::ranges::all_of(warp->mapping.matrix, is_whole));
    }
    if (const auto* const resampling = stage.filter_as<Resampling>()) return resampling->only_moves;
    return !stage.filter || stage.filter_as<Padding>() != nullptr ||
           stage.filter_as<NearestResize>() != nullptr ||
           stage.filter_as<Transposition>() != nullptr;
  });
}

bool reads_only_nearby(const Plan& plan) {
  const auto is_by_rows = [](const Picture& picture) {
    return picture.kind == Picture::Kind::table ||
           (picture.kind != Picture::Kind::named && picture.width == 0);
  };
  if (plan.depends_on_size || !std::ranges::all_of(plan.pictures, is_by_rows)) return false;
  for (const Stage& stage : plan.stages) {
    // A stage's third picture is fetched too, but at the pixel's own place.
    const auto fetches_elsewhere = [&](const Instruction& instruction) {
      const bool is_own_place = instruction.reach == math::Reach::relative &&
                                instruction.operands[0] == no_value &&
                                instruction.operands[1] == no_value;
      return instruction.opcode == Opcode::fetch && !is_own_place &&
             plan.pictures[stage.fetched[instruction.picture]].kind != Picture::Kind::table;
    };
    const auto reads_elsewhere = [&](const Program& program) {
      return std::ranges::any_of(program.code, [&](const Instruction& instruction) {
        return instruction.opcode == Opcode::fetch ? fetches_elsewhere(instruction)
                                                   : instruction.reads_position();
      });
    };
    if (reads_elsewhere(stage.load) || reads_elsewhere(stage.store) ||
        (stage.filter && (!is_local(*stage.filter) || stage.around().border == math::Edge::wrap))) {
      return false;
    }
  }
  return true;
}

std::optional<std::int64_t> local_halo(const Plan& plan) {
  if (plan.layout == Layout::planar || !reads_only_nearby(plan)) return std::nullopt;
  return total_halo(plan.stages);
}

Stage copy_stage(Format format) {
  Stage stage;
  stage.source = 0;
  stage.target = 1;
  stage.input = stage.work = stage.result = stage.output = format;
  for (int slot = 0; slot < channel_count(format); ++slot) {
    stage.load.code.push_back({.opcode = Opcode::input, .type = format.sample, .immediate = slot});
    stage.load.outputs.push_back(slot);
  }
  stage.load.is_identity = true;
  stage.store = stage.load;
  return stage;
}

bool needs_copy(const Plan& plan, const Views& views, PictureId input, bool in_strips) {
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const Stage& writer = plan.stages[i];
    const View& target = views[writer.target];
    if (!plan.pictures[writer.target].is_callers() || !overlap(views[input], target)) continue;
    const bool reads_before_writing = writer.is_map() && same_pixels(views[input], target) &&
                                      std::ranges::count(writer.fetched, input) == 0 &&
                                      std::ranges::count(writer.bases, input) == 0;
    if (!plan.is_spent(input, i) || (writer.reads(input) > 0 && !reads_before_writing)) return true;
    for (std::size_t k = i; in_strips && plan.follows_on(k); --k) {
      if (plan.stages[k - 1].reads(input) > 0) return true;
    }
  }
  return false;
}

std::optional<Stage> stage_for_each_plane(const Stage& stage) {
  if (stage.filter_as<BoxFilter>() == nullptr || stage.around().weighted || stage.region ||
      !stage.load.is_identity || !stage.store.is_identity) {
    return std::nullopt;
  }
  Stage gray = copy_stage({Channels::gray, stage.work.sample});
  gray.filter = stage.filter;
  return gray;
}

}  // namespace pixfuse::detail
