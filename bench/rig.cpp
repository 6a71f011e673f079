#include "rig.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>
#include <utility>

#include "backend/cuda/runtime/gpu.hpp"
#include "base/integers.hpp"
#include "base/stopwatch.hpp"

namespace bench {
namespace {

namespace gpu = pf::detail::cuda;

// Each block reads `block_reads` vectors of 16 bytes, and writes `block_writes`.
struct CopyArguments {
  const void* from;
  void* to;
  unsigned reads;
  unsigned writes;
  unsigned block_reads;
  unsigned block_writes;
};

constexpr int copy_threads = 256;
constexpr std::array<std::string_view, 3> copy_entries{"copy_1", "copy_2", "copy_4"};

// The copy kernel. It waits for the stream's last kernel as a stage's kernel does, so that it can
// be launched early too. A vector that isn't written is compared, so that the compiler keeps its
// load.
constexpr const char* copy_source = R"(
#include "backend/cuda/kernels/launch_order.cuh"

struct Copy {
  const uint4* from;
  uint4* to;
  unsigned reads, writes, block_reads, block_writes;
};

template <int Vectors>
__device__ void copy(const Copy& all) {
  pixfuse::kernels::follow_last_launch();
  uint4 held[Vectors] = {};
  for (int k = 0; k < Vectors; ++k) {
    const unsigned own = k * blockDim.x + threadIdx.x;
    const unsigned i = blockIdx.x * all.block_reads + own;
    if (own < all.block_reads && i < all.reads) held[k] = all.from[i];
  }
  for (int k = 0; k < Vectors; ++k) {
    const unsigned own = k * blockDim.x + threadIdx.x;
    const unsigned i = blockIdx.x * all.block_writes + own;
    const uint4 v = held[k];
    if (own < all.block_writes && i < all.writes) all.to[i] = v;
    else if (v.x == 1 && v.y == 2 && v.z == 3 && v.w == 4) all.to[0] = v;
  }
}

extern "C" __global__ void pixfuse_copy_1(const Copy all) { copy<1>(all); }
extern "C" __global__ void pixfuse_copy_2(const Copy all) { copy<2>(all); }
extern "C" __global__ void pixfuse_copy_4(const Copy all) { copy<4>(all); }
)";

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
  copies_.emplace(gpu::Gpu::get(0), "copy", copy_source, copy_entries, gpu::Module::Start::early);
}

void Rig::fill_inputs(bool flat) {
  if (std::exchange(is_flat_, flat) != flat)
    check(cudaMemcpy(arena_.input, content(flat).data(), arena_bytes, cudaMemcpyHostToDevice));
}

Work Rig::copy(std::size_t read_bytes, std::size_t written_bytes, std::size_t entry) const {
  using pf::detail::ceil_div;
  const auto reads = static_cast<unsigned>(read_bytes / 16);
  const auto writes = static_cast<unsigned>(written_bytes / 16);
  const std::int64_t blocks = ceil_div(std::max(reads, writes), copy_threads << entry);
  // Each block's share is rounded up to whole cache lines.
  const auto share = [&](unsigned vectors) {
    return static_cast<unsigned>(pf::detail::round_up(ceil_div(vectors, blocks), 8));
  };
  return [this, entry, blocks,
          sizes = CopyArguments{nullptr, nullptr, reads, writes, share(reads), share(writes)}](
             Slot slot) {
    CopyArguments arguments = sizes;
    arguments.from = slot.input;
    arguments.to = slot.output;
    copies_->launch(entry, {blocks, 1, copy_threads, 0}, stream_, arguments);
  };
}

Work Rig::fastest_copy(std::size_t read_bytes, std::size_t written_bytes, std::size_t slot_bytes) {
  const std::size_t half = (read_bytes + written_bytes) / 2;
  Work fastest;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t entry = 0; entry < copy_entries.size(); ++entry) {
    for (const Work& work : {copy(half, half, entry), copy(read_bytes, written_bytes, entry)}) {
      if (const double time = device_time(work, slot_bytes, 40); time < least) {
        least = time;
        fastest = work;
      }
    }
  }
  return fastest;
}

double Rig::device_time(const Work& work, std::size_t slot_bytes, int launches) {
  const std::size_t step = pf::detail::round_up(static_cast<std::int64_t>(slot_bytes), 512);
  const auto launch = [&] {
    if (next_offset_ + step > arena_bytes) next_offset_ = 0;
    work({arena_.input + next_offset_, arena_.output + next_offset_});
    next_offset_ += step;
  };
  launch();  // This untimed launch keeps the first event from waiting for the host.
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
