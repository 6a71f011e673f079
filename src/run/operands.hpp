#pragma once

#include <memory>
#include <optional>

#include <pixfuse/pipeline.hpp>

#include "ir/plan.hpp"

namespace pixfuse::detail {

/// A run's plan and views, checked against each other.
struct Operands {
  std::shared_ptr<const Plan> plan;
  Views views;
};

/// For a run into a new image, of the result's own format by default. The output has no data.
Operands operands_for_new_image(const Pipeline& pipeline, const View& input,
                                const RunOptions& options, std::optional<Format> format = {});

/// The image, still blank, that `Pipeline::operator()` returns.
Image new_image_for(const Pipeline& pipeline, const View& input, const RunOptions& options);

Operands operands_for_run(const Pipeline& pipeline, const View& input, const View& output,
                          const RunOptions& options);

/// With checked views, and a plan for their formats. Without an output, its view has no data.
Operands with_views(std::shared_ptr<const Plan> plan, const View& input, const View* output,
                    const RunOptions& options);

Operands operands_for_measuring(const Pipeline& pipeline, const View& input, const Values& values,
                                const RunOptions& options);

/// Without an output. The views that it returns may point at nothing.
Operands operands_for_sizing(const Pipeline& pipeline, const View& input,
                             const RunOptions& options);

/// As `Pipeline::prepare` takes them. The views that it returns may point at nothing.
Operands operands_for_preparing(const Pipeline& pipeline, const View& input,
                                const std::optional<View>& output, const RunOptions& options);

}  // namespace pixfuse::detail
