#include "job/strip_stream.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "backend/cpu/executor.hpp"
#include "base/integers.hpp"
#include "base/ordered_pipeline.hpp"
#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "job/naming.hpp"
#include "run/execute.hpp"

namespace pixfuse::detail::io {
namespace {

// The latest rows of the input. Row y of the picture lies in row (y - the first row) modulo the
// ring's height, so that no row is ever moved.
class RowRing {
 public:
  RowRing(Reader& reader, const Binding& binding, std::int32_t height)
      : held_(binding.values->held(input_picture)),
        reader_(reader, held_),
        rows_(held_.columns.length(), height, binding.plan->pictures[input_picture].format),
        next_(held_.rows.begin) {}

  // Reads on until the row before `end`, overwriting the oldest rows.
  void read_up_to(std::int32_t end) {
    const View& ring = rows_.view();
    while (next_ < end) {
      const std::int32_t place = (next_ - held_.rows.begin) % ring.height;
      const std::int32_t count = std::min(end - next_, ring.height - place);
      reader_.read(ring.region(0, place, ring.width, count));
      next_ += count;
    }
  }

  // Reads the rows that no strip needed too, so that damage in them is noticed.
  void read_rest() { read_up_to(held_.rows.end); }

  // Makes the ring the binding's input, for a strip whose last input row is the one before `end`.
  void lend_to(Binding& binding, std::int32_t end) const {
    const std::int32_t height = rows_.view().height;
    const std::int32_t top = end - 1 - (end - 1 - held_.rows.begin) % height;
    binding.place(input_picture, rows_.view(), held_.columns.begin, top, height);
  }

 private:
  Rect held_;
  RegionReader reader_;
  ScratchImage rows_;
  std::int32_t next_;
};

struct StripWorker {
  ScratchImage made;     // The strip, after the row above it.
  ScratchImage adapted;  // The saver's scratch memory.
  Timing total;
  double encode_ms = 0;
};

class StripStream {
 public:
  StripStream(const StripSource& source, Binding binding, const StripLayout& layout,
              const RunOptions& options, const Saver* saver)
      : source_(source),
        binding_(std::move(binding)),
        layout_(layout),
        options_(options),
        saver_(saver),
        size_(binding_.result().whole),
        threads_each_(thread_count(options.threads) / layout.workers),
        workers_(layout.workers) {
    if (source.reader != nullptr) ring_.emplace(*source.reader, binding_, layout.ring_rows);
  }

  StripTimes run() {
    ordered_pipeline(
        ceil_div(size_.height, layout_.strip_rows), layout_.workers,
        [&](int /*worker*/, std::int64_t strip) {
          if (ring_) decoding([&] { ring_->read_up_to(layout_.input_rows[strip].end); });
        },
        [&](int worker, std::int64_t strip) { return make_strip(workers_[worker], strip); });
    if (ring_) decoding([&] { ring_->read_rest(); });

    Timing total{.device = layout_.workers == 1
                               ? workers_[0].total.device
                               : cpu::device_name(threads_each_ * layout_.workers)};
    for (const StripWorker& worker : workers_) {
      total.compute_ms += worker.total.compute_ms;
      times_.encode_ms += worker.encode_ms;
    }
    if (options_.timing != nullptr) {
      total.compile_ms = options_.timing->compile_ms;
      *options_.timing = total;
    }
    return times_;
  }

 private:
  template <class Work>
  void decoding(const Work& work) {
    add_time(times_.decode_ms, [&] { naming_file(source_.path, work); });
  }

  // Returns the part of the strip's writing that must wait for the strips before it.
  LastStep make_strip(StripWorker& worker, std::int64_t strip) const {
    const auto top = static_cast<std::int32_t>(strip * layout_.strip_rows);
    const std::int32_t end = top + std::min(layout_.strip_rows, size_.height - top);
    Binding binding = binding_;
    if (ring_) ring_->lend_to(binding, layout_.input_rows[strip].end);
    if (layout_.holds_result) {
      binding.result() = part_of(binding.result(), {{0, size_.width}, {top, end}});
      compute(binding, worker);
      return [] {};
    }

    if (worker.made.view().width == 0)
      worker.made = ScratchImage(size_.width, layout_.strip_rows + 1, saver_->best_format());
    const std::int32_t first = std::max(top - 1, 0);
    const View made = worker.made.view().region(0, 0, size_.width, end - first);
    binding.place(binding.plan->result(), made, 0, first);
    compute(binding, worker);
    LastStep rest;
    add_time(worker.encode_ms, [&] { rest = saver_->prepare(made, top, worker.adapted); });
    return [&worker, write = std::move(rest)] { add_time(worker.encode_ms, write); };
  }

  void compute(const Binding& binding, StripWorker& worker) const {
    Timing timing;
    execute(binding, {.device = pixfuse::cpu(),
                      .stream = options_.stream,
                      .threads = threads_each_,
                      .timing = options_.timing != nullptr ? &timing : nullptr});
    worker.total.device = timing.device;
    worker.total.compute_ms += timing.compute_ms;
  }

  const StripSource& source_;
  Binding binding_;
  const StripLayout& layout_;
  const RunOptions& options_;
  const Saver* saver_;
  Size size_;
  int threads_each_;
  std::vector<StripWorker> workers_;
  std::optional<RowRing> ring_;
  StripTimes times_;
};

}  // namespace

StripTimes stream_strips(const StripSource& source, Binding binding, const StripLayout& layout,
                         const RunOptions& options, const Saver* saver) {
  return StripStream(source, std::move(binding), layout, options, saver).run();
}

}  // namespace pixfuse::detail::io
