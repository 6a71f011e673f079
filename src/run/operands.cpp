#include "run/operands.hpp"

#include <cstdint>

#include "backend/cuda/runtime/pointers.hpp"
#include "base/fail.hpp"
#include "image/check_view.hpp"
#include "image/view.hpp"
#include "ir/constant_table.hpp"
#include "ops/graph.hpp"
#include "run/placeholders.hpp"

namespace pixfuse::detail {
namespace {

using Kind = Picture::Kind;

View part_of(const View& view, const Picture& picture) {
  View part = picture.part == Picture::Part::whole  ? view
              : picture.part == Picture::Part::luma ? plane_as_gray(view, 0)
                                                    : chroma_of(view);
  part.format = picture.stage_format();
  return part;
}

void check_sizes(const Plan& plan, const Views& views) {
  for (const SizeCheck& check : plan.size_checks) {
    const View& second = views[check.second];
    const View& own = views[check.own];
    if (second.width != own.width || second.height != own.height) {
      fail(ErrorCode::invalid_argument, "{}: it is {}x{}, but the picture it meets is {}x{}",
           check.role, second.width, second.height, own.width, own.height);
    }
  }
  for (const Stage& stage : plan.stages) {
    if (const View& source = views[stage.source];
        stage.filter_as<Hysteresis>() != nullptr &&
        std::int64_t{source.width} * source.height > INT32_MAX) {
      fail(ErrorCode::limit_exceeded, "canny: the picture is {}x{}; it may have {} pixels",
           source.width, source.height, INT32_MAX);
    }
    if (!stage.tabulation || stage.tabulation->rule != math::Rule::clahe) continue;
    const auto [width, height] =
        math::tile_size(*stage.tabulation, views[stage.source].width, views[stage.source].height);
    if (std::int64_t{width} * height > INT32_MAX) {
      fail(ErrorCode::limit_exceeded,
           "clahe: a tile is {}x{}; it may have {} pixels, so use more tiles", width, height,
           INT32_MAX);
    }
  }
}

View checked_input(const Graph& graph, const View& input) {
  return graph.needs_input() ? checked_view(input, "input") : View{};
}

std::shared_ptr<const Plan> plan_for(const Graph& graph, const View& input,
                                     std::optional<Format> output, const RunOptions& options) {
  return graph.plan(input.format, output, options, Size{input.width, input.height});
}

}  // namespace

Operands with_views(std::shared_ptr<const Plan> plan, const View& input, const View* output,
                    const RunOptions& options) {
  Views views;
  views.reserve(plan->pictures.size());
  for (const Picture& picture : plan->pictures) {
    if (picture.kind == Kind::input) {
      views.push_back(part_of(input, picture));
    } else if (picture.kind == Kind::named) {
      views.push_back(
          part_of(checked_view(options.inputs.at(picture.name), "$" + picture.name), picture));
    } else if (picture.table) {
      views.push_back(picture.table->view());
    } else {
      const std::int32_t width =
          picture.like == no_picture ? picture.width : views[picture.like].width;
      const std::int32_t height =
          picture.like == no_picture ? picture.height : views[picture.like].height;
      if (picture.kind != Kind::output || output == nullptr) {
        if (!picture.holds_numbers) check_shape(width, height, picture.format, "image");
        views.push_back(packed_view(width, height, picture.stage_format(), Memory::host));
      } else if (output->width == width && output->height == height) {
        views.push_back(part_of(*output, picture));
      } else {
        fail(ErrorCode::invalid_argument, "output: it is {}x{}, but the result is {}x{}",
             output->width, output->height, width, height);
      }
    }
  }
  check_sizes(*plan, views);
  return {std::move(plan), std::move(views)};
}

Operands operands_for_new_image(const Pipeline& pipeline, const View& input,
                                const RunOptions& options, std::optional<Format> format) {
  const Graph& graph = Graph::of(pipeline);
  const View source = checked_input(graph, input);
  graph.require_picture();
  return with_views(plan_for(graph, source, format, options), source, nullptr, options);
}

Image new_image_for(const Pipeline& pipeline, const View& input, const RunOptions& options) {
  const Operands job = reporting_allocation_failure(
      [&] { return operands_for_new_image(pipeline, input, options); });
  const Device home = !pipeline.needs_input() ? options.device
                      : input.memory == Memory::cuda
                          ? pixfuse::cuda(*cuda::locate(job.views[0], "input"))
                          : pixfuse::cpu();
  const View& size = job.views[job.plan->result];
  Image result(size.width, size.height, job.plan->output_format(), home, job.plan->layout);
  result.metadata().has_8_bit_levels = job.plan->outcome.has_8_bit_levels;
  return result;
}

Operands operands_for_run(const Pipeline& pipeline, const View& input, const View& output,
                          const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  graph.require_picture();
  const View source = checked_input(graph, input);
  const View target = checked_destination(output, "output");
  return with_views(plan_for(graph, source, target.format, options), source, &target, options);
}

Operands operands_for_measuring(const Pipeline& pipeline, const View& input, const Values& values,
                                const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  graph.require_numbers();
  const View source = checked_input(graph, input);
  std::shared_ptr<const Plan> plan = plan_for(graph, source, std::nullopt, options);
  const int count = plan->value_count;
  if (values.capacity < static_cast<std::size_t>(count)) {
    fail(ErrorCode::invalid_argument, "values: {} of {} gives {} number{}, but the capacity is {}",
         graph.steps().back().op->name,
         to_string(plan->stages.back().measurement ? plan->stages.back().work : source.format),
         count, count == 1 ? "" : "s", values.capacity);
  }
  if (values.data == nullptr ||
      reinterpret_cast<std::uintptr_t>(values.data) % alignof(void*) != 0) {
    fail(ErrorCode::invalid_argument,
         "values: the address is {}; it must be that of an array of doubles",
         values.data == nullptr ? "null" : "misaligned");
  }
  // As one row they can be longer than an image may be.
  View column = packed_view(sizeof(double), count, gray8, values.memory);
  column.planes[0].data = values.data;
  const View row = as_one_row(checked_view(column, "values"));
  return with_views(std::move(plan), source, &row, options);
}

Operands operands_for_sizing(const Pipeline& pipeline, const View& input,
                             const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  Placeholders placeholders;
  const View source = graph.needs_input() ? placeholders.fill(input, "input") : View{};
  const RunOptions filled = placeholders.fill(options);
  return with_views(plan_for(graph, source, std::nullopt, filled), source, nullptr, filled);
}

Operands operands_for_preparing(const Pipeline& pipeline, const View& input,
                                const std::optional<View>& output, const RunOptions& options) {
  Placeholders placeholders;
  const View source = pipeline.needs_input() ? placeholders.fill(input, "input") : View{};
  const RunOptions filled = placeholders.fill(options);
  if (output)
    return operands_for_run(pipeline, source, placeholders.fill(*output, "output"), filled);
  if (pipeline.measures()) {
    return operands_for_measuring(pipeline, source, {Placeholders::values(), SIZE_MAX}, filled);
  }
  const Operands job = operands_for_new_image(pipeline, source, filled);
  const View& size = job.views[job.plan->result];
  const bool on_gpu = pipeline.needs_input() ? source.memory == Memory::cuda
                                             : options.device.kind == Device::Kind::cuda;
  const View result = packed_view(nullptr, size.width, size.height, job.plan->output_format(),
                                  job.plan->layout, on_gpu ? Memory::cuda : Memory::host);
  return operands_for_run(pipeline, source, placeholders.fill(result, "output"), filled);
}

}  // namespace pixfuse::detail
