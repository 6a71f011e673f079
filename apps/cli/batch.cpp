#include "batch.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "errors.hpp"
#include "files.hpp"
#include "memory_budget.hpp"
#include "progress.hpp"
#include "report.hpp"
#include "system.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;

std::atomic<int> caught_signal = 0;

// A second one ends the process at once.
extern "C" void note_signal(int number) {
  std::signal(number, SIG_DFL);
  caught_signal = number;
}

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    if (std::signal(number, note_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

struct Outcome {
  Report report;
  int status = 0;
  bool was_passed = false;
  /// Whether every other file would fail in the same way.
  bool is_fatal = false;
};

class Batch {
 public:
  Batch(const RunArguments& arguments, const Inputs& inputs, const FileWork& work)
      : arguments_(arguments),
        inputs_(inputs),
        work_(work),
        slots_(slots_for(arguments, inputs.files.size())),
        budget_(arguments.max_memory_bytes),
        progress_(inputs.files.size()) {}

  int run_one() {
    const Outcome outcome = attempt(inputs_.files[0], arguments_.threads, slots_[0]);
    outcome.report.print();
    return outcome.status;
  }

  int run_many() {
    for (const auto& [folder, message] : inputs_.errors) {
      Report report;
      report_failure(report, folder, message);
      report.print();
      status_ = exit_failed;
    }
    catch_signals();
    // They are joined after the lock is released.
    std::vector<std::jthread> workers;
    std::unique_lock lock(mutex_);
    workers = start_workers();
    if (workers.empty()) {
      working_ = 1;
      lock.unlock();
      serve(1, slots_[0]);
      lock.lock();
    }
    // The files in hand get time to finish, since not every file system clears up a temporary file.
    int patience = 20;
    while (!worker_left_.wait_for(lock, 100ms, [&] { return working_ == 0; })) {
      progress_.draw(done_, passed_);
      if (caught_signal != 0 && --patience == 0) break;
    }
    progress_.erase();
    for (const auto& [index, report] : waiting_) report.print();
    summarise();
    if (caught_signal != 0) std::raise(caught_signal);
    return status_;
  }

 private:
  std::vector<std::jthread> start_workers() {
    // With nvJPEG they mostly wait, and it takes so many to keep a GPU's batches full.
    const int for_gpus = (arguments_.gpu_jpeg ? 16 : 1) * static_cast<int>(slots_.size());
    const int threads =
        arguments_.threads > 0 ? arguments_.threads : std::max(core_count(), for_gpus);
    const auto count = static_cast<int>(std::min<std::size_t>(threads, inputs_.files.size()));
    std::vector<std::jthread> workers;
    workers.reserve(count);
    for (; working_ < count; ++working_) {
      try {
        workers.emplace_back([this, share = (threads + working_) / count,
                              &slot = slots_[working_ % slots_.size()]] { serve(share, slot); });
      } catch (const std::system_error&) {
        // The system has no more threads to give; those that there are do the work.
        break;
      }
    }
    return workers;
  }

  void serve(int threads, const DeviceSlot& slot) {
    std::unique_lock lock(mutex_);
    while (begun_ < inputs_.files.size() && !has_stopped_ && caught_signal == 0) {
      const std::size_t index = begun_++;
      lock.unlock();
      Outcome outcome = attempt(inputs_.files[index], threads, slot);
      lock.lock();
      record(index, std::move(outcome));
    }
    --working_;
    worker_left_.notify_one();
  }

  Outcome attempt(const InputFile& input, int threads, const DeviceSlot& slot) {
    Outcome outcome;
    try {
      MemoryBudget::Share share(budget_);
      pf::LoadOptions loading = arguments_.loading;
      loading.threads = threads;
      loading.on_warning = outcome.report.warnings_about(input.name);
      loading.on_memory_need = [&](const pf::MemoryNeed& need) { share.take(need); };
      if (input.is_unreadable) refuse_unreadable(input);
      outcome.was_passed = !work_(input, loading, slot, outcome.report);
    } catch (const std::exception& error) {
      const auto* const own = dynamic_cast<const pf::Error*>(&error);
      outcome.is_fatal = own != nullptr && own->code() == pf::ErrorCode::device_unavailable;
      outcome.status = exit_status_for(error);
      std::string message = error.what();
      if (inputs_.are_many && !outcome.is_fatal && !message.starts_with(input.name + ": "))
        message = input.name + ": " + message;
      report_failure(outcome.report, input.name, message);
    }
    return outcome;
  }

  void report_failure(Report& report, const std::string& input, const std::string& message) const {
    report.err += fmt::format("pixfuse: {}\n", message);
    if (!arguments_.json) return;
    (is_standard_output(arguments_.output.value_or("")) ? report.err : report.out) +=
        report.json_line({{"input", input}, {"status", "failed"}, {"error", message}});
  }

  void record(std::size_t index, Outcome outcome) {
    if (outcome.is_fatal && std::exchange(has_stopped_, true)) return;
    status_ = std::max(status_, outcome.status);
    ++done_;
    failed_ += outcome.status != 0 ? 1 : 0;
    passed_ += outcome.was_passed ? 1 : 0;
    waiting_.emplace(index, std::move(outcome.report));
    while (const auto next = waiting_.extract(printed_)) {
      const Report& report = next.mapped();
      if (!report.out.empty() || !report.err.empty()) progress_.erase();
      report.print();
      ++printed_;
    }
  }

  // A job that did all that it was asked to is quiet, except to a person.
  void summarise() const {
    const std::size_t total = inputs_.files.size();
    std::vector<std::string> parts{fmt::format("{} done", done_ - failed_ - passed_)};
    if (failed_ > 0) parts.push_back(fmt::format("{} failed", failed_));
    if (passed_ > 0) parts.push_back(fmt::format("{} there already", passed_));
    if (done_ < total) parts.push_back(fmt::format("{} left undone", total - done_));
    if (inputs_.other_count > 0) {
      parts.push_back(fmt::format("{} skipped as no picture that pixfuse reads ({}{})",
                                  inputs_.other_count, fmt::join(inputs_.other_names, ", "),
                                  inputs_.other_count > inputs_.other_names.size() ? ", ..." : ""));
    }
    if (parts.size() == 1 && !progress_.is_shown()) return;
    Report report;
    report.err =
        fmt::format("pixfuse: in {:.1f} s: {}\n", progress_.elapsed_s(), fmt::join(parts, ", "));
    report.print();
  }

  const RunArguments& arguments_;
  const Inputs& inputs_;
  const FileWork& work_;
  std::vector<DeviceSlot> slots_;
  MemoryBudget budget_;

  // Guards all that follows.
  std::mutex mutex_;
  std::condition_variable worker_left_;
  Progress progress_;
  std::map<std::size_t, Report> waiting_;  // For earlier files' reports.
  int working_ = 0;
  int status_ = 0;
  bool has_stopped_ = false;
  std::size_t begun_ = 0;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  std::size_t passed_ = 0;
  std::size_t printed_ = 0;
};

}  // namespace

int run_batch(const RunArguments& arguments, const Inputs& inputs, const FileWork& work) {
  Batch batch(arguments, inputs, work);
  return inputs.are_many ? batch.run_many() : batch.run_one();
}

}  // namespace cli
