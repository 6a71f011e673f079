#include "job/gpu/gpu_task.hpp"

#include <algorithm>
#include <vector>

#include "backend/cuda/batch/batch.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/gpu/codec.hpp"
#include "codec/orientation.hpp"
#include "image/view.hpp"
#include "job/region_reader.hpp"

namespace pixfuse::detail::io {

namespace {

// The threads that read a batch's scans, and that write its files. Most cores are busy with other
// batches and with the jobs' own work.
constexpr int most_threads = 4;

bool has_input(const Binding& binding) {
  return binding.plan->pictures[input_picture].kind == Picture::Kind::input;
}

// The part of a task's input that it needs, without memory.
View input_shape(const Binding& binding) {
  const Size size = binding.values->held(input_picture).size();
  return packed_view(size.width, size.height, binding.views[input_picture].format, Memory::host);
}

class TaskBatch {
 public:
  TaskBatch(std::span<GpuTask* const> tasks, cuda::Gpu& gpu, cuda::Handle stream)
      : gpu_(gpu), stream_(stream), scratch_(gpu, stream) {
    members_.reserve(tasks.size());
    for (GpuTask* const task : tasks) members_.push_back({task, task->binding});
  }

  void run() {
    allocate();
    decode();
    share_time(&GpuTask::decode_ms);
    compute();
    share_time(&GpuTask::compute_ms);
    encode();
    share_time(&GpuTask::encode_ms);
    scratch_.release();
  }

 private:
  struct Member {
    GpuTask* task;
    Binding on_gpu;
  };

  void allocate() {
    const auto place_pictures = [&](cuda::Scratch& memory) {
      for (auto& [task, on_gpu] : members_) {
        if (has_input(on_gpu)) {
          const Rect held = on_gpu.values->held(input_picture);
          on_gpu.place(input_picture, memory.device_copy(input_shape(on_gpu)), held.columns.begin,
                       held.rows.begin);
        }
        on_gpu.place(on_gpu.plan->result(), memory.device_copy(task->binding.result()));
      }
    };
    // The pictures are counted first, so that one allocation can serve them all.
    cuda::Scratch counter;
    place_pictures(counter);
    cuda::Scratch parts(reinterpret_cast<std::uintptr_t>(scratch_.allocate(counter.used_bytes())));
    place_pictures(parts);
  }

  // Leaves only the members that then have their input.
  void decode() {
    std::vector<DecodeItem> items;
    for (const auto& [task, on_gpu] : members_) {
      const View& input = on_gpu.views[input_picture];
      if (task->reader != nullptr) {
        const Header& header = task->reader->header;
        items.push_back({task->reader, stored_rect(header, on_gpu.values->held(input_picture)),
                         as_stored(input, header.orientation)});
      } else if (has_input(on_gpu)) {
        cuda::transfer(task->binding.views[input_picture], input, stream_);
      }
    }
    jpeg::codec_on(gpu_).decode(items, stream_, threads_);
    auto item = items.begin();
    for (Member& member : members_) {
      if (member.task->reader == nullptr) continue;
      const ItemResult& result = item++->result;
      if (result.state != ItemResult::State::done)
        std::exchange(member.task, nullptr)->result = result;
    }
    std::erase_if(members_, [](const Member& member) { return member.task == nullptr; });
  }

  void compute() const {
    const cuda::Request request{.gpu = gpu_.index(),
                                .stream = stream_,
                                .waits = false,
                                .timing = nullptr,
                                .threads = threads_};
    std::vector<Binding> batch;
    batch.reserve(members_.size());
    for (const Member& member : members_) {
      // A second picture may lie in host memory, which only a run of its own can upload.
      if (std::ranges::count(member.on_gpu.plan->pictures, Picture::Kind::named, &Picture::kind) >
          0) {
        cuda::run(member.on_gpu, request);
      } else {
        batch.push_back(member.on_gpu);
      }
    }
    if (!batch.empty()) cuda::run_batch(batch, false, request);
    cuda::synchronise(stream_);
  }

  void encode() {
    std::ranges::stable_sort(members_, {},
                             [](const Member& member) { return member.task->encoder; });
    for (auto first = members_.begin(); first != members_.end();) {
      GpuCodec* const encoder = first->task->encoder;
      const auto end = std::find_if(first, members_.end(), [&](const Member& member) {
        return member.task->encoder != encoder;
      });
      const std::span alike(std::exchange(first, end), end);
      if (encoder != nullptr) {
        encode_with(*encoder, alike);
      } else {
        download(alike);
      }
    }
  }

  void encode_with(GpuCodec& encoder, std::span<const Member> members) const {
    std::vector<EncodeItem> items;
    items.reserve(members.size());
    for (const auto& [task, on_gpu] : members) items.push_back({task->writer, on_gpu.result()});
    encoder.encode(items, stream_, threads_);
    for (std::size_t i = 0; i < items.size(); ++i) members[i].task->result = items[i].result;
  }

  void download(std::span<const Member> members) const {
    for (const auto& [task, on_gpu] : members)
      cuda::transfer(on_gpu.result(), task->binding.result(), stream_);
    cuda::synchronise(stream_);
    for (const Member& member : members) member.task->result.state = ItemResult::State::done;
  }

  void share_time(double GpuTask::*phase) {
    const double elapsed_ms = stopwatch_.lap_ms();
    for (const Member& member : members_)
      member.task->*phase = elapsed_ms / static_cast<double>(members_.size());
  }

  cuda::Gpu& gpu_;
  cuda::Handle stream_;
  int threads_ = std::min(most_threads, core_count());
  cuda::Scratch scratch_;
  std::vector<Member> members_;
  Stopwatch stopwatch_;
};

// Whether an error may be due to one task of a batch, or to their being together.
bool is_worth_retrying(const Error& error) {
  return error.code() != ErrorCode::device_failure && error.code() != ErrorCode::device_unavailable;
}

}  // namespace

GpuTask::GpuTask(Binding own) : binding(std::move(own)) {
  const Plan& plan = *binding.plan;
  for (PictureId i = 0; i < std::ssize(plan.pictures); ++i) {
    const bool is_written = std::ranges::find(plan.stages, i, &Stage::target) != plan.stages.end();
    if (!is_written && plan.pictures[i].kind != Picture::Kind::input) continue;
    const Size size = binding.values->held(i).size();
    size_bytes +=
        std::uint64_t{1} * size.width * size.height * pixel_bytes(plan.pictures[i].format);
  }
}

void run_tasks(std::span<GpuTask* const> tasks, cuda::Gpu& gpu, cuda::Owned& stream) {
  std::exception_ptr failure;
  try {
    cuda::ContextScope scope(gpu.context());
    if (stream.get() == nullptr) stream = cuda::create_stream();
    TaskBatch(tasks, gpu, stream.get()).run();
    scope.leave();
  } catch (const Error& error) {
    // A declined job goes on without a batch, and meets any error that is its own.
    if (!is_worth_retrying(error)) failure = std::current_exception();
  } catch (...) {
    failure = std::current_exception();
  }
  for (GpuTask* const task : tasks) {
    if (failure && task->result.state == ItemResult::State::declined)
      task->result = {ItemResult::State::failed, failure};
  }
}

}  // namespace pixfuse::detail::io
