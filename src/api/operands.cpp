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
  View fill(const View& view, std::string_view role) {
    View anywhere = view;
    for (Plane& plane : anywhere.planes) {
      if (plane.data == nullptr)
        plane = {at(UINTPTR_MAX / 2),      SIZE_MAX,          plane.row_stride_bytes,
                 plane.pixel_stride_bytes, plane.subsample_x, plane.subsample_y};
    }
    View result = checked_view(anywhere, role);
    for (int i = 0; i < plane_count(result); ++i) {
      if (view.planes[i].data != nullptr) continue;
      const Extent extent = extent_of(result, result.planes[i]);
      result.planes[i].data = at(next_ + (UINTPTR_MAX / 2 - extent.begin));
      next_ += (extent.end - extent.begin + alignment) / alignment * alignment;
    }
    return result;
  }

  /// For a measurement's numbers.
  static double* values() { return static_cast<double*>(at(alignment)); }

 private:
  static constexpr std::uintptr_t alignment = 256;

  static void* at(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // Past any numbers, and in 64 bits past all real memory too.
  std::uintptr_t next_ = (UINTPTR_MAX >> 8) + 1;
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
  const View source = placeholders.fill(input, "input");
  RunOptions filled = options;
  for (auto& [name, view] : filled.inputs) view = placeholders.fill(view, "$" + name);
  if (output)
    return operands_for_run(pipeline, source, placeholders.fill(*output, "output"), filled);
  if (pipeline.measures()) {
    return operands_for_measuring(pipeline, source, {Placeholders::values(), SIZE_MAX}, filled);
  }
  const View result =
      packed_view(source.width, source.height, pipeline.output_format(source.format, filled),
                  source.memory == Memory::cuda ? Memory::cuda : Memory::host);
  return operands_for_run(pipeline, source, placeholders.fill(result, "output"), filled);
}

}  // namespace pixfuse::detail
