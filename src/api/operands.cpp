#include "api/operands.hpp"

#include <cstdint>

#include "core/check_view.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/graph.hpp"

namespace pixfuse::detail {
namespace {

Operands with_named_inputs(Operands operands, const RunOptions& options) {
  for (const Stage& stage : *operands.plan) {
    if (!stage.other) continue;
    const std::string role = "$" + stage.other->name;
    const View view = checked_view(options.inputs.at(stage.other->name), role);
    if (view.width != operands.input.width || view.height != operands.input.height) {
      fail(ErrorCode::invalid_argument, "{}: it is {}x{}, but the picture it meets is {}x{}", role,
           view.width, view.height, operands.input.width, operands.input.height);
    }
    operands.named[stage.other->name] = view;
  }
  return operands;
}

// Gives planes without data an address of their own, aligned as an allocation is. Nothing reads it.
class Placeholders {
 public:
  View fill(View view) {
    for (Plane& plane : view.planes) {
      if (plane.data != nullptr) continue;
      plane.data = next();
      plane.size_bytes = spacing / 2;
    }
    return view;
  }

  void* next() {
    return reinterpret_cast<void*>(++count_ * spacing);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  static constexpr std::uintptr_t spacing = (UINTPTR_MAX >> 16) + 1;
  std::uintptr_t count_ = 0;
};

}  // namespace

Operands operands_for_run(const Pipeline& pipeline, const View& input, const View& output,
                          const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  graph.require_picture();
  const View source = checked_view(input, "input");
  const View target = checked_destination(output, "output");
  if (source.width != target.width || source.height != target.height) {
    fail(ErrorCode::invalid_argument, "output: it is {}x{}, but the result is {}x{}", target.width,
         target.height, source.width, source.height);
  }
  return with_named_inputs({graph.plan(source.format, target.format, options), source, target},
                           options);
}

Operands operands_for_measuring(const Pipeline& pipeline, const View& input, const Values& values,
                                const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  graph.require_numbers();
  const View source = checked_view(input, "input");
  std::shared_ptr<const Plan> plan = graph.plan(source.format, std::nullopt, options);
  const int count = plan->back().value_count();
  if (values.capacity < static_cast<std::size_t>(count)) {
    fail(ErrorCode::invalid_argument, "values: {} of {} gives {} number{}, but the capacity is {}",
         graph.steps().back().op->name, to_string(plan->back().work), count, count == 1 ? "" : "s",
         values.capacity);
  }
  if (values.data == nullptr ||
      reinterpret_cast<std::uintptr_t>(values.data) % alignof(void*) != 0) {
    fail(ErrorCode::invalid_argument,
         "values: the address is {}; it must be that of an array of doubles",
         values.data == nullptr ? "null" : "misaligned");
  }
  View row = packed_view(count * static_cast<int>(sizeof(double)), 1, gray8, values.memory);
  row.planes[0].data = values.data;
  return with_named_inputs({std::move(plan), source, checked_view(row, "values")}, options);
}

Operands operands_for_preparing(const Pipeline& pipeline, const View& input,
                                const std::optional<View>& output, const RunOptions& options) {
  Placeholders placeholders;
  const View source = checked_view(placeholders.fill(input), "input");
  RunOptions filled = options;
  for (auto& [name, view] : filled.inputs) view = placeholders.fill(view);
  if (output) return operands_for_run(pipeline, source, placeholders.fill(*output), filled);
  if (pipeline.measures()) {
    return operands_for_measuring(pipeline, source,
                                  {static_cast<double*>(placeholders.next()), SIZE_MAX}, filled);
  }
  const View result =
      packed_view(source.width, source.height, pipeline.output_format(source.format, filled),
                  source.memory == Memory::cuda ? Memory::cuda : Memory::host);
  return operands_for_run(pipeline, source, placeholders.fill(result), filled);
}

}  // namespace pixfuse::detail
