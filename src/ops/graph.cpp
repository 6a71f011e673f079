#include "ops/graph.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/float_environment.hpp"
#include "ops/registry.hpp"

namespace pixfuse::detail {

Graph::Graph(std::vector<Step> steps) : steps_(std::move(steps)) {
  if (steps_.size() > max_steps) {
    fail(ErrorCode::invalid_pipeline, "the pipeline has {} steps; it may have {}", steps_.size(),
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
                                        const RunOptions& options) const {
  const Numbers& numbers = options.numbers;
  const auto has_its_input = [&](const Stage& stage) {
    if (!stage.other) return true;
    const auto found = options.inputs.find(stage.other->name);
    return found != options.inputs.end() && found->second.format == stage.other->format;
  };
  if (const std::unique_lock lock{cache_mutex_, std::try_to_lock}) {
    for (const CachedPlan& cached : cache_) {
      if (cached.input == input && cached.output == output && cached.numbers == numbers &&
          std::ranges::all_of(*cached.plan, has_its_input)) {
        return cached.plan;
      }
    }
  }

  const DefaultFloatEnvironment environment;
  Planner planner(input, &options.inputs);
  for (const Step& step : steps_) {
    step.op->lower(bind_numbers(step, numbers), planner);
    planner.note_step(to_text(step));
  }
  auto plan = std::make_shared<const Plan>(planner.finish(output));

  if (const std::unique_lock lock{cache_mutex_, std::try_to_lock}) {
    constexpr std::size_t most_plans = 8;
    if (cache_.size() == most_plans) cache_.erase(cache_.begin());
    cache_.push_back({input, output, numbers, plan});
  }
  return plan;
}

Pipeline single_step(std::string_view name, std::vector<Argument> arguments) {
  Step step{&find_operator(name), std::move(arguments)};
  check_step(step);
  return Graph::make_pipeline({std::move(step)});
}

}  // namespace pixfuse::detail
