#pragma once

// Makes a table that a later stage reads, with `math::RowMaker`. A block owns one row of the table.
// It makes the row from a measurement's numbers, or for `clahe` from a histogram that it first
// counts over one slot of one tile of the picture.

#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/runtime/device/block_team.cuh"

namespace pixfuse::kernels {

/// A block, as the team that `math::RowMaker` takes. Its groups are warps. It uses the start of
/// `shared_memory`.
template <class Spec>
struct TableTeam : BlockTeam<Spec::members, lookups_shared_bytes> {
  using Block = BlockTeam<Spec::members, lookups_shared_bytes>;
  static constexpr int lanes = warp_lanes;
  static constexpr int at_once = Spec::bins_at_once;
  static constexpr int bytes = 8 * warp_lanes;

  static PIXFUSE_INLINE math::PartSums sums(i64 part) {
    const math::PartSums parts = Block::sums(part);
    return {__shfl_sync(all_lanes, parts.before, 0), parts.all};
  }

  static PIXFUSE_INLINE math::PartSums lane_sums(i64 part) {
    const i64 running = Block::sum_up_to_lane(part);
    return {running - part, __shfl_sync(all_lanes, running, warp_lanes - 1)};
  }
};

/// Counts the histogram of this block's tile and slot. The counters of 8-bit samples follow the
/// team's numbers in shared memory, with a copy for each lane; those of deeper samples lie in
/// scratch memory.
template <class Spec>
PIXFUSE_INLINE const u32* count_tile(const Arguments& args) {
  using Work = typename Spec::Work;
  constexpr int copies = Work::sample_bytes == 1 ? warp_lanes : 1;
  const math::Tabulation& how = args.tabulation;
  u32* const counts =
      Work::sample_bytes == 1
          ? reinterpret_cast<u32*>(shared_memory() + TableTeam<Spec>::bytes)
          : reinterpret_cast<u32*>(args.scratch) + i64{block_index(args)} * how.bins;
  for (int i = thread_index(); i < how.bins * copies; i += Spec::threads) counts[i] = 0;
  __syncthreads();

  const math::TileSize size = math::tile_size(how, args.width, args.height);
  const int slot = static_cast<int>(block_index(args) % Work::slots);
  const int tile = static_cast<int>(block_index(args) / Work::slots);
  const int left = tile % how.tiles_across * size.width;
  const int top = tile / how.tiles_across * size.height;
  const auto count = [&](const Pixel<Work>& pixel, u32 times) {
    int sample = pixel.slot[0];
    PIXFUSE_UNROLL
    for (int s = 1; s < Work::slots; ++s) sample = select(s == slot, pixel.slot[s], sample);
    atomicAdd(counts + sample * copies + lane_index() % copies, times);
  };
  const auto row_at = [&](int y) {
    return math::border_index(y, args.height, math::Edge::reflect101);
  };

  // The threads stand in rows, each at a run of columns. Runs are aligned, so the first and the
  // last may reach past the tile.
  const int inside = lesser(left + size.width, args.width);
  const int origin = left & -Spec::length;
  const int across = 1 << lesser(32 - __clz(greater(inside - 1 - origin, 0) / Spec::length), 10);
  const int step = Spec::threads / across;
  const int bottom = top + size.height;
  for (int x = origin + (thread_index() & (across - 1)) * Spec::length; x < inside;
       x += across * Spec::length) {
    for (int y = top + thread_index() / across; y < bottom; y += Spec::at_once * step) {
      RunLoad<typename Spec::Source, Spec::length> loads[Spec::at_once];
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::at_once; ++k)
        loads[k].start_within(args, x, row_at(lesser(y + k * step, bottom - 1)), args.width);
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::at_once; ++k) {
        const auto run = transform<typename Spec::Load, Work>(args, loads[k].finish());
        if (y + k * step >= bottom) break;
        PIXFUSE_UNROLL
        for (int p = 0; p < Spec::length; ++p)
          count(run.pixel(p), x + p >= left && x + p < inside ? 1 : 0);
      }
    }
  }
  for (int y = top + thread_index(); y < bottom; y += Spec::threads) {
    for (int x = greater(inside, left); x < left + size.width; ++x) {
      const int column = math::border_index(x, args.width, math::Edge::reflect101);
      count(transform<typename Spec::Load, Work>(
                args, read_pixel<typename Spec::Source>(args, column, row_at(y))),
            1);
    }
  }
  if constexpr (copies > 1) {
    __syncthreads();
    u32 total = 0;
    for (int k = 0; k < copies && thread_index() < how.bins; ++k)
      total += counts[thread_index() * copies + (thread_index() + k) % copies];
    __syncthreads();
    if (thread_index() < how.bins) counts[thread_index()] = total;
  }
  if constexpr (copies == 1) __threadfence();
  __syncthreads();
  return counts;
}

template <class Spec>
PIXFUSE_INLINE void tabulate(const Arguments& args) {
  using Team = TableTeam<Spec>;
  constexpr bool counts_tile = static_cast<math::Rule>(Spec::rule) == math::Rule::clahe;
  const Team team;
  math::Tabulation how = args.tabulation;
  how.rule = static_cast<math::Rule>(Spec::rule);
  const auto row_at = [&](u32 row) {
    return args.target[0].data + row * args.target[0].row_stride;
  };
  if constexpr (counts_tile && Spec::Work::sample_bytes == 1) {
    // Each member reads back only the level that it wrote.
    auto* const levels = reinterpret_cast<float*>(shared_memory() + Team::bytes) + how.bins;
    math::RowMaker<Team, u32>(team, how, count_tile<Spec>(args)).make(levels);
    if (thread_index() >= how.bins) return;
    constexpr int slots = Spec::Work::slots;
    math::for_each_corner(
        how, block_index(args) / slots, block_index(args) % slots, slots, [&](int row, int slot) {
          row_at(row)[4 * thread_index() + slot] = static_cast<u8>(levels[thread_index()]);
        });
  } else if constexpr (counts_tile) {
    math::RowMaker<Team, u32>(team, how, count_tile<Spec>(args)).make(row_at(block_index(args)));
  } else {
    const auto* const numbers = reinterpret_cast<const double*>(args.source[0].data);
    math::RowMaker<Team, double>(team, how, numbers + block_index(args) * how.bins)
        .make(row_at(block_index(args)));
  }
}

}  // namespace pixfuse::kernels
