#pragma once

// The GPU side of a measurement: memory to rotate through, a stream, events and the copy kernel.

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include <cuda_runtime_api.h>

#include "backend/cuda/runtime/compiler/module.hpp"
#include "report.hpp"

namespace bench {

/// One launch's buffers.
struct Slot {
  unsigned char* input;
  unsigned char* output;
};

using Work = std::function<void(Slot)>;

void check(cudaError_t error);

/// Times work on a GPU. The rig's CUDA resources last until the program ends.
class Rig {
 public:
  /// Inputs and outputs each rotate through this many bytes, so that the L2 cache is always cold.
  static constexpr std::size_t arena_bytes = std::size_t{512} << 20;

  Rig();

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] Slot first_slot() const { return arena_; }
  /// The host's copy of what the inputs hold: random bytes, or one level all over.
  [[nodiscard]] const std::vector<std::byte>& content(bool flat) const {
    return flat ? flat_ : noise_;
  }
  void fill_inputs(bool flat);

  /// A kernel that only reads and writes so many bytes, and is launched as pixfuse's are. Each of
  /// its threads moves 16 bytes, times 2 to the power of `entry`, which is 0 to 2.
  [[nodiscard]] Work copy(std::size_t read_bytes, std::size_t written_bytes,
                          std::size_t entry = 0) const;
  /// Returns the fastest copy kernel for an operation that must move these bytes, which is that
  /// operation's speed limit. It tries kernels that read and write exactly these amounts, and
  /// kernels that copy half of their sum.
  Work fastest_copy(std::size_t read_bytes, std::size_t written_bytes, std::size_t slot_bytes);

  /// The device's time for each of `launches`, in microseconds, on slots of `slot_bytes`.
  double device_time(const Work& work, std::size_t slot_bytes, int launches);
  /// The time that the host spends in each call, in microseconds.
  double host_time(const Work& work);

 private:
  std::vector<std::byte> noise_;
  std::vector<std::byte> flat_ = std::vector(arena_bytes, std::byte{0x3d});
  bool is_flat_ = false;
  Slot arena_{};
  std::size_t next_offset_ = 0;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  std::optional<pixfuse::detail::cuda::Module> copies_;
};

}  // namespace bench
