#include "cuda/executor.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.hpp"
#include "core/stopwatch.hpp"
#include "core/view.hpp"
#include "cuda/gpu.hpp"
#include "cuda/memory.hpp"
#include "cuda/pointers.hpp"
#include "cuda/schedule.hpp"

namespace pixfuse::detail::cuda {
namespace {

int choose_gpu(const View& input, const View& output, std::string_view output_role,
               const NamedViews& named, std::optional<int> chosen) {
  const auto consider = [&](const View& view, std::string_view role) {
    const std::optional<int> holder = locate(view, role);
    if (holder && chosen && holder != chosen) {
      fail(ErrorCode::invalid_argument, "{}: it lies on cuda:{}, but the run is on cuda:{}", role,
           *holder, *chosen);
    }
    if (holder) chosen = holder;
  };
  consider(input, "input");
  consider(output, output_role);
  for (const auto& [name, view] : named) consider(view, "$" + name);
  return chosen.value_or(0);
}

Handle choose_stream(const Gpu& gpu, const View& input, const View& output, const NamedViews& named,
                     const Request& request) {
  if (!request.stream) {
    // The null stream follows whatever the caller last did to device memory on a blocking stream.
    const auto is_ordinary = [](const View& view) { return view.memory == Memory::host; };
    return all_views(input, output, named, is_ordinary) ? per_thread_stream() : nullptr;
  }
  const Driver& cu = driver();
  Handle context = nullptr;
  cu.check(cu.cuStreamGetCtx(*request.stream, &context), "identify the stream");
  if (context != gpu.context()) {
    fail(ErrorCode::invalid_argument,
         "stream: it belongs to another GPU or context; it must be one of the primary context of "
         "the GPU that runs the pipeline");
  }
  return *request.stream;
}

// One call's work. Everything that can be refused, allocated or compiled is, before a pixel moves.
class Run {
 public:
  Run(Gpu& gpu, Handle stream)
      : driver_(driver()), gpu_(gpu), stream_(stream), scratch_(gpu, stream) {}

  /// A run that can only be prepared.
  explicit Run(Gpu& gpu) : driver_(driver()), gpu_(gpu), stream_(nullptr) {}

  void prepare(std::span<const Stage> stages, const View& input, const View& output,
               const NamedViews& named) {
    const auto on_gpu = [&](const View& view) {
      return view.memory == Memory::cuda ? view : scratch_.mirror(view);
    };
    const auto apart_from_output = [&](const View& view) {
      if (!needs_copy_of_input(stages.last(1), view, output_)) return view;
      const View copy = scratch_.image(view.width, view.height, view.format);
      add(copy_stage(view.format), view, copy);
      return copy;
    };
    input_ = on_gpu(input);
    output_ = on_gpu(output);
    for (const auto& [name, view] : named)
      readable_[name] = apart_from_output(named_[name] = on_gpu(view));
    // With several stages, the input has been read before the output is written.
    View source = stages.size() == 1 ? apart_from_output(input_) : input_;
    // Two images are written in turn, so long as the format stays the same.
    std::array<View, 2> between{};
    for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
      View& target = between[i % 2];
      if (i < 2 || target.format != stages[i].output) {
        target = scratch_.image(input.width, input.height, stages[i].output);
      }
      add(stages[i], source, target);
      source = target;
    }
    add(stages.back(), source, output_);
    if (shared_scratch_bytes_ > 0) shared_scratch_ = scratch_.allocate(shared_scratch_bytes_);
  }

  void upload(const View& input, const NamedViews& named) {
    if (input.memory != Memory::cuda) transfer(input, input_, stream_);
    for (const auto& [name, view] : named) {
      if (view.memory != Memory::cuda) transfer(view, named_.at(name), stream_);
    }
  }

  void launch() {
    void* const cells = zeroed_cells(ready_.back().schedule.zeroed_bytes);
    for (Ready& ready : ready_) {
      for (Launch& launch : ready.schedule.launches) {
        launch.arguments.scratch = shared_scratch_;
        launch.arguments.reduce.cells = static_cast<unsigned long long*>(cells);
        void* parameter = &launch.arguments;
        driver_.check(driver_.cuLaunchKernel((*ready.functions)[launch.entry], launch.blocks,
                                             ready.schedule.layers, 1, launch.threads, 1, 1,
                                             launch.shared_bytes, stream_, &parameter, nullptr),
                      "launch a kernel");
      }
    }
  }

  void download(const View& output) {
    if (output.memory != Memory::cuda) transfer(output_, output, stream_);
    scratch_.release();
  }

  void wait() const { driver_.check(driver_.cuStreamSynchronize(stream_), "finish its work"); }

 private:
  struct Ready {
    Schedule schedule;
    const std::vector<Handle>* functions;
  };

  void add(const Stage& stage, const View& source, const View& target) {
    Schedule schedule = schedule_stage(stage, source, target, gpu_.info().multiprocessors,
                                       stage.other_in(readable_));
    const std::vector<Handle>& functions = gpu_.functions(schedule.kernel);
    shared_scratch_bytes_ = std::max(shared_scratch_bytes_, schedule.scratch_bytes);
    ready_.push_back({std::move(schedule), &functions});
  }

  void* zeroed_cells(std::int64_t size_bytes) {
    if (size_bytes == 0) return nullptr;
    if (void* const kept = gpu_.zeroed_cells().find(gpu_.pool(), stream_, size_bytes)) return kept;
    void* const cells = scratch_.allocate(size_bytes);
    driver_.check(driver_.cuMemsetD8Async(cells, 0, size_bytes, stream_), "clear memory");
    return cells;
  }

  const Driver& driver_;
  Gpu& gpu_;
  Handle stream_;
  Scratch scratch_;
  View input_;
  View output_;
  NamedViews named_;
  NamedViews readable_;  // The same, or copies of those that the output overlaps.
  std::vector<Ready> ready_;
  std::int64_t shared_scratch_bytes_ = 0;
  unsigned char* shared_scratch_ = nullptr;
};

}  // namespace

void run(std::span<const Stage> stages, const View& input, const View& output,
         const NamedViews& named, const Request& request) {
  Timing* const timing = request.timing;
  std::optional<Stopwatch> stopwatch;
  if (timing != nullptr) stopwatch.emplace();
  const int index = choose_gpu(input, output, stages.back().output_role(), named, request.gpu);
  Gpu& gpu = Gpu::get(index);
  ContextScope scope(gpu.context());
  {
    Run run(gpu, choose_stream(gpu, input, output, named, request));
    const auto end_phase = [&](double Timing::*phase) {
      if (timing == nullptr) return;
      run.wait();
      timing->*phase += stopwatch->lap_ms();
    };
    end_phase(&Timing::startup_ms);
    run.prepare(stages, input, output, named);
    end_phase(&Timing::compile_ms);
    run.upload(input, named);
    end_phase(&Timing::transfer_ms);
    run.launch();
    end_phase(&Timing::compute_ms);
    run.download(output);
    end_phase(&Timing::transfer_ms);
    if (request.waits) run.wait();
  }
  scope.leave();
  if (timing != nullptr) timing->device = fmt::format("cuda:{} ({})", index, gpu.info().name);
}

void prepare(std::span<const Stage> stages, const View& input, const View& output,
             const NamedViews& named, int gpu_index) {
  Gpu& gpu = Gpu::get(gpu_index);
  ContextScope scope(gpu.context());
  Run(gpu).prepare(stages, input, output, named);
  scope.leave();
}

void wait_for(void* stream) {
  const Driver* const cu = driver_if_loaded();
  if (cu == nullptr) return;
  const auto wait = [&] {
    cu->check(cu->cuStreamSynchronize(stream), "finish the stream's earlier work");
  };
  if (!is_default_stream(stream)) return wait();
  // The earlier work may be the caller's, in the thread's current context if it has one, or ours.
  if (Handle current = nullptr; cu->cuStreamGetCtx(stream, &current) == success) wait();
  for (Handle context : Gpu::live_contexts()) {
    ContextScope scope(context);
    wait();
    scope.leave();
  }
}

std::string describe(const Stage& stage) {
  constexpr int side = 2048;
  constexpr int multiprocessors = 128;
  const Schedule schedule =
      schedule_stage(stage, packed_view(side, side, stage.input, Memory::cuda),
                     packed_view(side, side, stage.output, Memory::cuda), multiprocessors);
  return std::string(schedule.kernel.skeleton->method);
}

}  // namespace pixfuse::detail::cuda
