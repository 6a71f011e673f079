// Compares each result's hash, and each stage's CUDA kernel, with what the text files in this
// folder record. The other suites compare back ends that run the same plan, so they pass when a
// change to planning alters the bytes on all of them, or picks a slower kernel.
//
// After a deliberate change, scripts/update-reference rewrites the files.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/files.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

constexpr std::array chains{
    // Geometry.
    "crop(2, 1, 40, 30) | flip",
    "flip(vertical) | crop(3, 2, 50, 20) | gray | median(1)",
    "gaussian_blur(2) | crop(20, 10, 30, 25)",
    "box_blur(9, border=wrap) | crop(7, 3, 40, 30) | flip(both) | map(v * x / width)",
    "crop(9, 5, 50, 33) | resize(20, 41, filter=cubic)",
    "resize(scale=0.5, filter=area)",
    "resize(scale=0.43, filter=lanczos, border=reflect) | crop(2, 3, 20, 11)",
    "resize(scale=1.7) | sharpen(0.3)",
    "resize(33, 7, match=pillow, filter=cubic)",
    "resize(90, 31, filter=nearest) | flip",
    "resize(40, 9, antialias=false) | normalize(0.5, 0.25)",
    "resize(48, 48, fit=cover)",
    "resize(48, 48, fit=contain)",
    "resize(48, 48, fit=letterbox)",
    "thumbnail(20) | unsharp(1)",
    "pad(9, left=30, color=#102030) | box_blur(2)",
    "pad(20, border=reflect101) | crop(5, 7, 33, 21)",
    "rotate(90) | crop(1, 2, 30, 40)",
    "rotate(180) | invert",
    "rotate(0)",
    "invert | transpose | flip",
    "rotate(-100, filter=cubic, border=reflect)",
    "rotate(17, color=#3698) | resize(40, 30)",
    "gray | warp_affine([2, 0.1, 5, 0, 1, -2], filter=nearest, border=wrap)",
    "warp_perspective([1, 0.1, 0, 0, 1, 0, 0.01, 0, 1], 80, 20, filter=cubic)",
    "map(sample(y * 0.7, x), border=constant, value=30%)",
    "map(v[1, -1] - v[-2, 0] / 2 + y / height, border=reflect) | flip(vertical)",
    // Chance.
    "rotate(uniform(-15, 15), expand=false) | maybe(0.9, gaussian_blur(normal(1, 0.3)))",
    "one_of(flip, pad(choice(1, 5)), transpose) | rand_augment(7, 20)",
    // Colour.
    "brightness(1.1) | contrast(1.4) | saturation(0.7) | hue(50)",
    "brightness(1) | contrast(1) | saturation(1) | hue(0) | gamma(1)",
    "gamma(1.7) | levels(5%, 95%, 0.8) | invert | posterize(5)",
    "convert(f32) | to_linear | resize(scale=0.6) | from_linear | convert(u8)",
    "sepia | flatten(#369) | convert(u16)",
    "gray | colormap(turbo) | swizzle(bgr1)",
    "premultiply | gaussian_blur(1) | unpremultiply",
    "contrast(0.5) | auto_contrast(2%) | blend(flip, 0.3)",
    "crop(4, 4, 40, 30) | resize(24, 24) | flip | hue(10) | normalize(0.5, 0.25, f16)",
    // Filters.
    "gray | box_blur(5) | threshold(50%)",
    "box_blur(0)",
    "box_blur(25, border=reflect101)",
    "box_blur(2, 70, border=constant, value=40%)",
    "box_blur(2, border=wrap) | invert | box_blur(1, border=wrap) | box_blur(1)",
    "gaussian_blur(0.9, 7, alpha=independent, border=wrap)",
    "gaussian_blur(20)",
    "convolve([1, 2, 3, 0, 0, 1, 0, -3, -2, -1, 4], output=s16, offset=3)",
    "gaussian_blur(1) | sobel(magnitude) | convert(u8)",
    "gray | gaussian_blur(1.4) | canny(10%, 30%) | dilate(1)",
    "erode(29, 2) | dilate(9, 2, shape=disk)",
    "median(2, border=reflect) | subtract(median(1))",
    "gray | median(6)",
    "gray | clahe(2, 3) | adaptive_threshold(4, 2%)",
    "box_blur(3) | crop(5, 5, 30, 20) | stddev",
    // Objects.
    "gray | threshold(50%) | label(4) | keep_blobs(3) | blobs(color_labels)",
};

const std::array formats{pf::gray8,
                         pf::rgb8,
                         pf::rgba8,
                         premultiplied(pf::bgra8),
                         pf::rgb16,
                         pf::gray16s,
                         pf::Format{pf::Channels::rgb, pf::Sample::f16},
                         pf::rgba32f};

/// Smaller than most windows, an ordinary odd size, and tall enough for several strips.
constexpr std::array<std::array<int, 2>, 3> sizes{{{5, 3}, {67, 45}, {131, 420}}};

/// The lines that are recorded for each pipeline, by its text.
using Records = std::map<std::string, std::string>;

template <class Describe>
Records describe_each_pipeline(const Describe& describe) {
  Records records;
  const auto add = [&](const std::string& text) {
    records[text] = describe(pf::Pipeline::parse(text));
  };
  for (const pf::OperatorInfo& op : pf::operators()) add(op.example);
  for (const char* const text : chains) add(text);
  return records;
}

/// In the file, each pipeline's text is followed by its lines, which are indented.
Records read_records(const std::string& path) {
  Records records;
  std::istringstream file(read_text(path));
  std::string pipeline;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(' ')) {
      records[pipeline] += line + '\n';
    } else {
      pipeline = line;
    }
  }
  return records;
}

void expect_as_recorded(const std::string& name, const Records& actual,
                        const std::string& heading) {
  const std::string path = RECORDS "/" + name;
  if (std::getenv("PIXFUSE_TEST_RECORD") != nullptr) {
    std::string text = "# Made by scripts/update-reference. " + heading + '\n';
    for (const auto& [pipeline, lines] : actual) text.append(pipeline).append("\n").append(lines);
    write_text(path, text);
  }
  SCOPED_TRACE("if the change to " + name + " is deliberate, run scripts/update-reference");
  Records recorded = read_records(path);
  for (const auto& [pipeline, lines] : actual) EXPECT_EQ(lines, recorded[pipeline]) << pipeline;
  EXPECT_EQ(recorded.size(), actual.size()) << "the file has pipelines that are no longer run";
}

/// A picture to run on, and the one that `$other` stands for.
struct Input {
  pf::Image image;
  pf::Image other;
};

/// The result's shape and bytes, or nothing if the pipeline refuses the input.
std::string result_of(const pf::Pipeline& pipeline, const Input& input) {
  const pf::RunOptions options{.device = pf::cpu(),
                               .threads = 3,
                               .inputs = {{"other", input.other}},
                               .seed = 1,
                               .index = static_cast<std::uint64_t>(input.image.width())};
  try {
    if (pipeline.measures()) {
      const std::vector<double> numbers = pipeline.measure(input.image, options);
      return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)};
    }
    const pf::Image result = pipeline(input.image, options);
    return fmt::format("{}x{} {} ", result.width(), result.height(), to_string(result.format()))
        .append(static_cast<const char*>(result.data()), result.size_bytes());
  } catch (const pf::Error&) {
    return "";
  }
}

TEST(Recorded, ResultsKeepTheirBytes) {
  // `noise` takes its bits straight from the engine, whose output the C++ standard fixes.
  Random random(1);
  std::vector<std::vector<Input>> inputs_by_format;
  std::string heading = "Hashes of the results for";
  for (const pf::Format format : formats) {
    heading += (inputs_by_format.empty() ? " " : ", ") + to_string(format);
    std::vector<Input>& inputs = inputs_by_format.emplace_back();
    for (const auto& [width, height] : sizes)
      inputs.push_back(
          {noise(random, width, height, format), noise(random, width, height, format)});
  }
  const auto hashes = [&](const pf::Pipeline& pipeline) {
    std::string line = " ";
    for (const std::vector<Input>& inputs : inputs_by_format) {
      std::string results;
      for (const Input& input : inputs) results += result_of(pipeline, input);
      line += results.empty() ? "  refused"
                              : fmt::format(" {:08x}", XXH32(results.data(), results.size(), 0));
    }
    return line + '\n';
  };
  expect_as_recorded("hashes.txt", describe_each_pipeline(hashes), heading);
}

std::string kernels_of(const pf::Pipeline& pipeline, pf::Format format) {
  const pf::Image other(1, 1, format);
  std::vector<std::string> methods;
  try {
    for (const pf::StageInfo& stage :
         pipeline.explain(format, {.device = pf::cuda(), .inputs = {{"other", other}}, .seed = 1}))
      methods.push_back(stage.method);
  } catch (const pf::Error&) {
    return "refused";
  }
  return fmt::to_string(fmt::join(methods, " | "));
}

TEST(Recorded, StagesKeepTheirCudaKernels) {
  const auto kernels = [](const pf::Pipeline& pipeline) {
    std::map<std::string, std::vector<std::string>> formats_by_kernels;
    for (const pf::Format format : formats)
      formats_by_kernels[kernels_of(pipeline, format)].push_back(to_string(format));
    std::string lines;
    for (const auto& [methods, names] : formats_by_kernels) {
      lines += names.size() == formats.size()
                   ? fmt::format("  {}\n", methods)
                   : fmt::format("  {}: {}\n", fmt::join(names, ", "), methods);
    }
    return lines;
  };
  expect_as_recorded("kernels.txt", describe_each_pipeline(kernels),
                     "How `explain` says that CUDA runs each stage.");
}

}  // namespace
}  // namespace test
