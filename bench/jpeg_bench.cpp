// Times JPEG decoding onto a GPU and encoding from one, beside nvJPEG and the CPU.
//
//   jpeg_bench PHOTOGRAPH... [--benchmark_filter=REGEX]

#include <algorithm>
#include <cstring>
#include <random>
#include <stdexcept>

#include <fmt/format.h>

#include "base/thread_pool.hpp"
#include "nvjpeg_peer.hpp"
#include "report.hpp"

namespace bench {
namespace {

using Photographs = std::vector<pf::Image>;
using MakeFile = std::function<JpegFile(const Photographs&, int number)>;

// Like ImageNet's files: about 500×375 and 100 KB. Three in four have quality 96 and no
// subsampling, and half have tables of their own.
JpegFile small_file(const Photographs& photographs, int number) {
  std::mt19937 random(number);
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const std::array<std::array<int, 2>, 5> shapes{
      {{500, 375}, {500, 375}, {500, 333}, {375, 500}, {between(300, 640), between(250, 480)}}};
  const auto [width, height] = shapes.at(between(0, 4));
  const pf::Image& photograph = photographs[number % photographs.size()];
  const int left = between(0, photograph.width() / 5);
  const auto pipeline = pf::Pipeline::parse(
      fmt::format("crop({}, 0, {}, {}) | resize({}, {}, filter=lanczos, fit=cover)", left,
                  photograph.width() - left, photograph.height(), width, height));
  const bool is_fine = between(0, 3) > 0;
  return pf::encode(pipeline(photograph.view(), {.device = pf::cpu()}), pf::FileFormat::jpeg,
                    {.quality = is_fine ? 96 : between(75, 90),
                     .subsampling = is_fine ? pf::Subsampling::yuv444 : pf::Subsampling::yuv420,
                     .effort = number % 2});
}

// 4K files, as 4:2:0. Each `{}` in the steps is the file's number.
MakeFile large_files(const std::string& steps, int quality) {
  return [=](const Photographs& photographs, int number) {
    const auto pipeline = pf::Pipeline::parse("resize(3840, 2160, filter=lanczos) | " +
                                              fmt::format(fmt::runtime(steps), number));
    return pf::encode(
        pipeline(photographs[number % 2 % photographs.size()].view(), {.device = pf::cpu()}),
        pf::FileFormat::jpeg, {.quality = quality});
  };
}

std::vector<JpegFile> make_files(const Photographs& photographs, const MakeFile& make, int count) {
  std::vector<JpegFile> files(count);
  pf::detail::parallel_for(count, pf::detail::core_count(), [&](std::int64_t i) {
    files[i] = make(photographs, static_cast<int>(i));
  });
  return files;
}

std::vector<std::span<const std::byte>> spans_of(const std::vector<JpegFile>& files) {
  return {files.begin(), files.end()};
}

void count_files(benchmark::State& state, const std::vector<JpegFile>& files) {
  double size_bytes = 0;
  for (const JpegFile& file : files) size_bytes += static_cast<double>(file.size());
  state.counters["files"] = static_cast<double>(files.size());
  state.counters["bytes"] = size_bytes;
}

void time_decoding(benchmark::State& state, const std::vector<JpegFile>& files) {
  const auto list = spans_of(files);
  std::vector<pf::Image> images = pf::decode(list, {.device = pf::cuda()});
  const std::vector<pf::Image> expected = pf::decode(list);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (std::memcmp(images[i].to(pf::cpu()).data(), expected[i].data(), expected[i].size_bytes()) !=
        0)
      throw std::runtime_error("the GPU's pixels aren't the CPU's");
  }
  // Each time is that of several batches in a row, as a loader would decode them.
  const auto decoding_on = [&](pf::Device device, int batches) {
    return [&, batches, all = wall_time([&, device, batches] {
                          for (int i = 0; i < batches; ++i) pf::decode(list, {.device = device});
                        })] { return all() / batches; };
  };
  Contenders contenders{{"pixfuse", decoding_on(pf::cuda(), 4)},
                        {"cpu", decoding_on(pf::cpu(), 1)}};
  double least = std::numeric_limits<double>::infinity();
  for (const std::function<void()>& way : nvjpeg_decodings(files, images)) {
    way();
    if (const double time = wall_time(way)(); time < least) {
      least = time;
      contenders["nvjpeg"] = wall_time(way);
    }
  }
  take_turns(state, contenders);
  count_files(state, files);
}

void time_encoding(benchmark::State& state, const std::vector<JpegFile>& files) {
  std::vector<pf::Image> images = pf::decode(spans_of(files), {.device = pf::cuda()});
  const std::vector<pf::Image> on_host = pf::decode(spans_of(files));
  const std::vector<JpegFile> expected = pf::encode(on_host, pf::FileFormat::jpeg);
  if (pf::encode(images, pf::FileFormat::jpeg) != expected)
    throw std::runtime_error("the GPU's files aren't the CPU's");
  const auto in_a_row = [](const std::function<void()>& work) {
    constexpr int batches = 4;
    return [all = wall_time([work] {
              for (int i = 0; i < batches; ++i) work();
            })] { return all() / batches; };
  };
  take_turns(state, {{"pixfuse", in_a_row([&] { pf::encode(images, pf::FileFormat::jpeg); })},
                     {"cpu", wall_time([&] { pf::encode(on_host, pf::FileFormat::jpeg); })},
                     {"nvjpeg", in_a_row(nvjpeg_encoding(images))}});
  count_files(state, expected);
}

std::string row_text(const benchmark::UserCounters& row) {
  const double ours = row.at("pixfuse");
  const double files = row.at("files");
  return fmt::format("{:.0f} | {:.2f} | {:.2f} | {:.2f} | {:.0f} | {:.1f}×",
                     row.at("bytes") / files / 1e3, row.at("cpu") / 1e3, row.at("nvjpeg") / 1e3,
                     ours / 1e3, 1e6 * files / ours, row.at("nvjpeg") / ours);
}

int run_all(const Photographs& photographs) {
  const auto add = [&](const char* name, auto time, const MakeFile& make, int count) {
    add_row(name, 9, [=, &photographs](benchmark::State& state) {
      time(state, make_files(photographs, make, count));
    });
  };
  const MakeFile grainy = large_files("map(v + (noise(x + {}, y) - 0.5) / 25)", 90);
  add("Decode 256 small files", time_decoding, small_file, 256);
  add("Decode one small file", time_decoding, small_file, 1);
  add("Decode 32 4K files", time_decoding, grainy, 32);
  add("Decode one 4K file", time_decoding, grainy, 1);
  add("Decode a flat 4K picture", time_decoding, large_files("map(0.4)", 90), 1);
  // Strokes of varied lengths in lines, with a blank lower third.
  add("Decode a 4K page", time_decoding,
      large_files("map(1 - (y < 1440) * (y % 40 < 20) * (noise(floor(x / 3), floor(y / 5)) < 0.3))",
                  90),
      1);
  add("Decode 4K noise at quality 100", time_decoding,
      large_files("map(r = noise(x, y), g = noise(x, y + 3000), b = noise(x, y + 6000))", 100), 1);
  add("Encode one 4K picture", time_encoding, grainy, 1);
  add("Encode 256 small pictures", time_encoding, small_file, 256);
  return run_rows({"JPEG", "Each file, KB", "CPU, ms", "nvJPEG, ms", "GPU, ms", "Files a second",
                   "Against nvJPEG"},
                  row_text);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    if (argc < 2) throw std::runtime_error("name at least one photograph");
    return bench::run_all(pixfuse::load(std::vector<std::filesystem::path>(argv + 1, argv + argc)));
  } catch (const std::exception& error) {
    fmt::print(stderr, "jpeg_bench: {}\n", error.what());
    return 1;
  }
}
