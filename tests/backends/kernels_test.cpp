// Each algorithm, on pictures large enough for several tiles, bands and threads, against the
// reference. Random cases alone reach some of these rarely.

#include <utility>

#include <fmt/core.h>

#include "backend/cuda/runtime/gpu.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

// While it lives, the GPU is scheduled as one from before Ampere.
class WithoutTensorCores {
 public:
  explicit WithoutTensorCores(bool uses_gpu) {
    if (!uses_gpu) return;
    has_them_ = const_cast<bool*>(&pf::detail::cuda::Gpu::get(0).info().chip.has_tensor_cores);
    had_them_ = std::exchange(*has_them_, false);
  }
  WithoutTensorCores(const WithoutTensorCores&) = delete;
  WithoutTensorCores& operator=(const WithoutTensorCores&) = delete;
  ~WithoutTensorCores() {
    if (has_them_ != nullptr) *has_them_ = had_them_;
  }

 private:
  bool* has_them_ = nullptr;
  bool had_them_ = false;
};

class Algorithms : public BackendTest {
 protected:
  // Runs on aligned rows, and on rows whose alignment changes from each to the next.
  static void check(const std::string& text, pf::Format format, int width, int height,
                    bool planar = false, bool is_once_on_fake_driver = false) {
    Random random(width);
    const auto pipeline = pf::Pipeline::parse(text);
    const pf::Image input = noise(random, width, height, format);
    const pf::Image expected = reference_result(pipeline, input);
    for (const Placement& placement :
         {Placement{.planar = planar, .row_multiple_bytes = 16},
          Placement{.planar = planar, .offset_bytes = 3, .row_gap_bytes = 1}}) {
      // Each is a kernel to compile, and alignment is the business of code that all share.
      if (is_once_on_fake_driver && is_cuda() && gpu_is_fake() &&
          (placement.offset_bytes == 0) != (width % 2 == 0))
        continue;
      SCOPED_TRACE(fmt::format("{} on {}x{} {}, {}", text, width, height, to_string(format),
                               placement.text()));
      const auto place = [&](const pf::Image& image) {
        Bytes bytes(placement.size_bytes(image.width(), image.height(), image.format()), 0x77);
        run_reference(pf::copy(), image,
                      placement.view(bytes.data(), image.width(), image.height(), image.format(),
                                     pf::Memory::host));
        return bytes;
      };
      const Bytes wanted = place(expected);
      const Buffer source(place(input), home());
      const Buffer target(Bytes(wanted.size(), 0x77), home());
      run(pipeline, placement.view(source.data(), width, height, format, home()),
          placement.view(target.data(), expected.width(), expected.height(), expected.format(),
                         home()),
          {.threads = 3});
      EXPECT_TRUE(same_bytes(target.read(), wanted));
    }
  }

  // The fake driver takes only the aligned rows for an even width, and the others for an odd one.
  static void sample(const std::string& text, pf::Format format, int width, int height,
                     bool planar = false) {
    check(text, format, width, height, planar, true);
  }
};

TEST_P(Algorithms, Map) {
  check("gray", pf::rgb8, 1301, 210);
  check("invert", pf::bgra8, 1301, 90);
}

TEST_P(Algorithms, MeasurementsAndTables) {
  Random random(1);
  const pf::Image image = noise(random, 700, 90, pf::gray8);
  for (const char* const text :
       {"mean", "convert(f32) | stddev", "histogram", "otsu", "clahe(2, 3)"})
    EXPECT_TRUE(equals_reference(text, image));
}

TEST_P(Algorithms, HalvesStoredByteByByte) {
  sample("median(3)", {pf::Channels::rgbx, pf::Sample::f16}, 11, 3);
}

TEST_P(Algorithms, SmallBoxOnBytes) {
  check("box_blur(5)", pf::rgb8, 1000, 150);
  check("box_blur(7, border=wrap, alpha=independent)", pf::rgba8, 500, 70);
  check("box_blur(1, border=constant, value=9)", pf::rgb8, 1001, 71, true);
  check("gray | box_blur(5, border=reflect) | threshold(128)", pf::rgb8, 1000, 150);
}

TEST_P(Algorithms, RunningSums) {
  check("box_blur(25, border=reflect101)", pf::rgb8, 4200, 70);
  check("box_blur(5, border=constant, value=100)", pf::rgba8, 1100, 90);
  check("box_blur(200, border=wrap)", pf::gray8, 900, 500);
  check("box_blur(70)", pf::rgb8, 200, 300, true);
  check("box_blur(100, border=constant, value=-7)", pf::graya16s, 1100, 150);
}

TEST_P(Algorithms, TreeSums) {
  check("box_blur(5, border=constant, value=0.3)", pf::rgba32f, 150, 110);
  check("box_blur(23, border=reflect)", pf::gray32f, 300, 100);
  check("box_blur(140, border=constant, value=0.3)", pf::graya32f, 300, 130);
  check("box_blur(3000, border=reflect101)", pf::graya16, 60, 40);
  check("box_blur(20)", pf::rgb32f, 60, 40, true);
  check("box_blur(1200, border=constant, value=0.3)", pf::rgb32f, 20, 10, true);
}

TEST_P(Algorithms, StagesChainedOverStrips) {
  check("box_blur(2, border=wrap) | invert | box_blur(1, border=wrap) | box_blur(1)", pf::gray8,
        500, 900);
  check("box_blur(2) | box_blur(90, border=wrap)", pf::gray8, 900, 450);
}

TEST_P(Algorithms, BoxesWithTwoRadii) {
  sample("box_blur(0, 6)", pf::gray8, 300, 40);
  sample("box_blur(30, 0, border=constant, value=9)", pf::gray8, 301, 40);
  sample("box_blur(2, 70, border=wrap)", pf::gray8, 70, 200);
  sample("box_blur(3, 1)", pf::graya32f, 70, 40);
  sample("box_blur(1, 40, border=constant, value=0.3)", pf::gray32f, 70, 40);
  sample("box_blur(3000, 2)", pf::gray32f, 20, 10);
}

TEST_P(Algorithms, BandedProducts) {
  sample("gaussian_blur(2)", pf::rgb8, 300, 90);
  sample("gray | gaussian_blur(4, 0.3, border=constant, value=9) | invert", pf::rgb8, 301, 70);
  sample("gaussian_blur(0.9, 7, alpha=independent, border=wrap)", pf::rgba8, 140, 70);
  sample("convolve([1, 2, 3, 0, 0, 1, 0, -3, -2, -1, 4], output=s16, offset=3)", pf::gray8, 150,
         20);
  sample("resize(scale=0.5, filter=lanczos)", pf::rgb8, 300, 86);
  sample("resize(scale=0.59, filter=lanczos, border=reflect, alpha=independent)", pf::graya8, 401,
         99);
  sample("resize(150, 70, filter=lanczos) | normalize(0.5, 0.25)", pf::rgb8, 70, 21, true);
}

TEST_P(Algorithms, BandedProductsInTwoLaunches) {
  sample("gaussian_blur(20, border=constant, value=200)", pf::gray8, 150, 290);
  sample("gaussian_blur(30, 1, border=reflect) | flip", pf::rgb8, 41, 20);
  sample("resize(20, 19, filter=lanczos)", pf::rgb8, 300, 290);
}

TEST_P(Algorithms, BandedProductsWeightedByAlpha) {
  sample("gaussian_blur(2, border=constant, value=100)", pf::rgba8, 300, 40);
  sample("gaussian_blur(12, 4, border=reflect) | flip", pf::argb8, 271, 20);
  sample("resize(scale=0.59, filter=lanczos, border=wrap)", pf::graya8, 401, 60);
  sample("resize(300, 40, filter=lanczos)", pf::bgra8, 70, 21, true);
  // Opaque, clear and faint parts, each wider than the window.
  sample("map(a = (x < 50) + (x > 100) * a / 100) | gaussian_blur(1.5)", pf::rgba8, 150, 20);
}

TEST_P(Algorithms, RunsOfWeightedSums) {
  const WithoutTensorCores older_gpu(is_cuda());
  sample("gaussian_blur(2, border=constant, value=100)", pf::rgba8, 301, 30);
  sample("gaussian_blur(1, 3, border=reflect)", pf::gray32f, 520, 21);
  sample("gaussian_blur(50, 1, border=constant, value=0.3)", pf::graya32f, 301, 20);
  sample("gaussian_blur(25, 30, border=wrap)", pf::rgb16, 270, 9, true);
}

TEST_P(Algorithms, ExtremesAlongLines) {
  sample("erode(29, 2)", pf::gray8, 141, 20);
  sample("dilate(11, border=constant, value=250)", pf::rgb8, 1500, 45);
  sample("erode(70, 33, shape=cross, border=reflect)", pf::gray16s, 301, 90);
  sample("gray | dilate(0, 21, border=wrap)", pf::rgba32f, 150, 60, true);
}

TEST_P(Algorithms, NarrowResampling) {
  const WithoutTensorCores older_gpu(is_cuda());
  sample("gaussian_blur(2)", pf::rgb8, 520, 70);
  sample("gray | gaussian_blur(1.6, 0.3, border=constant, value=9) | invert", pf::rgb8, 521, 70);
  sample("gaussian_blur(0.9, alpha=independent, border=wrap)", pf::rgba8, 300, 40);
  sample("convolve([[1, 2, 0, -2, -1], [2, 4, 0, -4, -2]], output=s16, offset=3)", pf::gray8, 300,
         40);
  sample("resize(scale=0.5, filter=area)", pf::rgb8, 600, 90);
  sample("invert | resize(150, 9, antialias=false, alpha=independent)", pf::graya8, 300, 18);
  sample("gaussian_blur(9)", pf::rgb8, 300, 20);
  sample("resize(scale=0.5, filter=lanczos)", pf::rgb8, 600, 42);
  sample("resize(scale=0.43, filter=lanczos, border=reflect)", pf::rgb8, 601, 90);
  sample("resize(300, 50, filter=cubic)", pf::gray8, 130, 21);
  sample("resize(70, 9, antialias=false) | normalize(0.5, 0.25)", pf::rgb8, 600, 50, true);
  sample("gaussian_blur(14, border=constant, value=200)", pf::gray8, 300, 40);
  sample("resize(20, 7, filter=lanczos)", pf::rgb8, 601, 90);
}

TEST_P(Algorithms, WideResampling) {
  const WithoutTensorCores older_gpu(is_cuda());
  sample("mask(checkerboard(cell=20)) | resize(100, 50, filter=lanczos)", pf::rgb8, 15, 90);
  sample("resize(9, 11, border=constant, value=0.3)", pf::graya32f, 400, 20);
  sample("resize(scale=0.4, filter=cubic, border=wrap)", pf::rgba16s, 601, 30);
  sample("resize(290, 30, filter=lanczos)", pf::rgb32f, 200, 40, true);
  sample("resize(33, 7, match=pillow, filter=cubic)", pf::rgba8, 300, 40);
}

TEST_P(Algorithms, Convolutions) {
  sample("sobel(x, output=u8)", pf::gray8, 600, 70);
  sample("scharr(border=constant, value=7)", pf::rgba8, 301, 40);
  sample("sharpen(0.3, border=reflect101)", pf::rgb16, 150, 20);
  sample("laplacian", pf::gray32f, 151, 20);
  std::string weights = "1";
  for (int i = 1; i < 99; ++i) weights += fmt::format(", {}", i * 37 % 11 - 4);
  sample("convolve([" + weights + "], width=11, normalize=true, border=wrap)", pf::rgb8, 70, 20);
  sample("unsharp(1, 2, threshold=3)", pf::rgb8, 301, 30);
}

TEST_P(Algorithms, Extremes) {
  sample("dilate(5)", pf::gray8, 600, 70);
  sample("erode(8, 3, border=reflect)", pf::rgb8, 301, 21);
  sample("dilate(1, 12)", pf::gray8, 261, 40);
  sample("erode(3, 5, shape=disk, border=constant, value=200)", pf::rgb8, 301, 40);
  sample("morph_gradient(1, 0)", pf::gray32f, 150, 20);
  sample("erode(2, shape=cross, border=wrap)", pf::graya16s, 150, 20);
  sample("erode(9, 2, shape=disk)", pf::gray8, 541, 35);
  sample("dilate(19, 12, shape=disk, border=constant, value=-9)", pf::rgb16s, 70, 30);
  sample("dilate(3, 8, shape=disk, border=wrap)", pf::graya32f, 150, 21);
  sample("erode(230, 2, shape=disk)", pf::gray8, 600, 5);
  sample("dilate(70, 3, shape=disk)", pf::rgb16, 171, 9);
}

TEST_P(Algorithms, Medians) {
  sample("median(1)", pf::rgb8, 300, 71);
  sample("median(2, border=reflect)", pf::gray8, 301, 41);
  sample("median(2, border=constant, value=0.5)", pf::gray32f, 150, 21);
  sample("median(2, border=wrap) | convert(f32)", pf::rgba8, 140, 37);
  sample("median(5)", pf::gray8, 270, 35);
  sample("median(6, border=wrap)", pf::rgb8, 270, 100);
  sample("median(128)", pf::gray8, 7, 5);
  sample("median(1)", pf::rgba32f, 150, 13);
  sample("median(3, border=reflect101)", pf::graya32f, 70, 12);
  sample("median(4, border=constant, value=-9)", pf::gray16s, 41, 12);
  sample("median(6, border=constant, value=-9)", pf::gray16s, 41, 12);
  sample("median(11, border=wrap)", pf::graya32f, 70, 66);
}

TEST_P(Algorithms, Edges) {
  sample("bilateral(2, 30%)", pf::bgr8, 100, 20);
  sample("bilateral(12, 30%, border=constant)", pf::rgba16, 20, 10);
  sample("canny(150, 700)", pf::gray8, 1100, 70);
  sample("canny(50%, 200%, norm=l2, border=wrap)", pf::rgba16, 151, 40);
  sample("adaptive_threshold(4, 5)", pf::gray8, 300, 40);
}

TEST_P(Algorithms, Moves) {
  sample("flip", pf::rgb8, 608, 9);
  sample("flip(both) | crop(3, 2, 500, 30) | gray | median(1)", pf::rgb8, 521, 40);
  sample("flip | box_blur(9) | crop(7, 3, 280, 30) | flip(both) | map(v * x / width)", pf::gray8,
         300, 40);
  sample("pad(9, left=150, color=#102030)", pf::gray8, 600, 20);
  sample("pad(70, border=reflect101)", pf::rgb16, 301, 20, true);
  sample("resize(300, 31, filter=nearest)", pf::rgb8, 211, 20);
  sample("rotate(90)", pf::rgb8, 70, 150);
  sample("invert | transpose", pf::rgba32f, 41, 140);
}

TEST_P(Algorithms, Warps) {
  sample("rotate(30, border=constant, value=9)", pf::rgb8, 201, 60);
  sample("rotate(-100, filter=cubic, border=reflect)", pf::rgba8, 60, 150);
  sample("gray | warp_affine([2, 0.1, 5, 0, 1, -2], filter=nearest, border=wrap)", pf::rgb16, 150,
         20);
  sample("warp_perspective([1, 0.1, 0, 0, 1, 0, 0.01, 0, 1], 200, 20, filter=cubic)", pf::gray8,
         151, 40);
  sample("remap(gray | drop_alpha | map(v * 99), channel(a), border=constant)", pf::rgba32f, 140,
         20);
}

TEST_ON(Algorithms, tuned_backends());

}  // namespace
}  // namespace test
