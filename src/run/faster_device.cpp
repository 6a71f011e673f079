#include "run/faster_device.hpp"

#include <bit>
#include <mutex>
#include <unordered_map>

#include <pixfuse/error.hpp>

#include "base/stopwatch.hpp"
#include "run/cost_model.hpp"

namespace pixfuse::detail {
namespace {

// The CPU time that passes before a GPU is tried again: a short time if it lacked a kernel, which
// is cheap to check, and a long one if it failed.
constexpr double unready_pause_ms = 2;
constexpr double failure_pause_ms = 1000;

// Identifies the runs that share a cost model: those with the same steps, formats, memory and
// threads, and sizes within a factor of two. A collision of hashes only makes two kinds share one.
struct RunKind {
  RunKind(const Binding& binding, int threads) {
    const auto mix = [&](std::uint64_t value) { hash = (hash ^ value) * 0x100000001b3; };
    for (const Stage& stage : binding.plan->stages) {
      for (const std::string& step : stage.steps) mix(std::hash<std::string>()(step));
      if (stage.is<Filter>()) mix(std::bit_width(static_cast<unsigned>(stage.around().radius_y)));
    }
    for (PictureId i = 0; i < std::ssize(binding.views); ++i) {
      if (!binding.plan->pictures[i].is_callers()) continue;
      const View& view = binding.views[i];
      size_bytes += std::int64_t{view.width} * view.height * pixel_bytes(view.format);
      for (const int part :
           {static_cast<int>(view.format.channels), static_cast<int>(view.format.sample),
            static_cast<int>(view.layout), static_cast<int>(view.memory)})
        mix(part);
    }
    mix(std::bit_width(static_cast<std::uint64_t>(size_bytes)));
    mix(threads);
  }

  std::uint64_t hash = 0xcbf29ce484222325;
  std::int64_t size_bytes = 0;
};

// The process's cost models, one for each kind of run.
class CostBook {
 public:
  /// Never destroyed, since other threads may be running while the process exits.
  static CostBook& instance() {
    static auto& book = *new CostBook();
    return book;
  }

  template <class Use>
  auto with(const RunKind& kind, const Use& use) {
    constexpr std::size_t most_kinds = 4096;
    const std::lock_guard lock(mutex_);
    if (models_.size() == most_kinds && !models_.contains(kind.hash)) models_.clear();
    return use(models_[kind.hash]);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, CostModel> models_;
};

}  // namespace

void run_on_faster_device(const Binding& binding, const RunOptions& options,
                          const Contenders& contenders) {
  CostBook& book = CostBook::instance();
  const RunKind kind(binding, options.threads);
  // A run with a `Timing` doesn't overlap the GPU's transfers and kernels, so its time says nothing
  // of the usual cost there.
  const bool is_timed = options.timing != nullptr;
  const auto run = [&](CostModel::Side side) {
    Stopwatch stopwatch;
    (side == CostModel::on_gpu ? contenders.on_gpu : contenders.on_cpu)();
    const double elapsed_ms = stopwatch.lap_ms();
    if (is_timed && side == CostModel::on_gpu) return;
    book.with(kind, [&](CostModel& model) { model.record(side, kind.size_bytes, elapsed_ms); });
  };

  if (book.with(kind, [&](CostModel& model) {
        return is_timed ? model.best() : model.choose(kind.size_bytes);
      }) == CostModel::on_gpu) {
    bool is_ready = false;
    double pause_ms = unready_pause_ms;
    try {
      is_ready = contenders.gpu_is_ready();
      if (is_ready) return run(CostModel::on_gpu);
    } catch (const Error& error) {
      // The CPU can take over when the GPU is out of memory, since memory is allocated before any
      // pixel is written. After any other failure of the run, some pixels may have changed.
      if (is_ready && error.code() != ErrorCode::out_of_memory) throw;
      pause_ms = failure_pause_ms;
    }
    book.with(kind, [&](CostModel& model) { model.pause(pause_ms); });
  }
  run(CostModel::on_cpu);
}

}  // namespace pixfuse::detail
