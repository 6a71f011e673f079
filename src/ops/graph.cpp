#include "ops/graph.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu/executor.hpp"
#include "base/fail.hpp"
#include "base/float_environment.hpp"
#include "image/format.hpp"
#include "ops/registry.hpp"

namespace pixfuse::detail {
namespace {

std::size_t count_steps(const std::vector<Step>& steps, int depth) {
  if (depth > max_branch_depth) {
    fail(ErrorCode::invalid_pipeline, "the pipeline nests steps more than {} deep",
         max_branch_depth);
  }
  std::size_t count = steps.size();
  for (const Step& step : steps) {
    for (const Argument& argument : step.arguments) {
      if (const auto* const branch = std::get_if<Branch>(&argument))
        count += count_steps(*branch->steps, depth + 1);
    }
  }
  return count;
}

}  // namespace

Graph::Graph(std::vector<Step> steps)
    : steps_(std::move(steps)),
      needs_input_(steps_.empty() || !steps_[0].op->is_source || !steps_[0].has("width")) {
  if (const std::size_t count = count_steps(steps_, 0); count > max_steps) {
    fail(ErrorCode::invalid_pipeline, "the pipeline has {} steps; it may have {}", count,
         max_steps);
  }
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    if (steps_[i].op->measures) {
      fail(ErrorCode::invalid_pipeline,
           "{} yields numbers, so it must be the last step, but {} follows it", steps_[i].op->name,
           steps_[i + 1].op->name);
    }
  }
}

void Graph::require_source() const {
  if (needs_input_) {
    fail(ErrorCode::invalid_pipeline,
         "the pipeline needs an input; give it one, or start it with a source, such as canvas(800, "
         "600)");
  }
}

void Graph::require_picture() const {
  if (measures()) {
    fail(ErrorCode::invalid_pipeline,
         "the pipeline ends with {}, which yields numbers, not a picture; call measure",
         steps_.back().op->name);
  }
}

void Graph::require_numbers() const {
  if (!measures()) {
    fail(ErrorCode::invalid_pipeline,
         "the pipeline yields a picture, not numbers; end it with a measuring step, such as mean");
  }
}

Pipeline Graph::make_pipeline(std::vector<Step> steps) {
  return Pipeline(std::make_shared<const Graph>(std::move(steps)));
}

// The cache is skipped while another thread has it. Waiting could hang a forked child, in which
// that thread no longer exists.
std::shared_ptr<const Plan> Graph::plan(Format input, std::optional<Format> output,
                                        const RunOptions& options, std::optional<Size> size) const {
  const Numbers& numbers = options.numbers;
  const auto sizes_for = [&](const Plan& plan) {
    std::vector<Size> sizes;
    if (!plan.depends_on_size || !size) return sizes;
    sizes.push_back(*size);
    for (const Picture& picture : plan.pictures) {
      if (picture.kind != Picture::Kind::named) continue;
      const View& view = options.inputs.at(picture.name);
      sizes.push_back({view.width, view.height});
    }
    return sizes;
  };
  const auto is_as_given = [&](const Picture& picture) {
    if (picture.kind != Picture::Kind::named) return true;
    const auto found = options.inputs.find(picture.name);
    return found != options.inputs.end() && found->second.format == picture.format &&
           found->second.has_8_bit_levels() == picture.has_8_bit_levels;
  };
  if (const std::unique_lock lock{cache_mutex_, std::try_to_lock}) {
    for (const CachedPlan& cached : cache_) {
      if (cached.input == input && cached.output == output && cached.numbers == numbers &&
          std::ranges::all_of(cached.plan->pictures, is_as_given) &&
          cached.sizes == sizes_for(*cached.plan)) {
        return cached.plan;
      }
    }
  }

  const DefaultFloatEnvironment environment;
  const auto make_plan = [&](bool keeps_video_codes) {
    Planner planner(needs_input_ ? std::optional(input) : std::nullopt, size, options.inputs,
                    keeps_video_codes);
    lower_steps(steps_, numbers, planner);
    return std::make_shared<Plan>(planner.finish(output));
  };
  // Whether geometry only moves pixels may depend on the sizes, so the plan is made to find out.
  const bool may_keep_codes =
      is_yuv420(input) && output && output->channels == input.channels &&
      std::ranges::all_of(steps_, [](const Step& step) { return step.op->is_geometry; });
  std::shared_ptr<Plan> plan = make_plan(may_keep_codes);
  if (may_keep_codes && !only_moves_pixels(*plan)) plan = make_plan(false);
  if (may_keep_codes) plan->resizing.reset();
  cpu::add_lookups(*plan);

  if (const std::unique_lock lock{cache_mutex_, std::try_to_lock}) {
    constexpr std::size_t most_plans = 8;
    if (cache_.size() == most_plans) cache_.erase(cache_.begin());
    cache_.push_back({input, output, numbers, sizes_for(*plan), plan});
  }
  return plan;
}

void lower_steps(const std::vector<Step>& steps, const Numbers& numbers, Planner& planner) {
  for (const Step& step : steps) {
    try {
      planner.step(to_text(step), [&] { step.op->lower(bind_numbers(step, numbers), planner); });
    } catch (const DataRefused& refused) {
      fail(ErrorCode::format_mismatch,
           "{}: it needs colour or alpha, but the picture is {}, whose {} channels are plain "
           "numbers; {}",
           step.op->name, to_string(refused.format), channel_count(refused.format),
           how_to_name_channels);
    }
  }
}

Pipeline on_8_bit_levels(const Pipeline& pipeline) {
  // Never destroyed: threads may outlive statics.
  static const auto& marking = *new Operator{.name = "copy",
                                             .summary = "",
                                             .details = "",
                                             .alpha = "",
                                             .example = "",
                                             .lower = [](const Step& /*step*/, Planner& planner) {
                                               planner.pixel().outcome.has_8_bit_levels =
                                                   planner.sample() == Sample::s16;
                                             }};
  std::vector<Step> steps = Graph::of(pipeline).steps();
  steps.insert(steps.begin(), {&marking, {}});
  return Graph::make_pipeline(std::move(steps));
}

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for (const Argument& argument : step.arguments) {
      if (const auto* const branch = std::get_if<Branch>(&argument))
        for_each_step(*branch->steps, visit);
    }
  }
}

Pipeline single_step(std::string_view name, std::vector<Argument> arguments) {
  Step step{&find_operator(name), std::move(arguments)};
  step.arguments.resize(step.op->parameters.size());
  check_step(step);
  return Graph::make_pipeline({std::move(step)});
}

}  // namespace pixfuse::detail
