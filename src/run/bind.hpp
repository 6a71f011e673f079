#pragma once

#include <optional>

#include <pixfuse/image.hpp>
#include <pixfuse/pipeline.hpp>

#include "ir/binding.hpp"
#include "run/plan_cache.hpp"

namespace pixfuse::detail {

// Binding joins a plan to the views that it runs on. Each `bind_for_` function checks a caller's
// views, finds a plan for them, and returns the binding.

/// Binds a run from one of the caller's views to another.
Binding bind_for_run(const Pipeline& pipeline, const View& input, const View& output,
                     const RunOptions& options);

/// Binds a run whose output is yet to be allocated, so the result's view has no data. Without a
/// `format`, the result keeps its own.
Binding bind_for_new_image(const Pipeline& pipeline, const View& input, const RunOptions& options,
                           std::optional<Format> format = {});

/// Binds a measurement that writes its numbers to `values`.
Binding bind_for_measuring(const Pipeline& pipeline, const View& input, const Values& values,
                           const RunOptions& options);

/// Binds a listing that writes its count and its rows to `buffer`.
Binding bind_for_listing(const Pipeline& pipeline, const View& input, const Values& buffer,
                         const RunOptions& options);

/// Binds a pipeline only to learn its pictures' sizes, so the caller's views needn't have data. The
/// result's view has none, and the others may hold placeholder addresses. Without a `format`, the
/// result keeps its own.
Binding bind_for_sizing(const Pipeline& pipeline, const View& input, const RunOptions& options,
                        std::optional<Format> format = {});

/// Binds the views that `Pipeline::prepare` takes. The binding may hold placeholder addresses.
Binding bind_for_preparing(const Pipeline& pipeline, const View& input,
                           const std::optional<View>& output, const RunOptions& options);

/// Joins a plan to views that have been checked, and whose formats it was made for. Throws if their
/// sizes don't agree. Without an `output`, the result's view has no data.
Binding bind_views(Planned planned, const View& input, const View* output, const NamedViews& named);

/// Joins a plan with made-up sizes to packed views without data, for describing its stages.
Binding bind_made_up(Planned planned);

/// Allocates the blank image that `Pipeline::operator()` fills and returns.
Image new_image_for(const Pipeline& pipeline, const View& input, const RunOptions& options);

}  // namespace pixfuse::detail
