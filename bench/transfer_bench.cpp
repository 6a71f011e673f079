// Times host pictures through the GPU and back, beside plain copies, the CPU and the device `auto`.
// Each time is wall-clock time.

#include <cstring>

#include <fmt/format.h>

#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "report.hpp"

namespace bench {
namespace {

namespace gpu = pf::detail::cuda;

// Uploads one picture and downloads another, with no kernel. The two copies overlap if the memory
// is pinned, and otherwise run in turn.
void copy_both_ways(const pf::Image& input, pf::Image& output, std::array<pf::Image, 2>& on_gpu) {
  gpu::Gpu& device = gpu::Gpu::get(0);
  const gpu::ContextScope scope(device.context());
  gpu::TransferSlotPool::Lease slots(device.slots());
  const gpu::Driver& cu = gpu::driver();
  gpu::Handle up = slots.slot(0).stream.get();
  gpu::Handle down = input.view().memory == pf::Memory::pinned ? slots.slot(1).stream.get() : up;
  cu.check(cu.cuMemcpyAsync(on_gpu[0].data(), input.data(), input.size_bytes(), up), "copy");
  cu.check(cu.cuMemcpyAsync(output.data(), on_gpu[1].data(), output.size_bytes(), down), "copy");
  gpu::synchronise(up);
  gpu::synchronise(down);
}

void time_host_row(benchmark::State& state, const char* text, Size size, bool is_pinned) {
  const auto pipeline = pf::Pipeline::parse(text);
  const auto image_on = [&](pf::Device device) {
    return is_pinned && device == pf::cpu() ? pf::Image::pinned(size.width, size.height, pf::rgba8)
                                            : pf::Image(size.width, size.height, pf::rgba8, device);
  };
  pf::Image input = image_on(pf::cpu());
  pf::Image output = image_on(pf::cpu());
  std::array on_gpu{image_on(pf::cuda()), image_on(pf::cuda())};
  std::memcpy(input.data(), random_bytes(input.size_bytes()).data(), input.size_bytes());
  pipeline.run(input, output, {.device = pf::cuda()});
  if (std::memcmp(output.data(), pipeline(input, {.device = pf::cpu()}).data(),
                  output.size_bytes()) != 0)
    throw std::runtime_error("the GPU's result isn't the CPU's");

  const auto on = [&](pf::Device device) {
    // The first run leaves the caches and the cores as a loop of such runs has them.
    return [run = wall_time([&, device] { pipeline.run(input, output, {.device = device}); })] {
      run();
      return run();
    };
  };
  take_turns(state, {{"copies", wall_time([&] { copy_both_ways(input, output, on_gpu); })},
                     {"pixfuse", on(pf::cuda())},
                     {"cpu", on(pf::cpu())},
                     {"auto", on(pf::automatic())}});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const bench::Size size : {bench::Size{"VGA", 640, 480}, bench::sizes[0], bench::sizes[1]}) {
    for (const char* const text : {"invert", "box_blur(5)", "gaussian_blur(10)"}) {
      for (const bool is_pinned : {true, false}) {
        bench::add_row(
            fmt::format("{} {} rgba8 `{}`", size.name, is_pinned ? "pinned" : "pageable", text), 31,
            [=](benchmark::State& state) { bench::time_host_row(state, text, size, is_pinned); });
      }
    }
  }
  return bench::run_rows(
      {"Host picture", "Plain copies, µs", "cuda, µs", "Over the copies", "cpu, µs", "auto, µs",
       "Over the faster"},
      [](const benchmark::UserCounters& times) {
        const double copies = times.at("copies");
        const double on_gpu = times.at("pixfuse");
        const double on_cpu = times.at("cpu");
        const double chosen = times.at("auto");
        return fmt::format("{:.0f} | {:.0f} | {:.2f}× | {:.0f} | {:.0f} | {:.2f}×", copies, on_gpu,
                           on_gpu / copies, on_cpu, chosen, chosen / std::min(on_gpu, on_cpu));
      });
}
