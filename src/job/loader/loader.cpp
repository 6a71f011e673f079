#include <pixfuse/loader.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/float_environment.hpp"
#include "base/process.hpp"
#include "base/thread_pool.hpp"
#include "job/loader/prefetcher.hpp"

namespace pixfuse {
namespace detail {
namespace {

// Counts the forks that led to this process, so that a loader can tell that its threads are gone.
std::atomic<int> fork_depth = 0;

int watched_fork_depth() {
  static std::once_flag once;
  std::call_once(once, [] { on_fork_in_child([] { ++fork_depth; }); });
  return fork_depth;
}

}  // namespace

class LoaderState {
 public:
  LoaderState(Dataset dataset, const Pipeline& pipeline, LoaderOptions options)
      : dataset_(std::move(dataset)), pipeline_(pipeline), options_(std::move(options)) {
    io::check_loading(pipeline_, options_);
    if (dataset_.size == 0 || !dataset_.read)
      fail(ErrorCode::invalid_argument, "the data set has no items");
  }
  LoaderState(const LoaderState&) = delete;
  LoaderState& operator=(const LoaderState&) = delete;
  ~LoaderState() { stop(); }

  [[nodiscard]] std::size_t length() const {
    return io::EpochOrder::length_for(dataset_.size, options_);
  }
  [[nodiscard]] std::size_t batch_count() const {
    return (length() + options_.batch_size - 1) / options_.batch_size;
  }
  [[nodiscard]] std::size_t position() const { return position_; }

  void start(std::uint64_t epoch, std::size_t position) {
    if (position > length())
      fail(ErrorCode::invalid_argument, "the position is {}, but an epoch has {} items", position,
           length());
    stop();
    position_ = first_position_ = position;
    bad_count_ = 0;
    started_at_depth_ = watched_fork_depth();
    const DefaultFloatEnvironment environment;
    prefetcher_ = std::make_unique<io::Prefetcher>(dataset_, pipeline_, options_, epoch, position);
  }

  void stop() {
    // A forked child has none of the threads, and may have inherited their mutexes locked.
    if (started_at_depth_ != fork_depth) static_cast<void>(prefetcher_.release());
    waiting_.reset();
    prefetcher_.reset();
  }

  // Returns whether the next batch is here, or the epoch has ended. Batches of only bad items are
  // passed over.
  bool wait_until(std::optional<std::chrono::steady_clock::time_point> deadline) {
    if (prefetcher_ && started_at_depth_ != fork_depth)
      fail(ErrorCode::invalid_argument,
           "the loader's epoch was started before a fork; start it again");
    try {
      while (!waiting_ && prefetcher_ && !prefetcher_->is_spent()) {
        std::optional<io::Prefetcher::Result> result = prefetcher_->take(deadline);
        if (!result) return false;
        if (result->failure) std::rethrow_exception(result->failure);
        note_bad(*result);
        if (result->made.batch.items.empty()) {
          position_ = result->end_position;
        } else {
          waiting_ = std::move(result);
        }
      }
    } catch (...) {
      stop();
      throw;
    }
    return true;
  }

  std::optional<LoadedBatch> next(void* stream) {
    wait_until(std::nullopt);
    if (!waiting_) {
      stop();
      return std::nullopt;
    }
    if (cuda::Gpu* const gpu = io::gpu_of(options_)) {
      const cuda::ContextScope scope(gpu->context());
      gpu->check_stream(stream);
    }
    position_ = waiting_->end_position;
    LoadedBatch batch = std::move(waiting_->made.batch);
    waiting_.reset();
    io::TensorMemory::release_on(batch, stream);
    return batch;
  }

  [[nodiscard]] std::vector<SkippedItem> skipped() const {
    std::vector<SkippedItem> items;
    items.reserve(skipped_.size());
    for (const auto& [index, item] : skipped_) items.push_back(item);
    return items;
  }

 private:
  void note_bad(const io::Prefetcher::Result& result) {
    const std::vector<io::BadItem>& bad = result.made.bad;
    if (bad.empty()) return;
    if (!options_.skip_bad) throw Error(bad.front().error);
    for (const io::BadItem& item : bad)
      skipped_.insert_or_assign(item.description.index, item.description);
    bad_count_ += bad.size();
    // A run of bad files may come first, so a long epoch is judged only on enough of its items.
    constexpr std::size_t least_judged = 2000;
    const std::size_t seen = result.end_position - first_position_;
    if (2 * bad_count_ <= std::min(length(), std::max(seen, least_judged))) return;
    throw Error(bad.front().error.code(),
                fmt::format("most of the data set is bad: {} of {} items so far, such as {}",
                            bad_count_, seen, bad.front().error.what()),
                bad.front().error.cause());
  }

  Dataset dataset_;
  Pipeline pipeline_;
  LoaderOptions options_;
  std::unique_ptr<io::Prefetcher> prefetcher_;
  std::optional<io::Prefetcher::Result> waiting_;
  int started_at_depth_ = 0;
  std::size_t first_position_ = 0;
  std::size_t position_ = 0;
  std::size_t bad_count_ = 0;  // In this epoch.
  std::map<std::size_t, SkippedItem> skipped_;
};

}  // namespace detail

using detail::reporting_allocation_failure;

Loader::Loader(Dataset dataset, const Pipeline& pipeline, const LoaderOptions& options)
    : state_(reporting_allocation_failure([&] {
        return std::make_unique<detail::LoaderState>(std::move(dataset), pipeline, options);
      })) {}

Loader::~Loader() = default;

std::size_t Loader::size() const {
  return state_->batch_count();
}

void Loader::start(std::uint64_t epoch, std::size_t position) {
  reporting_allocation_failure([&] { state_->start(epoch, position); });
}

void Loader::stop() {
  state_->stop();
}

std::size_t Loader::length() const {
  return state_->length();
}

std::size_t Loader::position() const {
  return state_->position();
}

bool Loader::wait_for(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() +
                        std::min<std::chrono::milliseconds>(timeout, std::chrono::hours(24 * 365));
  return reporting_allocation_failure([&] { return state_->wait_until(deadline); });
}

std::optional<LoadedBatch> Loader::next(void* stream) {
  return reporting_allocation_failure([&] { return state_->next(stream); });
}

std::vector<SkippedItem> Loader::skipped() const {
  return reporting_allocation_failure([&] { return state_->skipped(); });
}

LoadedBatch load_batch(const std::vector<Record>& records, const Pipeline& pipeline,
                       const LoaderOptions& options, std::uint64_t epoch, std::size_t first_index,
                       void* stream) {
  namespace io = detail::io;
  return reporting_allocation_failure([&] {
    io::check_loading(pipeline, options);
    if (records.empty())
      detail::fail(ErrorCode::invalid_argument, "a batch needs a record or more");
    std::vector<std::size_t> indices(records.size());
    std::iota(indices.begin(), indices.end(), first_index);
    std::vector<std::size_t> partners;
    for (std::size_t i = 0; i < records.size() && io::mixes_items(options); ++i)
      partners.push_back(io::EpochOrder::partner_of(i) % records.size());
    const detail::DefaultFloatEnvironment environment;
    const io::ItemSettings settings{pipeline, options, epoch};
    const io::TensorMemory tensors(io::gpu_of(options), 0);
    const std::atomic<bool> is_stopped = false;
    io::BatchMaker maker(settings, tensors, detail::thread_count(options.threads),
                         options.memory_bytes, is_stopped);
    io::MadeBatch made = maker.make({records, indices, records.size(), partners});
    if (!made.bad.empty()) throw Error(made.bad.front().error);
    io::TensorMemory::release_on(made.batch, stream);
    return std::move(made.batch);
  });
}

}  // namespace pixfuse
