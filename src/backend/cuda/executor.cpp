#include "backend/cuda/executor.hpp"

#include "backend/cuda/run.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "backend/cuda/schedule.hpp"
#include "backend/cuda/strips.hpp"
#include "base/fail.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

Handle choose_stream(const Gpu& gpu, const Plan& plan, const Views& views, const Request& request) {
  if (!request.stream) {
    // The null stream follows whatever the caller last did to device memory on a blocking stream.
    const auto is_ordinary = [](const View& view) { return view.memory == Memory::host; };
    return all_callers_views(plan, views, is_ordinary) ? per_thread_stream() : nullptr;
  }
  gpu.check_stream(*request.stream);
  return *request.stream;
}

// False if the GPU has no room for the picture, and `has_fallback`.
bool run_whole(const Plan& plan, const Views& views, const Request& request, Gpu& gpu,
               Handle stream, Phases& phases, bool has_fallback) {
  Run run(plan, views, gpu, stream);
  try {
    run.prepare(request.threads, request.texture);
  } catch (const Error& error) {
    if (has_fallback && error.code() == ErrorCode::out_of_memory) return false;
    throw;
  }
  phases.end(&Timing::compile_ms, stream);
  run.upload();
  phases.end(&Timing::transfer_ms, stream);
  run.launch();
  phases.end(&Timing::compute_ms, stream);
  run.download();
  run.release();
  phases.end(&Timing::transfer_ms, stream);
  if (request.waits) synchronise(stream);
  return true;
}

std::optional<Strips> strips_for(const Plan& plan, const Views& views, const Request& request) {
  if (request.texture) return std::nullopt;
  return Strips::of(plan, views, request.least_strip_bytes);
}

// Strips need the calling thread to their end, and their phases overlap.
bool prefers_strips(const Request& request) {
  return request.waits && request.timing == nullptr;
}

Views launched_views(const Plan& plan, const Views& views, const Request& request) {
  const std::optional<Strips> strips = strips_for(plan, views, request);
  return strips && prefers_strips(request) ? strips->windows(plan, views) : views;
}

}  // namespace

int choose_gpu(const Plan& plan, const Views& views, std::optional<int> chosen) {
  std::vector<Allocation> allocations;
  return find_gpu(plan, views, chosen, allocations).value_or(0);
}

std::optional<int> find_gpu(const Plan& plan, const Views& views, std::optional<int> chosen,
                            std::vector<Allocation>& allocations) {
  allocations.resize(views.size());
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    if (!plan.pictures[i].is_callers() || views[i].planes[0].data == nullptr) continue;
    const std::optional<int> holder = locate(views[i], plan.role(i), allocations[i]);
    if (holder && chosen && holder != chosen) {
      fail(ErrorCode::invalid_argument, "{}: it lies on cuda:{}, but the run is on cuda:{}",
           plan.role(i), *holder, *chosen);
    }
    if (holder) chosen = holder;
  }
  return chosen;
}

void run(const Plan& plan, const Views& views, const Request& request) {
  Phases phases(request.timing);
  Gpu& gpu = Gpu::get(choose_gpu(plan, views, request.gpu));
  ContextScope scope(gpu.context());
  Handle stream = choose_stream(gpu, plan, views, request);
  phases.end(&Timing::startup_ms, stream);
  const std::optional<Strips> strips = strips_for(plan, views, request);
  const bool is_done = !(strips && prefers_strips(request)) &&
                       run_whole(plan, views, request, gpu, stream, phases, strips.has_value());
  if (strips && !is_done) {
    synchronise(stream);
    run_in_strips(plan, views, *strips, gpu, request.threads, phases);
  }
  scope.leave();
  if (request.timing != nullptr) request.timing->device = gpu.title();
}

void prepare(const Plan& plan, const Views& views, const Request& request) {
  Gpu& gpu = Gpu::get(request.gpu.value_or(0));
  ContextScope scope(gpu.context());
  const Views launched = launched_views(plan, views, request);
  Run(plan, launched, gpu, Run::Rehearsal::loads).prepare(request.threads, request.texture);
  scope.leave();
}

std::optional<int> warm_gpu() {
  const Gpu* const gpu = KernelCache::last_to_load();
  if (gpu == nullptr || driver_if_loaded() == nullptr) return std::nullopt;
  return gpu->index();
}

bool is_prepared(const Plan& plan, const Views& views, const Request& request) {
  Gpu* const gpu = KernelCache::last_to_load();
  if (gpu == nullptr || gpu->index() != request.gpu || !gpu->is_alive()) return false;
  const Views launched = launched_views(plan, views, request);
  Run run(plan, launched, *gpu, Run::Rehearsal::looks);
  run.prepare(request.threads, request.texture);
  return !run.lacks_kernel();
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
  Views views;
  for (const Picture& picture : plan.pictures)
    views.push_back(packed_view(side, side, picture.stage_format(), Memory::cuda));
  place_subviews(plan, stage, views);
  return std::string(schedule_stage(stage, views, Chip{}).kernel.skeleton->method);
}

}  // namespace pixfuse::detail::cuda
