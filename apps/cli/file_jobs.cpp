#include "file_jobs.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <deque>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "progress.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;

std::atomic<int> caught_signal = 0;

// Restores the default action, so that a second signal ends the process at once.
extern "C" void note_signal(int number) {
  std::signal(number, SIG_DFL);
  caught_signal = number;
}

// A signal that the parent process chose to ignore stays ignored.
void catch_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    if (std::signal(number, note_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

// Whether most of the inputs are named as JPEGs, which a GPU can decode.
bool are_mostly_jpegs(const Inputs& inputs) {
  const auto is_jpeg = [](const InputFile& input) {
    const std::filesystem::path path = path_of(input.name);
    return pf::file_kind_by_name(path) == pf::FileKind::picture &&
           pf::file_format_of(path) == pf::FileFormat::jpeg;
  };
  // A sample tells well enough, and costs a long list no time.
  const std::size_t step = inputs.files.size() / 64 + 1;
  int lead = 0;
  for (std::size_t i = 0; i < inputs.files.size(); i += step)
    lead += is_jpeg(inputs.files[i]) ? 1 : -1;
  return lead > 0;
}

pf::JobQueueOptions queue_options(const RunArguments& arguments, const Inputs& inputs) {
  const pf::Device device = device_of(arguments);
  const bool writes_files = arguments.output || arguments.in_place;
  const bool suits_gpu = writes_files && inputs.are_many && are_mostly_jpegs(inputs);
  // The many threads that fill a GPU's batches would only take its memory in any other job.
  const bool limits_threads = arguments.threads == 0 && arguments.gpu_jpeg && !suits_gpu;
  return {.threads = limits_threads ? static_cast<int>(std::thread::hardware_concurrency())
                                    : arguments.threads,
          .max_memory_bytes = arguments.max_memory_bytes,
          .max_memory_name = "--max-memory",
          .device = device,
          .all_gpus = arguments.pipeline.device.find(':') == std::string::npos,
          .gpu_jpeg = arguments.gpu_jpeg || (suits_gpu && device.kind == pf::Device::Kind::cuda),
          .gpu_jpeg_if_long = suits_gpu};
}

class FileJobs {
 public:
  FileJobs(const RunArguments& arguments, const Inputs& inputs, const FileWork& work)
      : arguments_(arguments),
        inputs_(inputs),
        work_(work),
        queue_(inputs.files.size(), queue_options(arguments, inputs)),
        progress_(inputs.files.size()) {}

  int run_one() {
    Outcome outcome{inputs_.files[0]};
    try {
      queue_.run_now([&](const pf::JobResources& resources) { run_job(outcome, resources); });
    } catch (const std::exception& error) {
      report_error(outcome, error);
    }
    outcome.report.print();
    return status_;
  }

  int run_many() {
    for (const auto& [folder, message] : inputs_.errors) {
      Report report;
      report_failure(report, folder, message);
      report.print();
      status_ = exit_failed;
    }
    catch_signals();
    // After a signal, the running jobs get two seconds to finish, because not every file system
    // removes the temporary file of a process that ends.
    constexpr auto tick = 100ms;
    int ticks_left = 20;
    auto next_tick = std::chrono::steady_clock::now() + tick;
    for (fill_queue(); queue_.pending() > 0 && ticks_left > 0; fill_queue()) {
      if (const std::optional<pf::JobResult> result = queue_.next(tick)) {
        record(*result, outcomes_.front());
        outcomes_.pop_front();
      }
      if (const auto now = std::chrono::steady_clock::now(); now >= next_tick) {
        next_tick = now + tick;
        progress_.draw(ended_, skipped_so_far_);
        if (caught_signal != 0) --ticks_left;
      }
    }
    const std::size_t oldest = submitted_ - outcomes_.size();
    for (const pf::JobResult& result : queue_.ready_results())
      record(result, outcomes_[result.index - oldest]);
    progress_.erase();
    summarise();
    if (caught_signal != 0) std::raise(caught_signal);
    return status_;
  }

 private:
  // What a job leaves for the main thread, which reads it once the queue has the job's result.
  struct Outcome {
    const InputFile& input;
    Report report = {};
    bool has_started = false;
    bool was_skipped = false;
  };

  void fill_queue() {
    if (caught_signal != 0) return queue_.cancel();
    while (queue_.has_room()) {
      Outcome& outcome = outcomes_.emplace_back(Outcome{inputs_.files[submitted_++]});
      queue_.submit([this, &outcome](const pf::JobResources& resources) {
        // The main thread may not have seen the signal yet.
        if (caught_signal != 0) return;
        outcome.has_started = true;
        try {
          run_job(outcome, resources);
        } catch (...) {
          ++ended_;
          throw;
        }
        ++ended_;
        if (outcome.was_skipped) ++skipped_so_far_;
      });
    }
  }

  void run_job(Outcome& outcome, const pf::JobResources& resources) const {
    if (outcome.input.is_unreadable) refuse_unreadable(outcome.input);
    pf::LoadOptions loading = arguments_.loading;
    loading.threads = resources.threads;
    loading.on_warning = outcome.report.warnings_about(outcome.input.name);
    loading.on_memory_need = [&](pf::MemoryNeed need) {
      if (need.reason.empty()) need.reason = "each of the --threads holds a strip of rows";
      resources.on_memory_need(need);
    };
    outcome.was_skipped = !work_(outcome.input, loading, resources, outcome.report);
  }

  // Counts a job that has ended, and prints its report.
  void record(const pf::JobResult& result, Outcome& outcome) {
    if (result.status == pf::JobResult::Status::cancelled || !outcome.has_started) return;
    try {
      if (result.error) std::rethrow_exception(result.error);
      ++(outcome.was_skipped ? skipped_ : done_);
    } catch (const std::exception& error) {
      ++failed_;
      report_error(outcome, error);
    }
    if (outcome.report.out.empty() && outcome.report.err.empty()) return;
    progress_.erase();
    outcome.report.print();
  }

  void report_error(Outcome& outcome, const std::exception& error) {
    status_ = std::max(status_, exit_status_for(error));
    const std::string& name = outcome.input.name;
    const auto* const own = dynamic_cast<const pf::Error*>(&error);
    const bool is_about_file = own == nullptr || own->code() != pf::ErrorCode::device_unavailable;
    std::string message = error.what();
    if (inputs_.are_many && is_about_file && !message.starts_with(name + ": "))
      message = name + ": " + message;
    report_failure(outcome.report, name, message);
  }

  void report_failure(Report& report, const std::string& input, const std::string& message) const {
    report.err += fmt::format("pixfuse: {}\n", message);
    if (!arguments_.json) return;
    (is_standard_output(arguments_.output.value_or("")) ? report.err : report.out) +=
        report.json_line({{"input", input}, {"status", "failed"}, {"error", message}});
  }

  // Prints the counts. If every file was done, it prints them only to a terminal.
  void summarise() const {
    const std::size_t undone = inputs_.files.size() - done_ - failed_ - skipped_;
    std::vector<std::string> parts{fmt::format("{} done", done_)};
    if (failed_ > 0) parts.push_back(fmt::format("{} failed", failed_));
    if (skipped_ > 0) parts.push_back(fmt::format("{} there already", skipped_));
    if (undone > 0) parts.push_back(fmt::format("{} left undone", undone));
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
  std::deque<Outcome> outcomes_;  // One for each pending job, oldest first.
  // The jobs themselves keep these counts, so that a slow file doesn't hold up the progress bar.
  std::atomic<std::size_t> ended_ = 0;
  std::atomic<std::size_t> skipped_so_far_ = 0;
  // The queue waits for its jobs as it is destroyed, so it comes after the members that they use.
  pf::JobQueue queue_;

  Progress progress_;
  int status_ = 0;
  std::size_t submitted_ = 0;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

int run_file_jobs(const RunArguments& arguments, const Inputs& inputs, const FileWork& work) {
  FileJobs jobs(arguments, inputs, work);
  return inputs.are_many ? jobs.run_many() : jobs.run_one();
}

}  // namespace cli
