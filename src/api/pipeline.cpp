#include <pixfuse/pipeline.hpp>

#include <utility>

#include "api/execute.hpp"
#include "core/check_view.hpp"
#include "core/fail.hpp"
#include "core/format.hpp"
#include "core/stopwatch.hpp"
#include "cpu/executor.hpp"
#include "cuda/executor.hpp"
#include "cuda/pointers.hpp"
#include "ops/graph.hpp"
#include "text/parse.hpp"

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
    return operands.plan->back().value_count();
  });
}

}  // namespace

Pipeline::Pipeline() : graph_(std::make_shared<const Graph>(std::vector<detail::Step>())) {}

Pipeline::Pipeline(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

Pipeline Pipeline::parse(std::string_view text) {
  return Graph::make_pipeline(detail::parse_steps(text));
}

std::string Pipeline::text() const {
  std::string text;
  for (const detail::Step& step : graph_->steps()) {
    text += (text.empty() ? "" : " | ") + detail::to_text(step);
  }
  return text.empty() ? "copy" : text;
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
  return graph_->plan(input, std::nullopt, options)->back().output;
}

bool Pipeline::measures() const {
  return graph_->measures();
}

std::size_t Pipeline::value_count(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  return graph_->plan(input, std::nullopt, options)->back().value_count();
}

std::vector<StageInfo> Pipeline::explain(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  detail::check_device(options.device);
  const auto describe =
      options.device.kind == Device::Kind::cuda ? detail::cuda::describe : detail::cpu::describe;
  const std::shared_ptr<const detail::Plan> plan = graph_->plan(input, std::nullopt, options);
  std::vector<StageInfo> stages;
  for (const detail::Stage& stage : *plan) {
    const char* const skeleton = stage.box ? "separable" : stage.measurement ? "reduce" : "map";
    stages.push_back({skeleton, stage.steps, stage.input, stage.output, describe(stage),
                      static_cast<std::size_t>(stage.value_count())});
  }
  return stages;
}

Image Pipeline::operator()(const View& input, const RunOptions& options) const {
  const View source = detail::checked_view(input, "input");
  const Format format = output_format(source.format, options);
  const Device home =
      source.memory == Memory::cuda ? cuda(*detail::cuda::locate(source, "input")) : cpu();
  Image result(source.width, source.height, format, home);
  run(source, result, options);
  return result;
}

Image Pipeline::operator()(const Image& input, const RunOptions& options) const {
  Image result = (*this)(input.view(), options);
  result.metadata() = input.metadata();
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
    const bool is_held = input.memory == Memory::cuda && input.planes[0].data != nullptr;
    detail::prepare(operands, options,
                    is_held ? detail::cuda::locate(operands.input, "input") : std::nullopt);
  });
}

}  // namespace pixfuse
