#include "backend/cuda/strips.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "backend/cuda/run.hpp"
#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr PictureId input_picture = 0;

View rows_from(const View& view, std::int32_t top, std::int32_t count) {
  return view.region(0, top, view.width, count);
}

// Between dense host views of one shape.
void copy_on_host(const View& from, const View& to, int threads) {
  const std::int64_t row_bytes = from.width * detail::element_bytes(from);
  const std::int64_t rows = ceil_div(tuning::thread_copy_bytes, row_bytes * plane_count(from));
  parallel_for(ceil_div(from.height, rows), thread_count(threads), [&](std::int64_t part) {
    const std::int64_t end = std::min<std::int64_t>(from.height, (part + 1) * rows);
    for (int i = 0; i < plane_count(from); ++i) {
      for (std::int64_t y = part * rows; y < end; ++y)
        std::memcpy(address_of(to.planes[i], 0, y), address_of(from.planes[i], 0, y), row_bytes);
    }
  });
}

// Room for a window of ordinary memory. Without it the driver stages the pixels, on one thread.
std::optional<View> staging_for(const View& window, StagingBuffer& buffer) {
  const std::int64_t size_bytes = copy_plane_bytes(window) * plane_count(window);
  if (window.memory != Memory::host || size_bytes > StagingBuffer::most_bytes) return std::nullopt;
  void* const data = buffer.reserve(size_bytes);
  if (data == nullptr) return std::nullopt;
  return pinned_copy_view(window, data);
}

// Takes every few strips through one slot, each in three steps.
class StripTransfer {
 public:
  struct Job {
    const Plan& plan;
    const Views& views;
    const Views& windows;
    const Strips& strips;
    int threads;
    Phases& phases;
  };

  StripTransfer(const Job& job, Gpu& gpu, TransferSlot& slot)
      : job_(job),
        stream_(slot.stream.get()),
        run_(job.plan, job.windows, gpu, stream_),
        up_(staging_for(job.windows[input_picture], slot.up)),
        down_(staging_for(job.windows[job.plan.result], slot.down)) {
    run_.prepare(job.threads);
    job_.phases.end(&Timing::compile_ms, stream_);
  }

  /// If the run is in place, the strip's window has been read on return.
  void send(std::int32_t strip) {
    const View& input = job_.views[input_picture];
    const View window = rows_from(input, job_.strips.window_top(strip), job_.strips.window_rows());
    if (up_) copy_on_host(window, *up_, job_.threads);
    transfer(up_.value_or(window), run_.device_copy_of(input_picture), stream_);
    if (!up_ && job_.strips.halo > 0 && overlap(input, output())) synchronise(stream_);
    job_.phases.end(&Timing::transfer_ms, stream_);
    run_.launch();
    job_.phases.end(&Timing::compute_ms, stream_);
  }

  void recall(std::int32_t strip) {
    const View target = target_of(strip);
    const std::int32_t top = strip * job_.strips.rows - job_.strips.window_top(strip);
    transfer(rows_from(run_.device_copy_of(job_.plan.result), top, target.height),
             down_ ? rows_from(*down_, 0, target.height) : target, stream_);
    job_.phases.end(&Timing::transfer_ms, stream_);
  }

  void deliver(std::int32_t strip) {
    synchronise(stream_);
    const View target = target_of(strip);
    if (down_) copy_on_host(rows_from(*down_, 0, target.height), target, job_.threads);
    job_.phases.end(&Timing::transfer_ms, stream_);
  }

  void release() { run_.release(); }

 private:
  [[nodiscard]] const View& output() const { return job_.views[job_.plan.result]; }

  [[nodiscard]] View target_of(std::int32_t strip) const {
    const std::int32_t top = strip * job_.strips.rows;
    return rows_from(output(), top, std::min(job_.strips.rows, job_.strips.height - top));
  }

  const Job& job_;
  Handle stream_;
  Run run_;
  std::optional<View> up_;
  std::optional<View> down_;
};

// Whether the caller has just an input and an output, on the host, and each row of the output can
// destroy no other of the input than its own.
bool has_host_rows(const Plan& plan, const Views& views) {
  const View& input = views[input_picture];
  const View& output = views[plan.result];
  if (input.memory == Memory::cuda || output.memory == Memory::cuda) return false;
  for (PictureId i = 0; i < std::ssize(views); ++i) {
    const Picture& picture = plan.pictures[i];
    if (picture.table) continue;
    if (picture.is_callers() != (i == input_picture || i == plan.result) ||
        views[i].height != input.height)
      return false;
  }
  return !overlap(input, output) || same_pixels(input, output);
}

}  // namespace

std::optional<Strips> Strips::of(const Plan& plan, const Views& views, std::int64_t least_bytes) {
  if (!has_host_rows(plan, views)) return std::nullopt;
  const std::optional<std::int64_t> halo = local_halo(plan);
  if (!halo) return std::nullopt;
  const View& input = views[input_picture];
  const std::int64_t row_bytes =
      std::int64_t{input.width} *
      std::max(pixel_bytes(input.format), pixel_bytes(views[plan.result].format));
  const std::int64_t share = std::min(ceil_div(input.height, tuning::strips_in_picture),
                                      tuning::most_strip_bytes / row_bytes);
  const std::int64_t rows =
      std::max({share, ceil_div(least_bytes, row_bytes), tuning::least_strip_halos * *halo});
  if (rows * tuning::least_strips > input.height) return std::nullopt;
  return Strips{input.height, static_cast<std::int32_t>(ceil_div(input.height, rows)),
                static_cast<std::int32_t>(rows), static_cast<std::int32_t>(*halo)};
}

// The last window reaches further up than its strip needs. In place those rows may have changed,
// which changes only results that are dropped.
std::int32_t Strips::window_top(std::int32_t strip) const {
  return std::clamp(strip * rows - halo, 0, height - window_rows());
}

Views Strips::windows(const Plan& plan, const Views& views) const {
  Views first = views;
  for (PictureId i = 0; i < std::ssize(first); ++i) {
    if (!plan.pictures[i].table) first[i].height = window_rows();
  }
  return first;
}

void run_in_strips(const Plan& plan, const Views& views, const Strips& strips, Gpu& gpu,
                   int threads, Phases& phases) {
  constexpr std::int32_t slots = std::tuple_size_v<TransferSlotPool::Slots>;
  const Views windows = strips.windows(plan, views);
  const StripTransfer::Job job{plan, views, windows, strips, threads, phases};
  TransferSlotPool::Lease lease(gpu.slots());
  std::deque<StripTransfer> transfers;
  for (std::int32_t i = 0; i < slots; ++i) transfers.emplace_back(job, gpu, lease.slot(i));
  // A strip comes back only when the next has gone up, since that one's halo lies in its rows.
  for (std::int32_t step = 0; step < strips.count + slots; ++step) {
    if (step >= slots) transfers[step % slots].deliver(step - slots);
    if (step < strips.count) transfers[step % slots].send(step);
    if (step >= 1 && step <= strips.count) transfers[(step - 1) % slots].recall(step - 1);
  }
  for (StripTransfer& transfer : transfers) transfer.release();
}

}  // namespace pixfuse::detail::cuda
