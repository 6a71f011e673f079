#pragma once

#include <optional>

#include <pixfuse/image.hpp>
#include <pixfuse/pipeline.hpp>

#include "ir/binding.hpp"
#include "run/plan_cache.hpp"

namespace pixfuse::detail {

// Each of these checks a caller's views, finds a plan for them, and joins the two.

/// For a run from one view to another.
Binding bind_for_run(const Pipeline& pipeline, const View& input, const View& output,
                     const RunOptions& options);

/// For a run into a new image, of the result's own format by default. The output has no data.
Binding bind_for_new_image(const Pipeline& pipeline, const View& input, const RunOptions& options,
                           std::optional<Format> format = {});

Binding bind_for_measuring(const Pipeline& pipeline, const View& input, const Values& values,
                           const RunOptions& options);

/// For learning sizes, from views that needn't have data. The output has none, and the binding's
/// other views may point at nothing. The result has the format `format`, or else its own.
Binding bind_for_sizing(const Pipeline& pipeline, const View& input, const RunOptions& options,
                        std::optional<Format> format = {});

/// For the views that `Pipeline::prepare` takes. The binding's views may point at nothing.
Binding bind_for_preparing(const Pipeline& pipeline, const View& input,
                           const std::optional<View>& output, const RunOptions& options);

/// Joins a plan to views that have been checked, and whose formats it was made for. It checks the
/// sizes against each other. Without an `output`, that view has no data.
Binding bind_views(Planned planned, const View& input, const View* output, const NamedViews& named);

/// Joins a plan with made-up sizes to packed views without data, for describing its stages.
Binding bind_made_up(Planned planned);

/// The image, still blank, that `Pipeline::operator()` returns.
Image new_image_for(const Pipeline& pipeline, const View& input, const RunOptions& options);

}  // namespace pixfuse::detail
