// The manual's CUDA. nvcc compiles it anywhere, and it runs only on a real GPU.

#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <pixfuse/cuda.cuh>

namespace pf = pixfuse;

namespace {

constexpr int width = 64;
constexpr int height = 64;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

__global__ void my_kernel(pf::DeviceView<uchar4> pixels) {
  pixels(threadIdx.x, blockIdx.x) = make_uchar4(9, 9, 9, 255);
}

void own_kernel() {
  std::vector<uchar4> pixels(width * height, make_uchar4(0, 0, 0, 255));
  void* const data = pixels.data();
  const std::size_t size_bytes = pixels.size() * sizeof(uchar4);
#include "own-kernels/your-own-kernels.inc"
  // 61 of the 121 pixels around this one are red.
  require(pixels[32 * width + 32].x == 129, "the checks are blurred");
}

void views_and_launch() {
  pf::DeviceImage<uchar4> image(width, height, pf::rgba8);
  pf::Image floats(width, height, pf::gray32f, pf::cuda());
  const void* const pointer = floats.data();
  const std::size_t size = floats.size_bytes();
  const std::ptrdiff_t pitch = floats.stride_bytes();
#include "own-kernels/views.inc"
  require(corner.width() == 64 && depth.data() == pointer, "the views are of that memory");

  const dim3 grid(height);
  const dim3 block(width);
#include "own-kernels/launching.inc"
  require(pf::mean().measure(image)[0] == 9, "the kernel fills the image");
}

void captured_batch() {
  const pf::Image frame = pf::canvas(width, height, "white").generate({.device = pf::cuda()});
  pf::Image result(width, height, pf::rgb8, pf::cuda());
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
#include "batches/prepared-batches-and-cuda-graphs.inc"
  cudaGraphExec_t launchable = nullptr;
  require(cudaGraphInstantiate(&launchable, graph) == cudaSuccess, "the capture gives a graph");
  cudaGraphLaunch(launchable, stream);
  pf::wait_for_kernels(stream);
  require(pf::mean().measure(result)[0] == 255, "the graph fills the result");
}

}  // namespace

int main() try {
  own_kernel();
  views_and_launch();
  captured_batch();
} catch (const pf::Error& error) {
  const bool lacks_gpu = error.code() == pf::ErrorCode::device_unavailable;
  std::cerr << (lacks_gpu ? "skipped: " : "") << error.what() << '\n';
  return lacks_gpu ? 77 : 1;
}
