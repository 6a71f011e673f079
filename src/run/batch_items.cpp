#include "run/batch_items.hpp"

#include <algorithm>

#include "backend/cuda/executor.hpp"
#include "base/fail.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "image/check_view.hpp"
#include "image/view.hpp"
#include "ops/graph.hpp"
#include "run/execute.hpp"

namespace pixfuse::detail {
namespace {

using Place = CheckedBatch::Place;

Place place_for(const Graph& graph, std::span<const BatchItem> items, const RunOptions& options) {
  std::size_t views = 0;
  std::size_t on_gpus = 0;
  const auto count = [&](const View& view) {
    ++views;
    on_gpus += view.memory == Memory::cuda ? 1 : 0;
  };
  for (const auto& [name, view] : options.inputs) count(view);
  for (const BatchItem& item : items) {
    if (graph.needs_input()) count(item.input);
    count(item.output);
    for (const auto& [name, view] : item.inputs) count(view);
  }
  if (items.empty() || options.device.kind == Device::Kind::cpu) return Place::cpu;
  if (on_gpus == views) return Place::one_gpu;
  return on_gpus == 0 && options.device.kind == Device::Kind::automatic ? Place::cpu
                                                                        : Place::each_its_own;
}

View cropped_and_flipped(const BatchItem& item) {
  View view = checked_view(item.input, "input");
  if (const auto& crop = item.crop) view = view.region(crop->x, crop->y, crop->width, crop->height);
  if (is_yuv420(view.format) && ((item.flip_horizontal && view.width % 2 != 0) ||
                                 (item.flip_vertical && view.height % 2 != 0))) {
    fail(ErrorCode::invalid_argument,
         "input: it is a 4:2:0 frame of {}x{}; a side that is flipped must be even", view.width,
         view.height);
  }
  for (Plane& plane : planes_of(view)) {
    plane.data = address_of(plane, item.flip_horizontal ? columns_of(view, plane) - 1 : 0,
                            item.flip_vertical ? rows_of(view, plane) - 1 : 0);
    if (item.flip_horizontal) plane.pixel_stride_bytes = -plane.pixel_stride_bytes;
    if (item.flip_vertical) plane.row_stride_bytes = -plane.row_stride_bytes;
  }
  return view;
}

// Plans items one after another. Planning takes far longer than all else that an item needs, so an
// item has the plan of the one before where it can.
class ItemPlanner {
 public:
  /// `refits` says that the back end takes an item's own resizing.
  ItemPlanner(const Graph& graph, const RunOptions& options, bool refits)
      : graph_(graph), shared_(options), refits_(refits) {}

  /// For another thread. Its items count their own references to the plan, so that the threads
  /// don't contend for one count.
  [[nodiscard]] ItemPlanner twin() const {
    ItemPlanner copy = *this;
    copy.plan_ = {std::make_shared<std::shared_ptr<const Plan>>(plan_), plan_.get()};
    return copy;
  }

  Item plan(const BatchItem& item) {
    const View input = graph_.needs_input() ? cropped_and_flipped(item) : View{};
    const View output = checked_destination(item.output, "output");
    const Size size{input.width, input.height};
    if (!serves(item, size)) {
      own_.numbers = item.numbers;
      own_.inputs = item.inputs;
      own_.numbers.insert(shared_.numbers.begin(), shared_.numbers.end());
      own_.inputs.insert(shared_.inputs.begin(), shared_.inputs.end());
      plan_ = graph_.plan(input.format, output.format, own_, size);
      planned_ = &item;
      size_ = size;
    }
    Item result{plan_, with_views(plan_, input, &output, own_).views};
    if (size != size_ && refits_ && plan_->resizing) result.resizing = resizing_for(*plan_, size);
    return result;
  }

 private:
  [[nodiscard]] bool serves(const BatchItem& item, Size size) const {
    return planned_ != nullptr && item.input.format == planned_->input.format &&
           item.output.format == planned_->output.format && item.numbers == planned_->numbers &&
           item.inputs.empty() && planned_->inputs.empty() &&
           (size == size_ || !plan_->depends_on_size || (refits_ && plan_->resizing));
  }

  static Resampling resizing_for(const Plan& plan, Size size) {
    Resizing resizing = plan.resizing.value();
    resizing.across.from = size.width;
    resizing.down.from = size.height;
    Resampling filter = remembered_resampling_for(resizing);
    for (const Stage& stage : plan.stages) {
      const auto* const planned = stage.filter_as<Resampling>();
      if (planned != nullptr && planned->is_plans_resizing)
        static_cast<Neighbourhood&>(filter) = *planned;
    }
    return filter;
  }

  const Graph& graph_;
  const RunOptions& shared_;
  bool refits_;
  // As of the item that the plan was made for.
  const BatchItem* planned_ = nullptr;
  RunOptions own_;
  Size size_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace

CheckedBatch check_batch(const Pipeline& pipeline, std::span<const BatchItem> items,
                         const RunOptions& options) {
  const Graph& graph = Graph::of(pipeline);
  if (graph.measures()) {
    fail(ErrorCode::invalid_pipeline,
         "the pipeline ends with {}, which yields numbers, but a batch makes pictures; call "
         "measure_into for each",
         graph.steps().back().op->name);
  }
  check_device(options.device);
  check_threads(options.threads);
  CheckedBatch batch{std::vector<Item>(items.size()), place_for(graph, items, options)};
  std::optional<int> gpu;
  if (options.device.kind == Device::Kind::cuda) gpu = options.device.index;

  // Returns the GPU that holds the last item.
  const auto check = [&](ItemPlanner& planner, std::size_t begin, std::size_t end,
                         OverlapCheck& overlaps) {
    std::vector<cuda::Allocation> allocations;
    std::optional<int> holder;
    for (std::size_t i = begin; i < end; ++i) {
      naming_one("item", i, [&] {
        const Item& item = batch.items[i] = planner.plan(items[i]);
        overlaps.add(item, i);
        if (batch.place == Place::cpu) {
          check_cpu_can_reach(*item.plan, item.views);
        } else {
          holder = cuda::find_gpu(*item.plan, item.views, gpu, allocations);
        }
      });
    }
    return holder;
  };
  if (items.empty()) return batch;
  ItemPlanner first(graph, options, batch.place == Place::one_gpu);
  constexpr int grain = cuda::tuning::batch_grain;
  OverlapCheck all;
  std::vector<OverlapCheck> overlaps(ceil_div(items.size() - 1, grain));
  if (const std::optional<int> holder = check(first, 0, 1, all); batch.place == Place::one_gpu)
    gpu = holder;
  batch.gpu = gpu.value_or(0);
  parallel_ranges(items.size() - 1, grain, thread_count(options.threads),
                  [&](std::size_t begin, std::size_t end) {
                    ItemPlanner planner = first.twin();
                    check(planner, begin + 1, end + 1, overlaps[begin / grain]);
                  });
  for (const OverlapCheck& part : overlaps) all.add(part);
  batch.in_turn = all.items_meet();
  return batch;
}

}  // namespace pixfuse::detail
