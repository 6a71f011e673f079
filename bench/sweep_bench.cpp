// Looks for cliffs: one step at each radius, format, width and size, beside the copy limit.
//
// Usage: sweep_bench [--check | --compile] < CASES
// A case is a line of a format, a width, a height and a pipeline; bench/sweep.py writes them, and
// reads the answers. With --check, results are compared with the CPU's instead of being timed. With
// --compile, the time is that of getting the kernels ready.

#include <algorithm>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "rig.hpp"

namespace bench {
namespace {

class SweepCase {
 public:
  explicit SweepCase(const std::string& line) {
    std::istringstream words(line);
    std::string format;
    std::string text;
    if (!(words >> format >> input_.width >> input_.height) || !std::getline(words, text))
      throw std::runtime_error("a case is a format, a width, a height and a pipeline");
    input_.format = format_named(format);
    pipeline_ = pf::Pipeline::parse(text);
    output_ = pipeline_.output_shape(view_of(nullptr, input_));
    if (std::max(bytes_of(input_), bytes_of(output_)) > Rig::arena_bytes)
      throw std::runtime_error("the picture is too large");
  }

  [[nodiscard]] std::string check_against_cpu(const Rig& rig) const {
    std::vector<std::byte> expected(bytes_of(output_));
    std::vector<std::byte> actual(expected.size());
    pipeline_.run(view_of(const_cast<std::byte*>(rig.content(false).data()), input_),
                  view_of(expected.data(), output_), {.device = pf::cpu()});
    check(cudaMemsetAsync(rig.first_slot().output, 0, actual.size(), rig.stream()));
    run(rig, rig.first_slot());
    check(
        cudaMemcpy(actual.data(), rig.first_slot().output, actual.size(), cudaMemcpyDeviceToHost));
    if (actual != expected) throw std::runtime_error("the result differs from the CPU's");
    return "right";
  }

  [[nodiscard]] std::string time_compiling(const Rig& rig) const {
    const Slot slot = rig.first_slot();
    pf::detail::Stopwatch stopwatch;
    pipeline_.prepare(view_of(slot.input, input_, pf::Memory::cuda),
                      view_of(slot.output, output_, pf::Memory::cuda));
    return fmt::format("{:.0f}", stopwatch.lap_ms());
  }

  /// Returns the copy kernel's time and pixfuse's, in microseconds, each the median of five turns.
  [[nodiscard]] std::string time(Rig& rig) const {
    const std::size_t slot_bytes = std::max(bytes_of(input_), bytes_of(output_));
    const auto median = [&](const Work& work) {
      const double once = rig.device_time(work, slot_bytes, 1);
      const int launches = std::clamp(static_cast<int>(2000 / once), 1, 40);
      std::array<double, 5> times{};
      for (double& turn : times) turn = rig.device_time(work, slot_bytes, launches);
      std::ranges::sort(times);
      return times[2];
    };
    const double copy = median(rig.fastest_copy(bytes_of(input_), bytes_of(output_), slot_bytes));
    return fmt::format("{:.2f}\t{:.2f}", copy, median([&](Slot slot) { run(rig, slot); }));
  }

 private:
  static pf::Format format_named(const std::string& name) {
    for (int channels = 0; channels <= static_cast<int>(pf::Channels::bgrx); ++channels) {
      for (const pf::Sample sample :
           {pf::Sample::u8, pf::Sample::u16, pf::Sample::s16, pf::Sample::f32}) {
        const pf::Format format{static_cast<pf::Channels>(channels), sample};
        if (to_string(format) == name) return format;
      }
    }
    throw std::runtime_error("there is no such format");
  }

  static std::size_t bytes_of(const pf::Shape& shape) {
    return std::size_t{1} * shape.width * shape.height * pixel_bytes(shape.format);
  }

  static pf::View view_of(void* data, const pf::Shape& shape,
                          pf::Memory memory = pf::Memory::host) {
    pf::View view =
        pf::host_view(data, bytes_of(shape), shape.width, shape.height, 0, shape.format);
    view.memory = memory;
    return view;
  }

  void run(const Rig& rig, Slot slot) const {
    pipeline_.run(view_of(slot.input, input_, pf::Memory::cuda),
                  view_of(slot.output, output_, pf::Memory::cuda), {.stream = rig.stream()});
  }

  pf::Pipeline pipeline_;
  pf::Shape input_{};
  pf::Shape output_{};
};

int sweep(std::string_view mode) {
  Rig rig;
  int status = 0;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const SweepCase item(line);
      fmt::print("{}\t{}\n", line,
                 mode == "--check"     ? item.check_against_cpu(rig)
                 : mode == "--compile" ? item.time_compiling(rig)
                                       : item.time(rig));
      std::fflush(stdout);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n", line, error.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    if (argc > 2 || (argc == 2 && mode != "--check" && mode != "--compile"))
      throw std::runtime_error("it takes --check or --compile, and reads its cases");
    return bench::sweep(mode);
  } catch (const std::exception& error) {
    fmt::print(stderr, "sweep_bench: {}\n", error.what());
    return 1;
  }
}
