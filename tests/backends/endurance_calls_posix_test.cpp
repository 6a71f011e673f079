// A million calls from eight threads. Run it alone: it reads how much of the GPU's memory is free.

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <barrier>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "backends/endurance.hpp"
#include "base/stopwatch.hpp"

namespace test {
namespace {

// One pipeline, picture and number, and what they must give.
struct KnownCall {
  pf::Pipeline pipeline;
  pf::RunOptions options;
  const pf::Image* on_host;
  const pf::Image* on_gpu;
  pf::Shape shape;
  Bytes expected;
};

class CallBook {
 public:
  CallBook() {
    Random random(1);
    for (const auto& [width, height] : {std::pair{32, 6}, {64, 18}, {96, 10}, {128, 14}}) {
      on_host_.push_back(noise(random, width, height, pf::rgba8));
      on_gpu_.push_back(on_host_.back().to(pf::cuda()));
    }
    // Each pipeline remembers its last eight plans, so the tables of these cases stay on the GPU.
    for (const char* const text : {"gray | threshold($n)", "gamma($n) | invert",
                                   "gaussian_blur(1.5) | threshold($n, tozero)",
                                   "resize(scale=0.5, filter=cubic)", "mean", "gray | histogram"})
      add(usual, text, {2, 90});
    for (const char* const text : {"box_blur(9, $n)", "dilate(9, $n)", "gray | equalize"})
      add(usual, text, {3, 11});
    // This pipeline gets more than eight numbers, so its tables are freed and made again.
    add(rare, "gaussian_blur($n)",
        {20, 20.01, 20.02, 20.03, 20.04, 20.05, 20.06, 20.07, 20.08, 20.09, 20.1, 20.11});
  }

  std::vector<KnownCall> usual;
  std::vector<KnownCall> rare;

 private:
  void add(std::vector<KnownCall>& calls, std::string_view text,
           const std::vector<double>& numbers) {
    const auto pipeline = pf::Pipeline::parse(text);
    for (const double number : numbers) {
      pf::RunOptions options{.device = pf::cuda()};
      if (!pipeline.variables().empty()) options.numbers = {{"n", number}};
      for (std::size_t i = 0; i < on_host_.size(); ++i) {
        Bytes expected;
        if (pipeline.measures()) {
          const std::vector<double> values = reference_numbers(pipeline, on_host_[i], options);
          expected.resize(values.size() * sizeof(double));
          std::memcpy(expected.data(), values.data(), expected.size());
        } else {
          expected = samples_of(reference_result(pipeline, on_host_[i], options));
        }
        calls.push_back({pipeline, options, &on_host_[i], &on_gpu_[i],
                         pipeline.output_shape(on_host_[i], options), expected});
      }
    }
  }

  std::vector<pf::Image> on_host_;
  std::vector<pf::Image> on_gpu_;
};

struct CallCounts {
  std::atomic<int> on_streams = 0;
  std::atomic<int> on_host = 0;
  std::atomic<int> new_images = 0;
  std::atomic<int> batches = 0;
  std::atomic<int> in_strips = 0;
  std::atomic<int> wrong = 0;

  [[nodiscard]] int all() const { return on_streams + on_host + new_images + batches + in_strips; }
};

// One thread's calls.
class Caller {
 public:
  static constexpr int round_calls = 50;

  Caller(const CallBook& book, CallCounts& counts, int number)
      : book_(book), counts_(counts), random_(number) {}

  void make_round() {
    constexpr int host_calls = 3;
    ++rounds_;
    int left = round_calls - host_calls;
    // The calls that wait for their results run while those queued on the stream are still in
    // flight.
    const int other_calls = rounds_ % 32 == 1 ? 3 : 0;
    const int strip_calls = rounds_ % 256 == 0 ? 1 : 0;
    left -= other_calls + strip_calls;
    std::vector<const KnownCall*> queued;
    for (int i = 0; i < left; ++i) {
      queued.push_back(&any_of(book_.usual));
      call(*queued.back(), *queued.back()->on_gpu, slots_.data() + i * slot_bytes,
           pf::Memory::cuda);
    }
    counts_.on_streams += left;
    for (int i = 0; i < host_calls; ++i) call_on_host(any_of(book_.usual));
    if (other_calls > 0) {
      call_on_host(any_of(book_.rare));
      make_new_image();
      queue_batch(queued);
    }
    if (strip_calls > 0) send_strips();

    copy_and_wait(results_.data(), slots_.data(), queued.size() * slot_bytes, stream_.get());
    for (std::size_t i = 0; i < queued.size(); ++i)
      expect(*queued[i], results_.data() + i * slot_bytes);
  }

  // Makes this thread's share of the calls once, so that the threads compile the kernels together.
  void call_share(std::size_t first, std::size_t step) {
    constexpr std::size_t pipelines_calls = 8;
    for (std::size_t i = 0; i < book_.usual.size(); ++i) {
      if (i / pipelines_calls % step == first) call_on_host(book_.usual[i]);
    }
  }

  void send_strips() {
    const auto level = static_cast<std::uint8_t>(random_());
    std::memset(large_.data(), level, large_.size());
    const pf::View view = pf::host_view(large_.data(), large_.size(), 2048, 2048, 0, pf::gray8);
    pf::invert().run(view, view, {.device = pf::cuda(), .threads = 1});
    const bool is_flat = std::memcmp(large_.data(), large_.data() + 1, large_.size() - 1) == 0;
    if (!is_flat || large_[0] != 255 - level) ++counts_.wrong;
    ++counts_.in_strips;
  }

 private:
  static constexpr std::size_t slot_bytes = 8 << 10;

  const KnownCall& any_of(const std::vector<KnownCall>& calls) {
    return calls[random_() % calls.size()];
  }

  static pf::View view_for(const KnownCall& known, void* data, pf::Memory memory) {
    pf::View view = pf::host_view(data, slot_bytes, known.shape.width, known.shape.height, 0,
                                  known.shape.format);
    view.memory = memory;
    return view;
  }

  void call(const KnownCall& known, const pf::View& input, void* output, pf::Memory memory) {
    pf::RunOptions options = known.options;
    if (memory == pf::Memory::cuda) options.stream = stream_.get();
    if (known.shape.value_count > 0) {
      known.pipeline.measure_into(
          input, {static_cast<double*>(output), known.shape.value_count, memory}, options);
    } else {
      known.pipeline.run(input, view_for(known, output, memory), options);
    }
  }

  void expect(const KnownCall& known, const void* actual) {
    if (std::memcmp(actual, known.expected.data(), known.expected.size()) != 0 &&
        ++counts_.wrong < 10) {
      ADD_FAILURE() << known.pipeline.text() << " is wrong at a width of " << known.on_host->width()
                    << ", in a thread's round " << rounds_;
    }
  }

  void call_on_host(const KnownCall& known) {
    call(known, *known.on_host, host_result_.data(), pf::Memory::host);
    expect(known, host_result_.data());
    ++counts_.on_host;
  }

  void make_new_image() {
    const KnownCall& known = book_.usual[random_() % 8];
    const pf::Image image = known.pipeline(*known.on_gpu, known.options);
    copy_and_wait(host_result_.data(), image.data(), image.size_bytes(), stream_.get());
    expect(known, host_result_.data());
    ++counts_.new_images;
  }

  void queue_batch(std::vector<const KnownCall*>& queued) {
    std::vector<pf::BatchItem> items;
    for (int i = 0; i < 4; ++i) {
      const KnownCall& known = book_.usual[random_() % 8];
      items.push_back(
          {.input = *known.on_gpu,
           .output = view_for(known, slots_.data() + queued.size() * slot_bytes, pf::Memory::cuda),
           .numbers = known.options.numbers});
      queued.push_back(&known);
    }
    pf::run_batch(queued.back()->pipeline, items, {.stream = stream_.get()});
    ++counts_.batches;
  }

  const CallBook& book_;
  CallCounts& counts_;
  Random random_;
  int rounds_ = 0;
  Stream stream_;
  Buffer slots_{Bytes(round_calls * slot_bytes), pf::Memory::cuda};
  Buffer results_{Bytes(round_calls * slot_bytes), pf::Memory::pinned};
  Bytes host_result_ = Bytes(slot_bytes);
  Bytes large_ = Bytes(2048 * 2048);
};

struct MemoryInUse {
  double resident_mib = 0;
  double heap_mib = 0;  // The heap in use, without its free blocks.
  double free_gpu_mib = 0;

  static MemoryInUse now() {
    double all_pages = 0;
    double resident_pages = 0;
    std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
    const struct mallinfo2 heap = mallinfo2();
    return {resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20),
            static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20),
            static_cast<double>(free_gpu_bytes()) / (1 << 20)};
  }
};

using EnduranceCalls = EnduranceTest;

TEST_P(EnduranceCalls, AMillionFromEightThreadsAreRightAndLeaveMemoryFlat) {
  constexpr int threads = 8;
  constexpr int phases = 5;  // The first phase only warms up.
  const int phase_rounds = is_fake() ? 1 : 1'000'000 / threads / phases / Caller::round_calls;
  const CallBook book;
  CallCounts counts;
  std::vector<MemoryInUse> memory;
  pf::detail::Stopwatch stopwatch;
  std::barrier phase_end(threads, [&]() noexcept {
    try {
      const MemoryInUse& now = memory.emplace_back(MemoryInUse::now());
      fmt::print(
          "{} calls: {:.1f} s more, {:.1f} MiB resident, {:.2f} of heap, {:.1f} free on the GPU\n",
          counts.all(), stopwatch.lap_ms() / 1000, now.resident_mib, now.heap_mib,
          now.free_gpu_mib);
      std::fflush(stdout);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  });
  std::barrier all_compiled(threads);
  const auto work = [&](int number) {
    try {
      Caller caller(book, counts, number);
      caller.call_share(number, threads);
      // All threads send strips at once, so that every set of transfer slots has its buffers from
      // the start.
      all_compiled.arrive_and_wait();
      caller.send_strips();
      for (int phase = 0; phase < phases; ++phase) {
        for (int round = 0; round < phase_rounds; ++round) caller.make_round();
        phase_end.arrive_and_wait();
      }
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
      all_compiled.arrive_and_drop();
      phase_end.arrive_and_drop();
    }
  };
  {
    std::vector<std::jthread> workers;
    for (int i = 0; i < threads; ++i) workers.emplace_back(work, i);
  }
  fmt::print(
      "{} calls: {} on streams, {} on host views, {} into new images, {} batches and {} in "
      "strips; {} wrong\n",
      counts.all(), counts.on_streams.load(), counts.on_host.load(), counts.new_images.load(),
      counts.batches.load(), counts.in_strips.load(), counts.wrong.load());
  EXPECT_EQ(counts.wrong, 0);
  EXPECT_GE(counts.all(), threads * phases * phase_rounds * Caller::round_calls);
  ASSERT_EQ(memory.size(), phases);
  ASSERT_GT(memory.front().resident_mib, 0);
  // If one call in ten leaked the smallest allocation, that would come to 2.4 MiB. A pool grows in
  // steps of 32 MiB.
  EXPECT_LT(memory.back().heap_mib - memory.front().heap_mib, 2);
  EXPECT_LT(memory.back().resident_mib - memory.front().resident_mib, 32);
  EXPECT_LT(memory.front().free_gpu_mib - memory.back().free_gpu_mib, 36);
}

TEST_ON(EnduranceCalls, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
