#include "backend/cuda/batch/batch.hpp"

#include <algorithm>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "base/fail.hpp"
#include "base/thread_pool.hpp"

namespace pixfuse::detail::cuda {
namespace {

// An unprepared batch can't be captured. Its arguments are uploaded on another stream and freed
// after the launches, so the graph would outlive them.
void refuse_capture(Handle stream) {
  if (!driver().is_capturing(stream)) return;
  fail(ErrorCode::invalid_argument,
       "stream: it is capturing a graph, which needs a prepared batch; make that first, and "
       "capture its run");
}

}  // namespace

void run_batch(std::span<const Binding> items, bool in_turn, const Request& request) {
  Phases phases(request.timing);
  Gpu& gpu = Gpu::get(request.gpu.value_or(0));
  ContextScope scope(gpu.context());
  Handle stream = request.stream.value_or(nullptr);
  if (request.stream) {
    gpu.check_stream(stream);
    refuse_capture(stream);
  }
  phases.end(&Timing::startup_ms, stream);
  {
    // The arguments are uploaded on a transfer slot's stream, so that they needn't wait for earlier
    // work on the caller's.
    TransferSlotPool::Lease lease(gpu.slots());
    TransferSlot& slot = lease.slot(0);
    Scratch scratch(gpu, slot.stream.get());
    const Allocate allocate = [&](std::int64_t size_bytes) { return scratch.allocate(size_bytes); };
    const int threads = thread_count(request.threads);
    const BatchSchedule schedule(items, gpu, threads, allocate);
    const BatchLaunches launches(schedule, in_turn, gpu, slot, threads, allocate);
    scratch.move_to(stream);
    phases.end(&Timing::compile_ms, stream);
    launches.launch(stream);
    scratch.release();
  }
  phases.end(&Timing::compute_ms, stream);
  if (request.waits) synchronise(stream);
  scope.leave();
  if (request.timing != nullptr) request.timing->device = gpu.title();
}

KeptBatch::KeptBatch(std::span<const Binding> items, bool in_turn, int gpu, int threads)
    : gpu_(Gpu::get(gpu)) {
  for (const Binding& item : items) {
    if (std::ranges::any_of(item.plan->pictures,
                            [](const Picture& picture) { return picture.constants != nullptr; }))
      kept_.push_back(item.plan);
  }
  const Allocate allocate = [&](std::int64_t size_bytes) {
    const std::shared_ptr<void> memory = allocate_zeroed(gpu, size_bytes);
    kept_.push_back(memory);
    return static_cast<unsigned char*>(memory.get());
  };
  threads = thread_count(threads);
  ContextScope scope(gpu_.context());
  {
    TransferSlotPool::Lease lease(gpu_.slots());
    launches_.emplace(BatchSchedule(items, gpu_, threads, allocate), in_turn, gpu_, lease.slot(0),
                      threads, allocate);
  }
  scope.leave();
}

void KeptBatch::run(std::optional<void*> stream) const {
  if (!gpu_.is_alive()) {
    fail(ErrorCode::device_failure,
         "batch: cuda:{} has been reset since it was prepared; prepare it again", gpu_.index());
  }
  ContextScope scope(gpu_.context());
  if (stream) gpu_.check_stream(*stream);
  launches_->launch(stream.value_or(nullptr));
  if (!stream) synchronise(nullptr);
  scope.leave();
}

}  // namespace pixfuse::detail::cuda
