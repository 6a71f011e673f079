#pragma once

// What the skeletons' schedulers share.

#include <cstdint>

#include "backend/cuda/schedule.hpp"

namespace pixfuse::detail::cuda {

inline constexpr int warp_lanes = 32;

/// A stage's schedule in the making: `schedule.kernel` and `arguments` start with what every
/// skeleton needs.
struct PendingSchedule {
  const Stage& stage;
  const BoundStage& bound;
  Chip chip;
  const Batching* batching;  ///< Null outside a batch.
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
  /// The same on this GPU, which may have more.
  [[nodiscard]] int chip_shared_bytes() const { return chip.shared_bytes - lookup_bytes(); }
  /// Whether unrolling the load program over long runs would cost registers and compiling time.
  [[nodiscard]] bool has_heavy_load() const;

  /// Adds a launch with the arguments as they are now.
  void launch(std::size_t entry, std::int64_t blocks, int threads, std::int64_t shared_bytes = 0) {
    schedule.launches.push_back({entry, blocks, threads, lookup_bytes() + shared_bytes, arguments});
  }

  /// What `RowStore` keeps of a pixel in shared memory.
  [[nodiscard]] int staged_pixel_bytes() const;
  /// The shared memory that a warp needs to store runs of `length` pixels, `lanes` to a row.
  [[nodiscard]] int staging_bytes(int length, int lanes = warp_lanes) const;
  /// Sets the pixels that a lane stores, and returns that.
  int store_runs_of(int length, int lanes = warp_lanes);

  /// Sets how many runs of `length` pixels a lane of `Stretches` loads at once, and the tiles in a
  /// row.
  void read_stretches(int length, int rounds);
};

/// The pixels in a run of up to about `run_bytes`.
int run_length(int run_bytes, int bytes_per_pixel);

/// Whether scratch memory of so many bytes, for rows that a halo has widened to `columns`, is worth
/// having. A tall, narrow picture's halos could outweigh it many times over.
bool can_afford_halo(const PendingSchedule& pending, std::int64_t columns,
                     std::int64_t scratch_bytes);

/// Mirrors `Tile` in kernels/tile.cuh. `lead` is how many pixels before the span a filter touches.
struct TileShape {
  TileShape(const PendingSchedule& pending, int span_pixels, int row_count, int lead);
  TileShape(const PendingSchedule& pending, int span_pixels, int row_count, int lead, int x, int y);

  void set_constants(PendingSchedule& pending, int threads) const;
  /// With a block for each tile of the picture.
  void launch(PendingSchedule& pending, int threads, std::int64_t more_shared_bytes) const;

  int span;
  int rows;
  int radius_x;
  int radius_y;
  int granule;
  std::int64_t pad;
  std::int64_t bytes;
};

// schedule_box.cpp
void schedule_filter(PendingSchedule& pending, const BoxFilter& box);
// schedule_resample.cpp
void schedule_filter(PendingSchedule& pending, const Resampling& resampling);
/// 1 or 2 if every result has the same weights, and lies that far from the last. Otherwise 0.
int step_of(const Axis& axis);
// schedule_banded.cpp. These return false if they don't serve the filter.
bool schedule_banded(PendingSchedule& pending, const Resampling& resampling);
bool schedule_banded_alpha(PendingSchedule& pending, const Resampling& resampling);
bool schedule_banded_apart(PendingSchedule& pending, const Resampling& resampling);
// schedule_morphology.cpp
bool is_rectangle(const Morphology& morphology);
bool schedule_morphology_lines(PendingSchedule& pending, const Morphology& morphology);
bool schedule_morphology_shape(PendingSchedule& pending, const Morphology& morphology);
// schedule_window.cpp
void schedule_filter(PendingSchedule& pending, const Convolution& convolution);
void schedule_filter(PendingSchedule& pending, const Morphology& morphology);
void schedule_filter(PendingSchedule& pending, const Median& median);
void schedule_filter(PendingSchedule& pending, const Bilateral& bilateral);
void schedule_filter(PendingSchedule& pending, const NonMaxSuppression& suppression);
// schedule_move.cpp
void schedule_halving(PendingSchedule& pending);
void schedule_filter(PendingSchedule& pending, const Hysteresis& hysteresis);
void schedule_filter(PendingSchedule& pending, const Warp& warp);
void schedule_filter(PendingSchedule& pending, const Padding& padding);
void schedule_filter(PendingSchedule& pending, const NearestResize& nearest);
void schedule_filter(PendingSchedule& pending, const Transposition& transposition);
// schedule_reduce.cpp
void schedule_reduce(PendingSchedule& pending);

// schedule_tabulate.cpp
void schedule_tabulation(PendingSchedule& pending);

// schedule_map.cpp
void schedule_map(PendingSchedule& pending);

}  // namespace pixfuse::detail::cuda
