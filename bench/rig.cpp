#include "rig.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "backend/cuda/runtime/compiler/nvrtc.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "base/integers.hpp"
#include "base/stopwatch.hpp"

namespace bench {
namespace {

namespace gpu = pf::detail::cuda;

constexpr const char* copy_source = R"(
extern "C" __global__ void copy(const uint4* from, uint4* to, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
})";

unsigned char* allocate(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  return static_cast<unsigned char*>(address);
}

}  // namespace

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

Rig::Rig()
    : noise_(random_bytes(arena_bytes)), arena_{allocate(arena_bytes), allocate(arena_bytes)} {
  check(cudaMemcpy(arena_.input, noise_.data(), arena_bytes, cudaMemcpyHostToDevice));
  check(cudaStreamCreate(&stream_));
  check(cudaEventCreate(&start_));
  check(cudaEventCreate(&stop_));
  const gpu::Driver& cu = gpu::driver();
  const int architecture = gpu::query_gpu(0).architecture;
  const gpu::Compiled compiled =
      gpu::Nvrtc::find({architecture, cu.version}).compile(copy_source, architecture);
  gpu::Handle module = nullptr;
  cu.check(cu.cuModuleLoadData(&module, compiled.image.data()), "load the copy kernel");
  cu.check(cu.cuModuleGetFunction(&copy_kernel_, module, "copy"), "find the copy kernel");
}

void Rig::fill_inputs(bool flat) {
  if (std::exchange(is_flat_, flat) != flat)
    check(cudaMemcpy(arena_.input, content(flat).data(), arena_bytes, cudaMemcpyHostToDevice));
}

void Rig::copy(Slot slot, std::size_t bytes) const {
  constexpr int threads = 256;
  auto count = static_cast<unsigned>(bytes / 16);
  std::array<void*, 3> parameters{&slot.input, &slot.output, &count};
  const gpu::Driver& cu = gpu::driver();
  cu.check(cu.cuLaunchKernel(copy_kernel_, pf::detail::ceil_div(count, threads), 1, 1, threads, 1,
                             1, 0, stream_, parameters.data(), nullptr),
           "launch the copy kernel");
}

double Rig::device_time(const Work& work, std::size_t slot_bytes, int launches) {
  const std::size_t step = pf::detail::round_up(static_cast<std::int64_t>(slot_bytes), 512);
  const auto launch = [&] {
    if (next_offset_ + step > arena_bytes) next_offset_ = 0;
    work({arena_.input + next_offset_, arena_.output + next_offset_});
    next_offset_ += step;
  };
  launch();  // So that the first event doesn't wait for the host.
  check(cudaEventRecord(start_, stream_));
  for (int i = 0; i < launches; ++i) launch();
  check(cudaEventRecord(stop_, stream_));
  check(cudaEventSynchronize(stop_));
  float elapsed_ms = 0;
  check(cudaEventElapsedTime(&elapsed_ms, start_, stop_));
  return elapsed_ms * 1000.0 / launches;
}

double Rig::host_time(const Work& work) {
  constexpr int calls = 200;  // Few enough not to fill the launch queue.
  pf::detail::Stopwatch stopwatch;
  for (int i = 0; i < calls; ++i) work(arena_);
  const double elapsed_ms = stopwatch.lap_ms();
  check(cudaStreamSynchronize(stream_));
  return elapsed_ms * 1000 / calls;
}

}  // namespace bench
