#pragma once

// The filters and geometry that both benchmarks time, at 4K.

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "report.hpp"

namespace bench {

enum class Peer {
  gaussian,
  median,
  dilate,
  dilate_disk,
  erode,
  open,
  close,
  morph_gradient,
  convolve,
  sobel,
  sobel_bytes,
  sobel_magnitude,
  scharr,
  laplacian,
  sharpen,
  unsharp,
  bilateral,
  adaptive_threshold,
  canny,
  nearest,
  linear,
  area,
  cubic,
  lanczos,
  crop,
  pad,
  flip,
  transpose,
  rotate,
  affine,
  perspective,
  remap,
};

struct FilterCase {
  std::string pipeline;
  pf::Format format;
  Peer peer;
  int radius = 0;
  int target_percent = 0;  ///< The intended percentage of copy speed, on an H100.
};

inline constexpr std::array<float, 25> bench_kernel{1, 2, 3, 2,  1, 2,  -4, 5, -4, 2, 3, 5, 28,
                                                    5, 3, 2, -4, 5, -4, 2,  1, 2,  3, 2, 1};
inline constexpr std::array<double, 9> bench_matrix{1.1, 0.2,     -400,    -0.1, 1.2,
                                                    -20, 0.00002, 0.00001, 1};
inline constexpr const char* bench_convolve =
    "convolve([1, 2, 3, 2, 1, 2, -4, 5, -4, 2, 3, 5, 28, 5, 3, 2, -4, 5, -4, 2, 1, 2, 3, 2, 1], "
    "normalize=true)";

/// Returns the cases. The peers' resizing isn't antialiased, except with the area filter.
inline std::vector<FilterCase> filter_cases() {
  using enum Peer;
  return {{"gaussian_blur(2)", pf::rgb8, gaussian, 6, 40},
          {"gaussian_blur(2)", pf::gray8, gaussian, 6},
          {"gaussian_blur(10)", pf::rgb8, gaussian, 30},
          {"median(1)", pf::rgb8, median, 1, 55},
          {"median(2)", pf::rgb8, median, 2, 20},
          {"median(5)", pf::gray8, median, 5},
          {"dilate(5)", pf::gray8, dilate, 5, 55},
          {"dilate(5)", pf::rgb8, dilate, 5},
          {"dilate(5, shape=disk)", pf::gray8, dilate_disk, 5},
          {"dilate(10)", pf::gray8, dilate, 10},
          {"erode(1)", pf::gray8, erode, 1},
          {"open(2)", pf::gray8, open, 2},
          {"close(2)", pf::gray8, close, 2},
          {"morph_gradient(2)", pf::gray8, morph_gradient, 2},
          {bench_convolve, pf::rgb8, convolve, 2},
          {"sobel(x, output=u8)", pf::gray8, sobel_bytes, 1, 80},
          {"sobel(x)", pf::gray8, sobel},
          {"sobel", pf::gray8, sobel_magnitude},
          {"scharr(x)", pf::gray8, scharr},
          {"laplacian", pf::gray8, laplacian},
          {"sharpen", pf::rgb8, sharpen},
          {"unsharp(2)", pf::rgb8, unsharp, 6},
          {"bilateral(2, 30)", pf::rgb8, bilateral, 3},
          {"adaptive_threshold(5, 2)", pf::gray8, adaptive_threshold, 5},
          {"canny(200, 400)", pf::gray8, canny},
          {"resize(scale=0.5, filter=area)", pf::rgb8, area, 0, 85},
          {"resize(scale=0.5, filter=lanczos)", pf::rgb8, lanczos, 0, 40},
          {"resize(scale=0.5, filter=lanczos, antialias=false)", pf::rgb8, lanczos},
          {"resize(scale=0.7, filter=cubic, antialias=false)", pf::rgb8, cubic},
          {"resize(scale=0.7, antialias=false)", pf::rgb8, linear},
          {"resize(scale=1.5, antialias=false)", pf::rgb8, linear},
          {"resize(scale=0.7, filter=nearest)", pf::rgb8, nearest},
          {"resize(224, 224, filter=area)", pf::rgb8, area},
          {"crop(100, 100, 3200, 1800)", pf::rgb8, crop},
          {"pad(16)", pf::rgb8, pad, 16},
          {"flip", pf::rgb8, flip},
          {"transpose", pf::rgb8, transpose},
          {"rotate(30, expand=false, border=constant)", pf::rgb8, rotate},
          {"warp_affine([1.1, 0.2, -400, -0.1, 1.2, -20], border=constant)", pf::rgb8, affine},
          {"warp_perspective([1.1, 0.2, -400, -0.1, 1.2, -20, 2e-5, 1e-5, 1], border=constant)",
           pf::rgb8, perspective},
          {"remap($x, $y, border=constant)", pf::rgb8, remap}};
}

/// Returns the maps of source columns and source rows for `remap`, which bend the picture in waves.
inline std::array<pf::Image, 2> wave_maps(Size size) {
  const auto make = [&](const char* formula) {
    return (pf::canvas(size.width, size.height, 0, pf::Sample::f32) | pf::Pipeline::parse(formula))
        .generate();
  };
  return {make("map(gray = x + 20 * sin(y / 50))"), make("map(gray = y + 20 * sin(x / 50))")};
}

/// Returns options that have the maps as the inputs `x` and `y`, unless the maps are empty.
inline pf::RunOptions with_maps(const std::array<pf::Image, 2>& maps) {
  if (maps[0].width() == 0) return {};
  return {.inputs = {{"x", maps[0].view()}, {"y", maps[1].view()}}};
}

/// Returns normalised Gaussian weights, for a sigma of a third of the radius.
inline std::vector<float> bell_weights(int radius) {
  std::vector<float> weights;
  float sum = 0;
  for (int x = -radius; x <= radius; ++x)
    sum += weights.emplace_back(std::exp(-4.5 * x * x / radius / radius));
  for (float& weight : weights) weight /= sum;
  return weights;
}

}  // namespace bench
