#include "cuda/executor.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "core/fail.hpp"
#include "core/stopwatch.hpp"
#include "core/view.hpp"
#include "cuda/gpu.hpp"
#include "cuda/memory.hpp"
#include "cuda/pointers.hpp"
#include "cuda/schedule.hpp"
#include "plan/table.hpp"

namespace pixfuse::detail::cuda {
namespace {

using Kind = Picture::Kind;

Handle choose_stream(const Gpu& gpu, const Plan& plan, const Views& views, const Request& request) {
  if (!request.stream) {
    // The null stream follows whatever the caller last did to device memory on a blocking stream.
    const auto is_ordinary = [](const View& view) { return view.memory == Memory::host; };
    return all_callers_views(plan, views, is_ordinary) ? per_thread_stream() : nullptr;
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
  Run(const Plan& plan, const Views& views, Gpu& gpu, Handle stream)
      : driver_(driver()),
        plan_(plan),
        given_(views),
        gpu_(gpu),
        stream_(stream),
        scratch_(gpu, stream) {}

  /// A run that can only be prepared.
  Run(const Plan& plan, const Views& views, Gpu& gpu)
      : driver_(driver()), plan_(plan), given_(views), gpu_(gpu), stream_(nullptr) {}

  void prepare(int gpu_index, const std::optional<TextureTarget>& texture) {
    texture_ = texture;
    Views views = given_;
    for (PictureId i = 0; i < std::ssize(views); ++i) {
      const Picture& picture = plan_.pictures[i];
      if (picture.table && plan_.is_fetched(i)) {
        views[i] = resident_view(*picture.table, gpu_index);
      } else if (picture.is_callers() && views[i].memory != Memory::cuda && !is_texture(i)) {
        views[i] = scratch_.mirror(views[i]);
        mirrors_.emplace_back(i, views[i]);
      }
    }
    for (PictureId i = 0; i < std::ssize(views); ++i) {
      if (plan_.pictures[i].kind > Kind::named || !needs_copy(plan_, views, i, false)) continue;
      const View copy = scratch_.image(views[i].width, views[i].height, views[i].format);
      add(copy_stage(copy.format), {views[i], copy}, gpu_index, false);
      views[i] = copy;
    }
    for (std::size_t i = 0; i < plan_.stages.size(); ++i) {
      const Stage& stage = plan_.stages[i];
      if (plan_.pictures[stage.target].kind == Kind::scratch) give_memory(views, i);
      frame_views(plan_, stage, views);
      add(stage, views, gpu_index, is_texture(stage.target));
    }
    if (shared_scratch_bytes_ > 0) shared_scratch_ = scratch_.allocate(shared_scratch_bytes_);
  }

  void upload() {
    for (const auto& [picture, mirror] : mirrors_) {
      if (plan_.pictures[picture].kind != Kind::output) transfer(given_[picture], mirror, stream_);
    }
  }

  void launch() {
    void* const cells = zeroed_cells();
    std::optional<MappedTexture> mapped;
    kernels::Plane texture{};
    if (texture_) {
      texture = kernels::texture_plane(mapped.emplace(*texture_->texture, stream_).surface(),
                                       texture_->is_bottom_first, given_[plan_.result].height);
    }
    kernels::LongArguments arguments;
    for (const auto& [schedule, functions] : ready_) {
      for (const Launch& launch : schedule.launches) {
        arguments.head = launch.arguments;
        arguments.head.scratch = shared_scratch_;
        arguments.head.reduce.cells = static_cast<unsigned long long*>(cells);
        if (schedule.kernel.target.is_texture) arguments.head.target[0] = texture;
        if (!schedule.words.empty()) {
          std::memcpy(
              reinterpret_cast<std::byte*>(&arguments) + offsetof(kernels::Arguments, words),
              schedule.words.data(), schedule.words.size() * sizeof(int));
        }
        void* parameter = &arguments;
        driver_.check(driver_.cuLaunchKernel((*functions)[launch.entry], launch.blocks,
                                             schedule.layers, 1, launch.threads, 1, 1,
                                             launch.shared_bytes, stream_, &parameter, nullptr),
                      "launch a kernel");
      }
    }
    if (mapped) mapped->finish();
  }

  void download() {
    for (const auto& [picture, mirror] : mirrors_) {
      if (plan_.pictures[picture].kind == Kind::output) transfer(mirror, given_[picture], stream_);
    }
    scratch_.release();
  }

  void wait() const { driver_.check(driver_.cuStreamSynchronize(stream_), "finish its work"); }

 private:
  struct Ready {
    Schedule schedule;
    const std::vector<Handle>* functions;
  };

  [[nodiscard]] bool is_texture(PictureId picture) const {
    return texture_ && picture == plan_.result;
  }

  // A stage's target takes the place of a spent picture of its shape, if there is one.
  void give_memory(Views& views, std::size_t stage) {
    const PictureId target = plan_.stages[stage].target;
    View& view = views[target];
    const auto spent = std::ranges::find_if(holders_, [&](PictureId picture) {
      const View& old = views[picture];
      return old.width == view.width && old.height == view.height && old.format == view.format &&
             plan_.is_spent(picture, stage - 1);
    });
    if (spent != holders_.end()) {
      view = views[std::exchange(*spent, target)];
    } else {
      view = scratch_.image(view.width, view.height, view.format);
      holders_.push_back(target);
    }
  }

  void add(const Stage& stage, const Views& views, int gpu_index, bool into_texture) {
    Schedule schedule = schedule_stage(stage, views, gpu_.info().multiprocessors, into_texture);
    zeroed_bytes_ = std::max(zeroed_bytes_, schedule.zeroed_bytes);
    const std::vector<Handle>& functions = gpu_.functions(schedule.kernel);
    shared_scratch_bytes_ = std::max(shared_scratch_bytes_, schedule.scratch_bytes);
    for (std::size_t i = 0; i < schedule.tables.size(); ++i) {
      if (schedule.tables[i] == nullptr) continue;
      const void* const words = resident_view(*schedule.tables[i], gpu_index).planes[0].data;
      for (Launch& launch : schedule.launches)
        launch.arguments.tables[i] = static_cast<const int*>(words);
    }
    ready_.push_back({std::move(schedule), &functions});
  }

  void* zeroed_cells() {
    const std::int64_t size_bytes = zeroed_bytes_;
    if (size_bytes == 0) return nullptr;
    if (void* const kept = gpu_.zeroed_cells().find(gpu_.pool(), stream_, size_bytes)) return kept;
    void* const cells = scratch_.allocate(size_bytes);
    driver_.check(driver_.cuMemsetD8Async(cells, 0, size_bytes, stream_), "clear memory");
    return cells;
  }

  const Driver& driver_;
  const Plan& plan_;
  const Views& given_;
  Gpu& gpu_;
  Handle stream_;
  Scratch scratch_;
  std::optional<TextureTarget> texture_;
  std::vector<std::pair<PictureId, View>> mirrors_;  // Of the caller's host memory.
  std::vector<PictureId> holders_;                   // The latest picture in each scratch image.
  std::vector<Ready> ready_;
  std::int64_t zeroed_bytes_ = 0;
  std::int64_t shared_scratch_bytes_ = 0;
  unsigned char* shared_scratch_ = nullptr;
};

}  // namespace

int choose_gpu(const Plan& plan, const Views& views, std::optional<int> chosen) {
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    if (!plan.pictures[i].is_callers() || views[i].planes[0].data == nullptr) continue;
    const std::optional<int> holder = locate(views[i], plan.role(i));
    if (holder && chosen && holder != chosen) {
      fail(ErrorCode::invalid_argument, "{}: it lies on cuda:{}, but the run is on cuda:{}",
           plan.role(i), *holder, *chosen);
    }
    if (holder) chosen = holder;
  }
  return chosen.value_or(0);
}

void run(const Plan& plan, const Views& views, const Request& request) {
  Timing* const timing = request.timing;
  std::optional<Stopwatch> stopwatch;
  if (timing != nullptr) stopwatch.emplace();
  const int index = choose_gpu(plan, views, request.gpu);
  Gpu& gpu = Gpu::get(index);
  ContextScope scope(gpu.context());
  {
    Run run(plan, views, gpu, choose_stream(gpu, plan, views, request));
    const auto end_phase = [&](double Timing::*phase) {
      if (timing == nullptr) return;
      run.wait();
      timing->*phase += stopwatch->lap_ms();
    };
    end_phase(&Timing::startup_ms);
    run.prepare(index, request.texture);
    end_phase(&Timing::compile_ms);
    run.upload();
    end_phase(&Timing::transfer_ms);
    run.launch();
    end_phase(&Timing::compute_ms);
    run.download();
    end_phase(&Timing::transfer_ms);
    if (request.waits) run.wait();
  }
  scope.leave();
  if (timing != nullptr) timing->device = fmt::format("cuda:{} ({})", index, gpu.info().name);
}

void prepare(const Plan& plan, const Views& views, int gpu_index,
             const std::optional<TextureTarget>& texture) {
  Gpu& gpu = Gpu::get(gpu_index);
  ContextScope scope(gpu.context());
  Run(plan, views, gpu).prepare(gpu_index, texture);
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

std::string describe(const Plan& plan, const Stage& stage) {
  constexpr int side = 2048;
  constexpr int multiprocessors = 128;
  Views views;
  for (const Picture& picture : plan.pictures)
    views.push_back(packed_view(side, side, picture.stage_format(), Memory::cuda));
  frame_views(plan, stage, views);
  return std::string(schedule_stage(stage, views, multiprocessors).kernel.skeleton->method);
}

}  // namespace pixfuse::detail::cuda
