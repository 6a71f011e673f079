#pragma once

// Makes a table that a later stage reads, with `math::RowMaker`. A block owns one row of the table.
// It makes the row from a measurement's numbers, or for `clahe` from a histogram that it first
// counts over one slot of one tile of the picture.

#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace pixfuse::kernels {

/// Counts the histogram of this block's tile and slot. The 256 counters of 8-bit samples follow the
/// team's numbers in shared memory; those of deeper samples lie in scratch memory.
template <class Spec>
PIXFUSE_INLINE const u32* count_tile(const Arguments& args) {
  using Work = typename Spec::Work;
  const math::Tabulation& how = args.tabulation;
  u32* const counts =
      Work::sample_bytes == 1
          ? reinterpret_cast<u32*>(shared_memory() + 8 * Block::members)
          : reinterpret_cast<u32*>(args.scratch) + i64{block_index(args)} * how.bins;
  for (int bin = thread_index(); bin < how.bins; bin += Spec::threads) counts[bin] = 0;
  __syncthreads();

  const math::TileSize size = math::tile_size(how, args.width, args.height);
  const int slot = static_cast<int>(block_index(args) % Work::slots);
  const int tile = static_cast<int>(block_index(args) / Work::slots);
  const int left = tile % how.tiles_across * size.width;
  const int top = tile / how.tiles_across * size.height;
  const int inside = lesser(left + size.width, args.width);
  for (int y = top + warp_index(); y < top + size.height; y += Spec::threads / warp_lanes) {
    const int row = math::border_index(y, args.height, math::Edge::reflect101);
    const auto count = [&](int column) {
      const Pixel<Work> pixel = load_pixel<Spec>(args, column, row);
      int sample = pixel.slot[0];
      PIXFUSE_UNROLL
      for (int s = 1; s < Work::slots; ++s) sample = select(s == slot, pixel.slot[s], sample);
      atomicAdd(counts + sample, 1U);
    };
    int x = left + lane_index();
    PIXFUSE_UNROLL_BY(4)
    for (; x < inside; x += warp_lanes) count(x);
    for (; x < left + size.width; x += warp_lanes)
      count(math::border_index(x, args.width, math::Edge::reflect101));
  }
  __threadfence();
  __syncthreads();
  return counts;
}

template <class Spec>
PIXFUSE_INLINE void tabulate(const Arguments& args) {
  const Block team;
  math::Tabulation how = args.tabulation;
  how.rule = static_cast<math::Rule>(Spec::rule);
  u8* const row = args.target[0].data + block_index(args) * args.target[0].row_stride;
  if constexpr (static_cast<math::Rule>(Spec::rule) == math::Rule::clahe) {
    math::RowMaker<Block, u32>(team, how, count_tile<Spec>(args)).make(row);
  } else {
    const auto* const numbers = reinterpret_cast<const double*>(args.source[0].data);
    math::RowMaker<Block, double>(team, how, numbers + block_index(args) * how.bins).make(row);
  }
}

}  // namespace pixfuse::kernels
