// The parts of `Pipeline` that need only its steps.

#include <utility>

#include <pixfuse/pipeline.hpp>

#include "ops/graph.hpp"
#include "ops/parse.hpp"

namespace pixfuse {

using detail::Graph;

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

bool Pipeline::measures() const {
  return graph_->measures();
}

std::vector<Column> Pipeline::columns() const {
  if (!graph_->lists()) return {};
  const detail::Step& last = graph_->steps().back();
  return last.op->columns(last);
}

bool Pipeline::is_random() const {
  return graph_->is_random();
}

bool Pipeline::needs_input() const {
  return graph_->needs_input();
}

}  // namespace pixfuse
