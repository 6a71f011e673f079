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
  /// Whether the plan is for a GPU batch whose items each have their own numbers. No lookup then
  /// stands for instructions that take those, since filling it in takes microseconds. And the plan
  /// has fences, so that items which drew different steps share launches.
  bool is_for_mixed_batch = false;

  bool operator==(const PlanKey&) const = default;
};

/// A plan, with the values of one item.
struct Planned {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const ItemValues> values;
};

/// Describes a single run as an item. Without the input's size, the plan that is made for it has
/// the right formats and stages, but made-up sizes.
inline Item item_of(const RunOptions& options, std::optional<Size> size = std::nullopt) {
  return {.numbers = &options.numbers,
          .inputs = &options.inputs,
          .size = size,
          .draw_key = draw_key_of(options.seed, options.epoch, options.index)};
}

/// Finds a plan that serves the item among the pipeline's recent plans, or else makes one. The
/// values that it returns include their lookups. Unless the item is in a batch, its values are
/// cached too, which keeps the device copies of their weights alive.
Planned plan_for(const Graph& graph, const PlanKey& key, const Item& item);

/// Whether the item's named inputs have the formats that the plan was made for.
bool has_named_formats(const Plan& plan, const Item& item);
/// Whether the item's inputs have the sizes that the values were computed for.
bool has_input_sizes(const Planned& planned, const Item& item);

/// Computes the item's values for a plan that was made for its formats, or returns null if the item
/// needs another plan. The values lack their lookups if those depend on named numbers. The caller
/// must have set the default floating-point environment.
std::shared_ptr<ItemValues> values_for(const Plan& plan, const Item& item);

}  // namespace pixfuse::detail
