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

int choose_gpu(const View& input, const View& output, std::optional<int> chosen) {
  for (const auto& [view, role] : {std::pair{&input, "input"}, std::pair{&output, "output"}}) {
    const std::optional<int> holder = locate(*view, role);
    if (holder && chosen && holder != chosen) {
      fail(ErrorCode::invalid_argument, "{}: it lies on cuda:{}, but the run is on cuda:{}", role,
           *holder, *chosen);
    }
    if (holder) chosen = holder;
  }
  return chosen.value_or(0);
}

Handle choose_stream(const Gpu& gpu, const View& input, const View& output,
                     const Request& request) {
  if (!request.stream) {
    // The null stream follows whatever the caller last did to device memory on a blocking stream.
    return input.memory == Memory::host && output.memory == Memory::host ? per_thread_stream()
                                                                         : nullptr;
  }
  const Driver& cu = driver();
  Handle context = nullptr;
  cu.check(cu.cuStreamGetCtx(*request.stream, &context), "identify the stream");
  if (context != gpu.context()) {
    fail(ErrorCode::invalid_argument,
         "stream: it belongs to another GPU or context; it must be one of the primary context of "
         "the "
         "GPU that runs the pipeline");
  }
  return *request.stream;
}

// One call's work. Everything that can be refused, allocated or compiled is, before a pixel moves.
class Run {
 public:
  Run(Gpu& gpu, Handle stream)
      : driver_(driver()), gpu_(gpu), stream_(stream), scratch_(gpu, stream) {}

  void prepare(std::span<const Stage> stages, const View& input, const View& output) {
    input_ = input.memory == Memory::cuda ? input : scratch_.mirror(input);
    output_ = output.memory == Memory::cuda ? output : scratch_.mirror(output);
    View source = input_;
    // With several stages, the input has been read before the output is written.
    if (stages.size() == 1 && needs_copy_of_input(stages, input_, output_)) {
      source = scratch_.image(input.width, input.height, input.format);
      add(copy_stage(input.format), input_, source);
    }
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

  void upload(const View& input) {
    if (input.memory != Memory::cuda) transfer(input, input_, stream_);
  }

  void launch() {
    for (Ready& ready : ready_) {
      for (Launch& launch : ready.schedule.launches) {
        launch.arguments.scratch = shared_scratch_;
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
    Schedule schedule = schedule_stage(stage, source, target, gpu_.info().multiprocessors);
    const std::vector<Handle>& functions = gpu_.functions(schedule.kernel);
    shared_scratch_bytes_ = std::max(shared_scratch_bytes_, schedule.scratch_bytes);
    ready_.push_back({std::move(schedule), &functions});
  }

  const Driver& driver_;
  Gpu& gpu_;
  Handle stream_;
  Scratch scratch_;
  View input_;
  View output_;
  std::vector<Ready> ready_;
  std::int64_t shared_scratch_bytes_ = 0;
  unsigned char* shared_scratch_ = nullptr;
};

}  // namespace

void run(std::span<const Stage> stages, const View& input, const View& output,
         const Request& request) {
  Timing* const timing = request.timing;
  std::optional<Stopwatch> stopwatch;
  if (timing != nullptr) stopwatch.emplace();
  const int index = choose_gpu(input, output, request.gpu);
  Gpu& gpu = Gpu::get(index);
  ContextScope scope(gpu.context());
  {
    Run run(gpu, choose_stream(gpu, input, output, request));
    const auto end_phase = [&](double Timing::*phase) {
      if (timing == nullptr) return;
      run.wait();
      timing->*phase += stopwatch->lap_ms();
    };
    end_phase(&Timing::startup_ms);
    run.prepare(stages, input, output);
    end_phase(&Timing::compile_ms);
    run.upload(input);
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
