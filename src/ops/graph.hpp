#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <pixfuse/pipeline.hpp>

#include "ir/plan.hpp"
#include "ops/step.hpp"

namespace pixfuse::detail {

/// These count the steps that make second pictures too.
inline constexpr std::size_t max_steps = 256;
inline constexpr int max_branch_depth = 32;

/// What a `Pipeline` holds: checked steps, and the plans lately made from them.
class Graph {
 public:
  explicit Graph(std::vector<Step> steps);

  static const Graph& of(const Pipeline& pipeline) { return *pipeline.graph_; }
  static Pipeline make_pipeline(std::vector<Step> steps);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  [[nodiscard]] bool measures() const { return !steps_.empty() && steps_.back().op->measures; }
  [[nodiscard]] bool needs_input() const { return needs_input_; }
  /// Throws if it does.
  void require_source() const;
  /// Throws unless the pipeline ends in a picture.
  void require_picture() const;
  /// Throws unless it ends in numbers.
  void require_numbers() const;

  /// Without an `output` format, the result keeps its own. Only the numbers of `options`, and the
  /// formats and sizes of its inputs, matter. A plan that is to be run needs the input's size.
  std::shared_ptr<const Plan> plan(Format input, std::optional<Format> output,
                                   const RunOptions& options,
                                   std::optional<Size> size = std::nullopt) const;

 private:
  struct CachedPlan {
    Format input;
    std::optional<Format> output;
    Numbers numbers;
    std::vector<Size> sizes;  // Of all inputs, if the plan depends on them.
    std::shared_ptr<const Plan> plan;
  };

  std::vector<Step> steps_;
  bool needs_input_;
  mutable std::mutex cache_mutex_;
  mutable std::vector<CachedPlan> cache_;
};

/// Adds steps to a plan.
void lower_steps(const std::vector<Step>& steps, const Numbers& numbers, Planner& planner);

/// The pipeline, for an s16 input whose white is 255, as an earlier `sobel` left it.
Pipeline on_8_bit_levels(const Pipeline& pipeline);

/// Calls `visit` for each step, those that make second pictures included.
void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit);

/// The pipeline of one step, with arguments for its first parameters. Checks them.
Pipeline single_step(std::string_view name, std::vector<Argument> arguments = {});

}  // namespace pixfuse::detail
