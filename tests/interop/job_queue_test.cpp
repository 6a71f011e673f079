#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/expect.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;
using JobStatus = pf::JobResult::Status;

constexpr std::uint64_t job_mebibyte = 1 << 20;

std::vector<JobStatus> statuses_of(pf::JobQueue& queue) {
  std::vector<JobStatus> statuses;
  while (const std::optional<pf::JobResult> result = queue.next())
    statuses.push_back(result->status);
  return statuses;
}

// Holds jobs until the test opens it. The wait has an end, so that a failing test doesn't hang.
class JobGate {
 public:
  void open() { promise_.set_value(); }
  [[nodiscard]] bool wait(std::chrono::milliseconds timeout = 20s) const {
    return future_.wait_for(timeout) == std::future_status::ready;
  }

 private:
  std::promise<void> promise_;
  std::shared_future<void> future_ = promise_.get_future();
};

TEST(JobQueue, ResultsComeInSubmissionOrderThoughLaterJobsEndFirst) {
  JobGate gate;
  JobGate third_has_started;
  pf::JobQueue queue(3, {.threads = 2});
  queue.submit([&](const pf::JobResources&) { EXPECT_TRUE(gate.wait()); });
  queue.submit([](const pf::JobResources&) {});
  queue.submit([&](const pf::JobResources&) {
    third_has_started.open();
    EXPECT_TRUE(gate.wait());
  });
  ASSERT_TRUE(third_has_started.wait());
  EXPECT_FALSE(queue.next(10ms));
  const std::vector<pf::JobResult> ready = queue.ready_results();
  ASSERT_EQ(ready.size(), 1U);
  EXPECT_EQ(ready[0].index, 1U);
  gate.open();
  for (std::size_t index = 0; index < 3; ++index) EXPECT_EQ(queue.next().value().index, index);
  EXPECT_FALSE(queue.next());
}

TEST(JobQueue, AFailureBelongsToItsOwnJob) {
  pf::JobQueue queue(4, {.threads = 2});
  queue.submit([](const pf::JobResources&) { pf::load("no such file.png"); });
  queue.submit([](const pf::JobResources&) {});
  queue.submit([](const pf::JobResources&) { throw std::out_of_range("the caller's own"); });
  queue.submit([](const pf::JobResources&) {});
  const pf::JobResult first = queue.next().value();
  ASSERT_EQ(first.status, JobStatus::failed);
  EXPECT_TRUE(refuses([&] { std::rethrow_exception(first.error); }, pf::ErrorCode::file_access,
                      {"no such file.png"}));
  EXPECT_EQ(statuses_of(queue), (std::vector{JobStatus::done, JobStatus::failed, JobStatus::done}));
}

TEST(JobQueue, AMissingDeviceFailsOneJobAndCancelsTheRest) {
  std::latch all_are_ready(3);
  std::atomic<int> started = 0;
  pf::JobQueue queue(10, {.threads = 2});
  for (int i = 0; i < 5; ++i) {
    queue.submit([&](const pf::JobResources&) {
      if (++started <= 2) all_are_ready.arrive_and_wait();
      throw pf::Error(pf::ErrorCode::device_unavailable, "there is no GPU");
    });
  }
  all_are_ready.count_down();
  const std::vector<JobStatus> statuses = statuses_of(queue);
  EXPECT_EQ(std::ranges::count(statuses, JobStatus::failed), 1);
  EXPECT_EQ(std::ranges::count(statuses, JobStatus::cancelled), 4);
  EXPECT_EQ(started, 2);
  EXPECT_FALSE(queue.has_room());
}

TEST(JobQueue, CancellingLetsRunningJobsFinishAndStartsNoMore) {
  JobGate has_started;
  JobGate gate;
  pf::JobQueue queue(3, {.threads = 1});
  queue.submit([&](const pf::JobResources&) {
    has_started.open();
    EXPECT_TRUE(gate.wait());
  });
  const auto must_not_run = [](const pf::JobResources&) { ADD_FAILURE(); };
  queue.submit(must_not_run);
  ASSERT_TRUE(has_started.wait());
  queue.cancel();
  queue.submit(must_not_run);
  gate.open();
  EXPECT_EQ(statuses_of(queue),
            (std::vector{JobStatus::done, JobStatus::cancelled, JobStatus::cancelled}));
}

TEST(JobQueue, DestroyingItWaitsForRunningJobs) {
  JobGate has_started;
  std::atomic<bool> has_ended = false;
  {
    pf::JobQueue queue(1000);
    queue.submit([&](const pf::JobResources&) {
      has_started.open();
      std::this_thread::sleep_for(50ms);
      has_ended = true;
    });
    ASSERT_TRUE(has_started.wait());
  }
  EXPECT_TRUE(has_ended);
}

TEST(JobQueue, ItHoldsAsManyJobsHoweverManyAreWaiting) {
  const auto most_pending = [](std::size_t job_count) {
    std::atomic<std::size_t> runs = 0;
    std::size_t most = 0;
    pf::JobQueue queue(job_count, {.threads = 2});
    do {
      while (queue.has_room()) queue.submit([&](const pf::JobResources&) { ++runs; });
      most = std::max(most, queue.pending());
    } while (queue.next());
    EXPECT_EQ(runs, job_count);
    return most;
  };
  EXPECT_EQ(most_pending(5000), most_pending(50000));
}

TEST(JobQueue, FewJobsShareAllTheThreads) {
  std::latch all_are_running(3);
  std::vector<int> shares(3);
  pf::JobQueue queue(3, {.threads = 8, .device = pf::cpu()});
  for (int& share : shares) {
    queue.submit([&](const pf::JobResources& resources) {
      share = resources.threads;
      EXPECT_EQ(resources.device, pf::cpu());
      EXPECT_EQ(resources.jpeg, nullptr);
      all_are_running.arrive_and_wait();
    });
  }
  statuses_of(queue);
  std::ranges::sort(shares);
  EXPECT_EQ(shares, (std::vector{2, 3, 3}));
}

TEST(JobQueue, ALoneJobRunsOnTheCallingThreadWithEveryThread) {
  pf::JobQueue queue(1, {.threads = 5});
  std::thread::id thread;
  queue.run_now([&](const pf::JobResources& resources) {
    thread = std::this_thread::get_id();
    EXPECT_EQ(resources.threads, 5);
  });
  EXPECT_EQ(thread, std::this_thread::get_id());
  EXPECT_THROW(queue.run_now([](const pf::JobResources&) { throw std::out_of_range(""); }),
               std::out_of_range);
}

TEST(JobQueue, AJobWaitsUntilItsMemoryIsFree) {
  JobGate first_has_memory;
  JobGate second_has_memory;
  pf::JobQueue queue(2, {.threads = 2, .max_memory_bytes = 10 * job_mebibyte});
  queue.submit([&](const pf::JobResources& resources) {
    // The second need replaces the first, which would otherwise leave it no room.
    resources.on_memory_need({7 * job_mebibyte});
    resources.on_memory_need({6 * job_mebibyte});
    first_has_memory.open();
    EXPECT_FALSE(second_has_memory.wait(100ms));
    throw std::runtime_error("a failed job gives its memory back too");
  });
  queue.submit([&](const pf::JobResources& resources) {
    EXPECT_TRUE(first_has_memory.wait());
    resources.on_memory_need({5 * job_mebibyte});
    second_has_memory.open();
  });
  EXPECT_EQ(statuses_of(queue), (std::vector{JobStatus::failed, JobStatus::done}));
}

TEST(JobQueue, OnlyALimitRefusesAJobThatNeedsTooMuchMemory) {
  const auto needs = [](std::uint64_t size_bytes) {
    return [=](const pf::JobResources& resources) {
      resources.on_memory_need({size_bytes, "the reason"});
    };
  };
  pf::JobQueue limited(1, {.max_memory_bytes = 10 * job_mebibyte});
  EXPECT_TRUE(refuses([&] { limited.run_now(needs(11 * job_mebibyte)); },
                      pf::ErrorCode::limit_exceeded,
                      {"about 11M", "max_memory_bytes is 10M", "the reason"}));
  EXPECT_NO_THROW(limited.run_now(needs(10 * job_mebibyte)));
  EXPECT_NO_THROW(pf::JobQueue(1).run_now(needs(UINT64_MAX)));
}

TEST(JobQueue, MisuseIsRefused) {
  using enum pf::ErrorCode;
  EXPECT_TRUE(refuses([] { pf::JobQueue(1, {.threads = -1}); }, invalid_argument, {"threads"}));
  EXPECT_TRUE(refuses([] { pf::JobQueue(1, {.gpu_jpeg = true}); }, invalid_argument, {"a GPU"}));
  pf::JobQueue queue(1);
  EXPECT_TRUE(refuses([&] { queue.submit({}); }, invalid_argument, {"empty"}));
  const auto nothing = [](const pf::JobResources&) {};
  queue.submit(nothing);
  EXPECT_TRUE(refuses([&] { queue.submit(nothing); }, invalid_argument, {"has_room"}));
  EXPECT_FALSE(pf::JobQueue(0).has_room());
}

}  // namespace
}  // namespace test
