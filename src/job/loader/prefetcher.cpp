#include "job/loader/prefetcher.hpp"

#include <algorithm>
#include <system_error>

#include "base/float_environment.hpp"
#include "base/integers.hpp"
#include "base/process.hpp"
#include "base/thread_pool.hpp"

namespace pixfuse::detail::io {
namespace {

constexpr int usual_prefetch = 3;
// A GPU has four sets of transfer slots, and one is left for the consumer.
constexpr int most_gpu_drivers = 3;
// The free memory that the GPU's pool may keep, so that each batch finds the last one's.
constexpr std::int64_t most_kept_bytes = std::int64_t{8} << 30;

// How many batches it takes to give each thread a few items.
int batches_to_occupy(int threads, const LoaderOptions& options) {
  return threads == 1
             ? 1
             : std::min<int>(threads, ceil_div(4 * std::int64_t{threads},
                                               static_cast<std::int64_t>(options.batch_size)));
}

}  // namespace

Prefetcher::Prefetcher(const Dataset& dataset, const Pipeline& pipeline,
                       const LoaderOptions& options, std::uint64_t epoch, std::size_t position)
    : dataset_(dataset),
      options_(options),
      settings_{pipeline, options, epoch},
      order_(dataset.size, options, epoch),
      first_position_(position),
      batch_count_((order_.length() - position + (options.drop_last ? 0 : options.batch_size - 1)) /
                   options.batch_size),
      tensors_(gpu_of(options), most_kept_bytes) {
  const int threads = thread_count(options.threads);
  const bool is_on_gpu = options.device.kind == Device::Kind::cuda;
  const int wanted =
      is_on_gpu ? std::min(most_gpu_drivers, threads) : batches_to_occupy(threads, options);
  const int ahead = options.prefetch > 0 ? options.prefetch
                                         : std::max(usual_prefetch, is_on_gpu ? 0 : wanted + 1);
  most_ahead_ = ahead;
  driver_count_ = std::min(wanted, ahead);
  // A GPU's drivers mostly wait for it, so each may ask for all the threads.
  threads_each_ = is_on_gpu ? threads : static_cast<int>(ceil_div(threads, driver_count_));
  ready_.resize(most_ahead_);
  const std::lock_guard lock(mutex_);
  try {
    for (; running_ < driver_count_; ++running_) start_worker([this] { serve(); });
  } catch (const std::exception&) {
    // Any one thread can do all the work.
    if (running_ == 0)
      fail(ErrorCode::out_of_memory, "the system can't start a thread for the loader");
  }
}

void Prefetcher::stop() {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return running_ == 0; });
}

std::optional<Prefetcher::Result> Prefetcher::take(
    std::optional<std::chrono::steady_clock::time_point> deadline) {
  std::unique_lock lock(mutex_);
  std::optional<Result>& next = ready_[taken_ % most_ahead_];
  const auto is_ready = [&] { return next.has_value(); };
  if (!deadline) {
    changed_.wait(lock, is_ready);
  } else if (!changed_.wait_until(lock, *deadline, is_ready)) {
    return std::nullopt;
  }
  ++taken_;
  changed_.notify_all();
  return std::exchange(next, std::nullopt);
}

std::optional<std::size_t> Prefetcher::claim() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return is_stopped_ || claimed_ == batch_count_ || claimed_ < taken_ + most_ahead_;
  });
  if (is_stopped_ || claimed_ == batch_count_) return std::nullopt;
  return claimed_++;
}

void Prefetcher::serve() {
  {
    const DefaultFloatEnvironment environment;
    const SharedPool sharing(options_.device.kind == Device::Kind::cuda ? 1 : driver_count_);
    std::optional<BatchMaker> maker;
    while (const std::optional<std::size_t> number = claim()) {
      Result result = make(maker, *number);
      const std::lock_guard lock(mutex_);
      ready_[*number % most_ahead_] = std::move(result);
      changed_.notify_all();
    }
  }
  const std::lock_guard lock(mutex_);
  --running_;
  changed_.notify_all();
}

Prefetcher::Result Prefetcher::make(std::optional<BatchMaker>& maker, std::size_t number) {
  const std::size_t begin = first_position_ + number * options_.batch_size;
  Result result{{}, std::min(begin + options_.batch_size, order_.length()), nullptr};
  try {
    reporting_allocation_failure([&] {
      if (!maker)
        maker.emplace(settings_, tensors_, threads_each_, options_.memory_bytes / driver_count_,
                      is_stopped_);
      result.made = make_range(*maker, begin, result.end_position);
      // Every rank must take as many steps, so a later item stands in for a batch of bad ones.
      const bool needs_item = options_.world_size > 1 && options_.skip_bad;
      for (std::size_t i = 0; needs_item && result.made.batch.items.empty() && !is_stopped_; ++i) {
        if (i == std::min<std::size_t>(order_.length(), 1000)) break;
        result.made.batch =
            make_range(*maker, result.end_position + i, result.end_position + i + 1).batch;
      }
    });
  } catch (...) {
    result.failure = std::current_exception();
  }
  return result;
}

MadeBatch Prefetcher::make_range(BatchMaker& maker, std::size_t begin, std::size_t end) {
  std::vector<std::size_t> indices;
  std::vector<std::size_t> partners;
  for (std::size_t position = begin; position < end; ++position)
    indices.push_back(order_.index_at(position));
  for (std::size_t position = begin; position < end && mixes_items(options_); ++position) {
    const std::size_t partner = EpochOrder::partner_of(position);
    const bool is_in_batch = partner >= begin && partner < end;
    partners.push_back(is_in_batch ? partner - begin : indices.size());
    if (!is_in_batch) indices.push_back(order_.index_at(partner));
  }
  Records records;
  {
    const std::lock_guard lock(reading_);
    if (is_stopped_) return {};
    records = dataset_.read(indices);
  }
  if (records.list.size() != indices.size())
    fail(ErrorCode::invalid_argument, "the data set gave {} records for {} indices",
         records.list.size(), indices.size());
  MadeBatch made = maker.make({records.list, indices, end - begin, partners});
  made.batch.owner = std::move(records.owner);
  return made;
}

}  // namespace pixfuse::detail::io
