// pixfuse on the CPU beside OpenCV and a plain copy, each with the same threads.
// Usage: cpu_bench [THREADS] [Google Benchmark's options]

#include <chrono>
#include <cstring>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "backend/cpu/pixel/blocks.hpp"
#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "opencv_filters.hpp"

namespace bench {
namespace {

struct Case {
  std::string pipeline;
  pf::Format format;
  OpenCvRoute opencv;
  double target;  ///< The intended speed-up over OpenCV at 4K, or 0 if none is set.
};

OpenCvRoute blur(int radius) {
  return [side = 2 * radius + 1](const cv::Mat& input, cv::Mat& output) {
    cv::blur(input, output, {side, side}, {-1, -1}, cv::BORDER_REPLICATE);
  };
}

OpenCvRoute converting(int code) {
  return [=](const cv::Mat& input, cv::Mat& output) { cv::cvtColor(input, output, code); };
}

std::vector<Case> cases_at_every_size() {
  const OpenCvRoute chain = [between = cv::Mat()](const cv::Mat& input, cv::Mat& output) mutable {
    converting(cv::COLOR_RGB2GRAY)(input, between);
    blur(5)(between, output);
    cv::threshold(output, output, 128, 255, cv::THRESH_BINARY);
  };
  const OpenCvRoute threshold = [](const cv::Mat& input, cv::Mat& output) {
    cv::threshold(input, output, 128, 255, cv::THRESH_BINARY);
  };
  const OpenCvRoute invert = [](const cv::Mat& input, cv::Mat& output) {
    cv::bitwise_not(input, output);
  };
  const OpenCvRoute mean = [](const cv::Mat& input, cv::Mat& /*output*/) {
    benchmark::DoNotOptimize(cv::mean(input));
  };
  const OpenCvRoute stddev = [](const cv::Mat& input, cv::Mat& output) {
    cv::meanStdDev(input, cv::noArray(), output);
  };
  const OpenCvRoute histogram = [](const cv::Mat& input, cv::Mat& output) {
    cv::calcHist(std::vector{input}, {0}, cv::noArray(), output, {256}, {0, 256});
  };
  const OpenCvRoute lut = [table = cv::Mat(256, 1, CV_8U, cv::Scalar(9))](const cv::Mat& input,
                                                                          cv::Mat& output) {
    cv::LUT(input, table, output);
  };
  const OpenCvRoute weights = [](const cv::Mat& input, cv::Mat& output) {
    cv::transform(input, output, cv::repeat(cv::Mat(cv::Matx13f(0.3F, 0.6F, 0.1F)), 3, 1));
  };
  const OpenCvRoute equalize = [](const cv::Mat& input, cv::Mat& output) {
    cv::equalizeHist(input, output);
  };
  const OpenCvRoute clahe = [](const cv::Mat& input, cv::Mat& output) {
    cv::createCLAHE(2)->apply(input, output);
  };
  return {{"gray", pf::rgb8, converting(cv::COLOR_RGB2GRAY), 1},
          {"gray | drop_alpha", pf::rgba8, converting(cv::COLOR_RGBA2GRAY), 1},
          {"threshold(128)", pf::rgb8, threshold, 1},
          {"invert", pf::rgb8, invert, 1},
          {ten_tone_steps, pf::rgb8, lut, 1},
          {ten_tone_steps, pf::gray8, lut, 1},
          {ten_tone_steps, pf::rgba8, lut, 1},
          {"map(0.3*r + 0.6*g + 0.1*b)", pf::rgb8, weights, 0},
          {"to_hsv", pf::rgb8, converting(cv::COLOR_RGB2HSV_FULL), 0},
          {"to_lab", pf::rgb8, converting(cv::COLOR_RGB2Lab), 0},
          {"equalize", pf::gray8, equalize, 0},
          {"clahe", pf::gray8, clahe, 0},
          {"box_blur(1)", pf::rgb8, blur(1), 3},
          {"box_blur(5)", pf::rgb8, blur(5), 3},
          {"box_blur(25)", pf::rgb8, blur(25), 3},
          {"box_blur(200)", pf::rgb8, blur(200), 0},
          {"box_blur(5)", pf::gray8, blur(5), 3},
          {"box_blur(5, alpha=independent)", pf::rgba8, blur(5), 3},
          {"box_blur(5)", pf::rgba8, blur(5), 0},
          {"box_blur(5)", pf::rgb16, blur(5), 0},
          {"box_blur(5)", pf::rgb32f, blur(5), 0},
          {"gray | box_blur(5) | threshold(128)", pf::rgb8, chain, 3},
          {"mean", pf::rgb8, mean, 1},
          {"mean", pf::gray32f, mean, 1},
          {"stddev", pf::rgb8, stddev, 1},
          {"stddev", pf::gray32f, stddev, 1},
          {"histogram", pf::gray8, histogram, 1}};
}

std::vector<Case> cases(Size size) {
  std::vector<Case> all = cases_at_every_size();
  if (size.width != 3840) return all;
  for (const FilterCase& item : filter_cases())
    all.push_back({item.pipeline, item.format, opencv_filter(item, size), 1});
  all.push_back(
      {"gaussian_blur(2)", pf::rgba8, opencv_filter({"", {}, Peer::gaussian, 6}, size), 0});
  all.push_back(
      {"gaussian_blur(2)", pf::gray32f, opencv_filter({"", {}, Peer::gaussian, 6}, size), 0});
  return all;
}

cv::Mat as_mat(pf::Image& image) {
  const int depth =
      std::array{CV_8U, CV_16U, CV_16S, CV_32F}.at(static_cast<int>(image.format().sample));
  return {image.height(), image.width(), CV_MAKETYPE(depth, channel_count(image.format())),
          image.data()};
}

std::function<double()> timed(const std::function<void()>& work) {
  return [=] {
    // A thread pool's workers spin for a while after their work, on the next contender's cores.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    work();
    pf::detail::Stopwatch stopwatch;
    work();
    return stopwatch.lap_ms() * 1000;
  };
}

void run_case(benchmark::State& state, const Case& item, Size size, int threads) {
  const auto pipeline = pf::Pipeline::parse(item.pipeline);
  const pf::Format integers{item.format.channels, item.format.sample == pf::Sample::u8
                                                      ? pf::Sample::u8
                                                      : pf::Sample::u16};
  const std::vector<std::byte> noise =
      random_bytes(std::size_t{1} * size.width * size.height * pixel_bytes(integers));
  pf::Image input(size.width, size.height, item.format);
  pf::copy().run(pf::host_view(noise.data(), noise.size(), size.width, size.height, 0, integers),
                 input);

  const auto maps =
      item.pipeline.starts_with("remap") ? wave_maps(size) : std::array<pf::Image, 2>();
  pf::RunOptions options = with_maps(maps);
  options.device = pf::cpu();
  options.threads = threads;
  pf::Image output;
  std::function<void()> ours = [&] { benchmark::DoNotOptimize(pipeline.measure(input, options)); };
  cv::Mat target;
  bool is_right = false;
  if (pipeline.measures()) {
    is_right = pipeline.measure(input, options) == reference_numbers(pipeline, input);
  } else {
    output = pipeline(input, options);
    pf::Image expected(output.width(), output.height(), output.format());
    run_reference(pipeline, input, expected, options);
    is_right = std::memcmp(output.data(), expected.data(), output.size_bytes()) == 0;
    ours = [&] { pipeline.run(input, output, options); };
    target = as_mat(output);
  }
  if (!is_right) throw std::runtime_error("the result differs from the reference");

  const cv::Mat source = as_mat(input);
  const std::size_t share =
      std::min((input.size_bytes() + output.size_bytes()) / 2, input.size_bytes()) / threads;
  std::vector<std::byte> copied(share * threads);
  const auto copy_share = [&](std::int64_t i) {
    std::memcpy(&copied[i * share], source.data + i * share, share);
  };
  take_turns(state,
             {{"copy", timed([&] { pf::detail::parallel_for(threads, threads, copy_share); })},
              {"opencv", timed([&] { item.opencv(source, target); })},
              {"pixfuse", timed(ours)}});
  state.counters["target"] = size.width == 3840 ? item.target : 0;
}

std::string row_text(const benchmark::UserCounters& row) {
  const double ratio = row.at("opencv") / row.at("pixfuse");
  const double target = row.at("target");
  return fmt::format(
      "{:.2f} | {:.2f} | {:.2f} | {:.1f}× | {}", row.at("copy") / 1000, row.at("opencv") / 1000,
      row.at("pixfuse") / 1000, ratio,
      target == 0 ? "" : fmt::format("{}×{}", target, ratio >= target ? "" : ", missed"));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const int threads = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 2;
  if (threads < 1 || argc > 2) {
    fmt::print(stderr, "usage: cpu_bench [THREADS] [--benchmark_filter=REGEX]\n");
    return 2;
  }
  cv::setNumThreads(threads);
  for (const bench::Size size : bench::sizes) {
    for (const bench::Case& item : bench::cases(size)) {
      bench::add_row(fmt::format("{} {} {}", size.name, to_string(item.format),
                                 bench::title_of(item.pipeline)),
                     21,
                     [=](benchmark::State& state) { bench::run_case(state, item, size, threads); });
    }
  }
  fmt::print("{}, {} threads, OpenCV {}\n\n", pf::detail::cpu::simd_target(), threads, CV_VERSION);
  return bench::run_rows(
      {"Case", "Copy, ms", "OpenCV, ms", "pixfuse, ms", "Against OpenCV", "Target"},
      bench::row_text);
}
