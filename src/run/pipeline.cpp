#include <pixfuse/pipeline.hpp>

#include <utility>

#include "backend/cpu/executor.hpp"
#include "backend/cuda/executor.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "image/check_view.hpp"
#include "image/format.hpp"
#include "ops/graph.hpp"
#include "ops/parse.hpp"
#include "run/execute.hpp"

namespace pixfuse {

using detail::Graph;

namespace {

// make() checks and plans the run. Returns how many numbers it gave.
template <class Make>
std::size_t plan_and_execute(const RunOptions& options, const Make& make) {
  return detail::reporting_allocation_failure([&] {
    std::optional<detail::Stopwatch> stopwatch;
    if (options.timing != nullptr) stopwatch.emplace();
    const detail::Operands operands = make();
    if (stopwatch) *options.timing = {.device = "", .compile_ms = stopwatch->lap_ms()};
    detail::execute(operands, options);
    return operands.plan->value_count;
  });
}

}  // namespace

Pipeline::Pipeline() : graph_(std::make_shared<const Graph>(std::vector<detail::Step>())) {}

Pipeline::Pipeline(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

Pipeline Pipeline::parse(std::string_view text) {
  return Graph::make_pipeline(detail::parse_steps(text));
}

std::string Pipeline::text() const {
  return graph_->steps().empty() ? "copy" : detail::to_text(graph_->steps());
}

Pipeline operator|(const Pipeline& first, const Pipeline& second) {
  std::vector<detail::Step> steps = Graph::of(first).steps();
  const std::vector<detail::Step>& more = Graph::of(second).steps();
  steps.insert(steps.end(), more.begin(), more.end());
  return Graph::make_pipeline(std::move(steps));
}

Format Pipeline::output_format(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  graph_->require_picture();
  return graph_->plan(input, std::nullopt, options)->output_format();
}

Shape Pipeline::output_shape(const View& input, const RunOptions& options) const {
  return detail::reporting_allocation_failure([&]() -> Shape {
    const detail::Operands run = detail::operands_for_sizing(*this, input, options);
    if (measures()) return {.value_count = static_cast<std::size_t>(run.plan->value_count)};
    const View& result = run.views[run.plan->result];
    return {result.width, result.height, run.plan->output_format(), run.plan->layout};
  });
}

Halo Pipeline::halo(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  const std::vector<detail::Step>& steps = graph_->steps();
  const auto plan_of_first = [&](std::size_t count) {
    return Graph({steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(count)})
        .plan(input, std::nullopt, options);
  };
  if (const auto plan = graph_->plan(input, std::nullopt, options);
      detail::reads_only_nearby(*plan)) {
    Halo halo;
    for (const detail::Stage& stage : plan->stages) {
      halo.x += stage.filter ? stage.around().radius_x : 0;
      halo.y += stage.halo();
    }
    return halo;
  }
  if (is_yuv420(input))
    detail::fail(ErrorCode::invalid_argument, "input: a video frame can't be cut into tiles");
  std::size_t count = 1;
  while (count < steps.size() && detail::reads_only_nearby(*plan_of_first(count))) ++count;
  detail::fail(ErrorCode::invalid_pipeline,
               "{} needs more than the nearby pixels, so the picture can't be cut into tiles",
               detail::to_text(steps.at(count - 1)));
}

bool Pipeline::measures() const {
  return graph_->measures();
}

std::size_t Pipeline::value_count(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  return graph_->plan(input, std::nullopt, options)->value_count;
}

std::vector<StageInfo> Pipeline::explain(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  detail::check_device(options.device);
  const std::shared_ptr<const detail::Plan> plan = graph_->plan(input, std::nullopt, options);
  std::vector<StageInfo> stages;
  for (const detail::Stage& stage : plan->stages) {
    const std::string_view skeleton = stage.filter        ? detail::skeleton_name(*stage.filter)
                                      : stage.measurement ? "reduce"
                                      : stage.tabulation  ? "table"
                                                          : "map";
    const bool is_last = &stage == &plan->stages.back();
    stages.push_back({std::string(skeleton), stage.steps, plan->pictures[stage.source].format,
                      stage.measurement ? stage.work : plan->pictures[stage.target].format,
                      options.device.kind == Device::Kind::cuda
                          ? detail::cuda::describe(*plan, stage)
                          : detail::cpu::describe(stage),
                      static_cast<std::size_t>(is_last ? plan->value_count : stage.value_count())});
  }
  return stages;
}

bool Pipeline::needs_input() const {
  return graph_->needs_input();
}

Image Pipeline::generate(const RunOptions& options) const {
  graph_->require_source();
  return (*this)(View{}, options);
}

void Pipeline::generate_into(const View& output, const RunOptions& options) const {
  graph_->require_source();
  run(View{}, output, options);
}

Image Pipeline::operator()(const View& input, const RunOptions& options) const {
  Image result = detail::new_image_for(*this, input, options);
  run(input, result, options);
  return result;
}

void Pipeline::run(const View& input, const View& output, const RunOptions& options) const {
  plan_and_execute(options,
                   [&] { return detail::operands_for_run(*this, input, output, options); });
}

std::vector<double> Pipeline::measure(const View& input, const RunOptions& options) const {
  std::vector<double> values = detail::reporting_allocation_failure(
      [&] { return std::vector<double>(value_count(input.format, options)); });
  measure_into(input, {values.data(), values.size()}, options);
  return values;
}

std::size_t Pipeline::measure_into(const View& input, const Values& values,
                                   const RunOptions& options) const {
  return plan_and_execute(
      options, [&] { return detail::operands_for_measuring(*this, input, values, options); });
}

void Pipeline::prepare(const View& input, const std::optional<View>& output,
                       const RunOptions& options) const {
  detail::reporting_allocation_failure([&] {
    const detail::Operands operands = detail::operands_for_preparing(*this, input, output, options);
    detail::prepare(operands, options, detail::holder_of(*this, input, operands));
  });
}

}  // namespace pixfuse
