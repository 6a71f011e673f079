// Times the encoding of a picture in GPU memory as a PNG in host memory: on the GPU, and on all of
// the CPU's cores.

#include <fmt/format.h>

#include "report.hpp"

namespace bench {
namespace {

void time_png_row(benchmark::State& state, Size size) {
  // The picture is smooth colour under mild noise, which compresses about as a photograph does.
  const auto picture = pf::Pipeline::parse(
      fmt::format("noise({}, {}) | gaussian_blur(8) | contrast(8) | map(v + noise(x, y) / 32)",
                  size.width, size.height));
  const pf::Image on_gpu = picture.generate().to(pf::cuda());
  std::vector<std::byte> own;
  std::vector<std::byte> by_cpu;
  const auto encode = [](const pf::Image& image) {
    return pf::encode(image, pf::FileFormat::png, {.effort = 1});
  };
  take_turns(state, {{"pixfuse", wall_time([&] { own = encode(on_gpu); })},
                     {"cpu", wall_time([&] { by_cpu = encode(on_gpu.to(pf::cpu())); })}});
  if (own != by_cpu) throw std::runtime_error("the GPU's file isn't the CPU's");
  state.counters["bytes"] = static_cast<double>(own.size());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const bench::Size size : bench::sizes) {
    bench::add_row(fmt::format("{} rgb8", size.name), 15,
                   [=](benchmark::State& state) { bench::time_png_row(state, size); });
  }
  return bench::run_rows({"PNG from a GPU", "File, MB", "On the GPU, ms", "On the CPU, ms"},
                         [](const benchmark::UserCounters& row) {
                           return fmt::format("{:.1f} | {:.2f} | {:.2f}", row.at("bytes") / 1e6,
                                              row.at("pixfuse") / 1e3, row.at("cpu") / 1e3);
                         });
}
