#include "exhaustion/sweep.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <set>
#include <span>

#include <fmt/format.h>

#include "exhaustion/heap.hpp"
#include "fake_cuda/control.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

enum Round { on_first_use, alone, with_all_later_ones };

// How far a child has got. It is shared with the parent, which can then say where the child died,
// or have another child go on from there.
struct Progress {
  Round round = on_first_use;
  std::int64_t allocation = 1;

  [[nodiscard]] std::string text() const {
    return fmt::format("failing allocation {} {}", allocation,
                       std::array{"on first use", "alone", "with all later ones"}[round]);
  }
};

struct Holdings {
  std::int64_t blocks = heap::live_blocks();
  int on_gpu = fake_cuda::control().allocations;
  int lowest_free_descriptor = [] {
    const int number = dup(STDOUT_FILENO);
    close(number);
    return number;
  }();

  [[nodiscard]] bool exceed(const Holdings& earlier, bool counts_blocks = true) const {
    return (counts_blocks && blocks > earlier.blocks) || on_gpu > earlier.on_gpu ||
           lowest_free_descriptor > earlier.lowest_free_descriptor;
  }
};

constexpr int crashed_in_codec = 77;

// libtiff 4.5, libwebp 1.2 and Little CMS 2.14 each have allocations that they don't check.
void on_crash(int signal) {
  std::array<void*, 16> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (void* const frame : std::span(frames).first(count)) {
    Dl_info place{};
    const std::string_view library = dladdr(frame, &place) != 0 ? place.dli_fname : "";
    for (const char* const codec : {"/libtiff.so", "/libwebp.so", "/liblcms2.so"}) {
      if (library.find(codec) != std::string_view::npos)
        _exit(testing::Test::HasFailure() ? 1 : crashed_in_codec);
    }
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void pass_over_crashes_in_codecs() {
  void* frame = nullptr;
  backtrace(&frame, 1);  // The first call allocates.
  for (const int signal : {SIGSEGV, SIGABRT}) std::signal(signal, on_crash);
}

class Sweep {
 public:
  Sweep(const Job& job, Progress& progress)
      : job_(job), progress_(progress), untouched_(job.take_result()) {}

  void run() {
    if (progress_.round == on_first_use) {
      sweep_first_use();
      progress_ = {alone};
    }
    expect_right_result();
    if (progress_.round == alone) {
      sweep_warm();
      progress_ = {with_all_later_ones};
    }
    sweep_warm();
    expect_right_result();
  }

 private:
  // Fails the allocations of a first use. Blocks that one attempt makes and keeps aren't allocated
  // by the next, whose later allocations then have lower numbers, so the count steps back.
  void sweep_first_use() {
    std::int64_t most_blocks = heap::live_blocks();
    for (std::int64_t number = 1; attempt(number, false); ++number) {
      const std::int64_t kept = std::max<std::int64_t>(heap::live_blocks() - most_blocks, 0);
      most_blocks += kept;
      if (!job_.may_leak && kept > 0 && ++steps_back_ < 50)
        number = std::max<std::int64_t>(number - 2 * kept, 0);
    }
  }

  void sweep_warm() {
    const bool and_all_later = progress_.round == with_all_later_ones;
    std::int64_t number = progress_.allocation;
    for (bool has_failed = true; has_failed; ++number) {
      // A cache may grow once or twice, but a leak does so every time.
      for (int growths = 0; growths < 4;) {
        const Holdings before;
        has_failed = attempt(number, and_all_later);
        if (!Holdings().exceed(before, !job_.may_leak)) break;
        if (++growths == 4) complain("something leaks");
      }
      // Any damage that a failure leaves would persist, so a clean run is needed only after every
      // eighth.
      if (number % 8 == 0) expect_right_result();
    }
    EXPECT_GT(number, 2) << "nothing was allocated";
  }

  void expect_right_result() {
    job_.attempt();
    note_result(job_.take_result());
    EXPECT_NE(result_, untouched_);
  }

  // Runs the job with one allocation set to fail, and returns whether the job got as far as that
  // allocation.
  bool attempt(std::int64_t number, bool and_all_later) {
    progress_.allocation = number;
    std::exception_ptr failure;
    heap::start_failing(number, and_all_later);
    try {
      job_.attempt();
    } catch (...) {
      failure = std::current_exception();
    }
    const bool has_failed = heap::stop_failing();
    const std::string result = job_.take_result();
    if (fake_cuda::context_depth() != 0) complain("a context is left current");
    if (!failure) {
      note_result(result);
      return has_failed;
    }
    if (!has_failed) complain("it fails with all the memory that it asks for");
    if (job_.is_all_or_nothing && result != untouched_) complain("a part of the result is left");
    try {
      std::rethrow_exception(failure);
    } catch (const pf::Error& error) {
      if (error.code() != pf::ErrorCode::out_of_memory) complain(error.what());
    } catch (const std::bad_alloc&) {
      if (!and_all_later && !job_.may_throw_bad_alloc) complain("std::bad_alloc is thrown");
    } catch (const std::exception& error) {
      complain(error.what());
    }
    return has_failed;
  }

  void note_result(const std::string& result) {
    if (result_.empty()) result_ = result;
    if (result != result_) complain("the result differs, and no error is reported");
  }

  void complain(const std::string& complaint) {
    if (!complaints_.insert(complaint).second) return;
    ADD_FAILURE() << job_.name << ", " << progress_.text() << ": " << complaint;
    std::fflush(stdout);
  }

  const Job& job_;
  Progress& progress_;
  std::string untouched_;
  std::string result_;
  std::set<std::string> complaints_;
  int steps_back_ = 0;
};

}  // namespace

void fail_each_allocation(const Job& job) {
  const std::shared_ptr<void> page(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
      [](void* address) { munmap(address, sizeof(Progress)); });
  Progress& progress = *new (page.get()) Progress();
  const auto sweep = [&] {
    fake_cuda::control().on_depth_change = heap::exempt;
    if (job.codec_may_crash) pass_over_crashes_in_codecs();
    Sweep(job, progress).run();
    return 0;
  };
  constexpr int most_crashes = 200;
  int crashes = 0;
  int status = in_child(sweep);
  for (; status == crashed_in_codec && crashes < most_crashes; ++crashes) {
    progress = progress.round == on_first_use ? Progress{alone}
                                              : Progress{progress.round, progress.allocation + 1};
    status = in_child(sweep);
  }
  if (crashes > 0) fmt::print("{}: the codec itself crashed in {} attempts\n", job.name, crashes);
  // A child inherits an earlier job's failure.
  if (status < 0 || !testing::Test::HasFailure()) {
    EXPECT_EQ(status, 0) << job.name << ", " << progress.text();
  }
}

}  // namespace test
