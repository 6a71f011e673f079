#pragma once

#include <memory>
#include <optional>

#include <pixfuse/pipeline.hpp>

#include "ops/graph.hpp"

namespace pixfuse::detail {

/// What a plan is made for, besides the pipeline and the formats of its named inputs.
struct PlanKey {
  Format input;
  std::optional<Format> output;  ///< Without it, the result keeps its own format.
  /// Whether lookups may stand for instructions that take named numbers. Filling them in takes
  /// microseconds, which is too long for a GPU batch whose items each have their own numbers.
  bool looks_up_named_numbers = true;

  bool operator==(const PlanKey&) const = default;
};

/// A plan, with the values of one item.
struct Planned {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const ItemValues> values;
};

/// The item that a single run is. Without the input's size, the plan only tells formats and stages.
inline Item item_of(const RunOptions& options, std::optional<Size> size = std::nullopt) {
  return {.numbers = &options.numbers, .inputs = &options.inputs, .size = size};
}

/// Finds a plan that serves the item among those lately made from the pipeline, or else makes one.
/// The latest items' values are kept too, with their weights' copies on a GPU, unless the item is
/// in a batch. The values have their lookups.
Planned plan_for(const Graph& graph, const PlanKey& key, const Item& item);

/// Whether the item's named inputs have the formats that the plan was made for.
bool has_named_formats(const Plan& plan, const Item& item);
/// Whether the item's inputs have the sizes that the values were computed for.
bool has_input_sizes(const Planned& planned, const Item& item);

/// The item's values for a plan that was made for its formats, or null if it needs another plan.
/// They lack their lookups if those depend on named numbers. The caller provides the default
/// floating-point environment.
std::shared_ptr<ItemValues> values_for(const Plan& plan, const Item& item);

}  // namespace pixfuse::detail
