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
  return graph_->plan(input, std::nullopt, options.numbers)->back().output;
}

std::vector<StageInfo> Pipeline::explain(Format input, const RunOptions& options) const {
  detail::check_format(input, "input");
  detail::check_device(options.device);
  const auto describe =
      options.device.kind == Device::Kind::cuda ? detail::cuda::describe : detail::cpu::describe;
  const std::shared_ptr<const detail::Plan> plan =
      graph_->plan(input, std::nullopt, options.numbers);
  std::vector<StageInfo> stages;
  for (const detail::Stage& stage : *plan) {
    stages.push_back(
        {stage.box ? "separable" : "map", stage.steps, stage.input, stage.output, describe(stage)});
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
  detail::reporting_allocation_failure([&] {
    std::optional<detail::Stopwatch> stopwatch;
    if (options.timing != nullptr) stopwatch.emplace();
    const View source = detail::checked_view(input, "input");
    const View target = detail::checked_destination(output, "output");
    if (source.width != target.width || source.height != target.height) {
      detail::fail(ErrorCode::invalid_argument, "output: it is {}x{}, but the result is {}x{}",
                   target.width, target.height, source.width, source.height);
    }
    const auto plan = graph_->plan(source.format, target.format, options.numbers);
    if (stopwatch) *options.timing = {.device = "", .compile_ms = stopwatch->lap_ms()};
    detail::execute(*plan, source, target, options);
  });
}

}  // namespace pixfuse
