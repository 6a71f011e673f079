#pragma once

// What the skeletons' schedulers share.

#include <cstdint>

#include "cuda/schedule.hpp"

namespace pixfuse::detail::cuda {

inline constexpr int warp_lanes = 32;

/// A stage's schedule in the making: `schedule.kernel` and `arguments` start with what every
/// skeleton needs.
struct Draft {
  const Stage& stage;
  int multiprocessors;
  Schedule schedule;
  kernels::Arguments arguments;

  void constant(std::string_view name, std::int64_t value) {
    schedule.kernel.constants.emplace_back(name, static_cast<int>(value));
  }

  [[nodiscard]] int lookup_bytes() const {
    return schedule.kernel.lookups * static_cast<int>(sizeof(Lookup));
  }
  /// What is left of the shared memory that a block may have on every supported GPU.
  [[nodiscard]] int most_shared_bytes() const { return (48 << 10) - lookup_bytes(); }
  /// Whether unrolling the load program over long runs would cost registers and compiling time.
  [[nodiscard]] bool has_heavy_load() const;

  /// Adds a launch with the arguments as they are now.
  void launch(std::size_t entry, std::int64_t blocks, int threads, std::int64_t shared_bytes = 0) {
    schedule.launches.push_back({entry, blocks, threads, lookup_bytes() + shared_bytes, arguments});
  }

  /// Sets the pixels that a lane stores, and returns the shared memory that each warp then needs.
  int store_runs_of(int length);

  /// Sets how many runs of `length` pixels a lane of `Stretches` loads at once, and the tiles in a
  /// row.
  void read_stretches(int length, int rounds);
};

/// The bytes that a pixel takes in one plane.
int element_bytes(const SurfaceSpec& surface);

/// The pixels in a run of up to about `run_bytes`.
int run_length(int run_bytes, int bytes_per_pixel);

void schedule_box(Draft& draft);
void schedule_reduce(Draft& draft);

}  // namespace pixfuse::detail::cuda
