#pragma once

// Makes a table that a later stage reads, with `math::RowMaker`. A block owns one row of the table.
// It makes the row from a measurement's numbers, or for `clahe` from a histogram that it first
// counts over one slot of one tile of the picture.

#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace pixfuse::kernels {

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
          ? reinterpret_cast<u32*>(shared_memory() + 8 * Block::members)
          : reinterpret_cast<u32*>(args.scratch) + i64{block_index(args)} * how.bins;
  for (int i = thread_index(); i < how.bins * copies; i += Spec::threads) counts[i] = 0;
  __syncthreads();

  const math::TileSize size = math::tile_size(how, args.width, args.height);
  const int slot = static_cast<int>(block_index(args) % Work::slots);
  const int tile = static_cast<int>(block_index(args) / Work::slots);
  const int left = tile % how.tiles_across * size.width;
  const int top = tile / how.tiles_across * size.height;
  const int inside = lesser(left + size.width, args.width);
  // The threads stand in rows, which are narrower than a warp if the tile is.
  const int across = 1 << lesser(32 - __clz(size.width - 1), 5);
  for (int y = top + thread_index() / across; y < top + size.height; y += Spec::threads / across) {
    const int row = math::border_index(y, args.height, math::Edge::reflect101);
    const auto sample_at = [&](int column) {
      const Pixel<Work> pixel = transform<typename Spec::Load, Work>(
          args, read_pixel<typename Spec::Source>(args, column, row));
      int sample = pixel.slot[0];
      PIXFUSE_UNROLL
      for (int s = 1; s < Work::slots; ++s) sample = select(s == slot, pixel.slot[s], sample);
      return sample;
    };
    const auto count = [&](int sample, u32 times) {
      atomicAdd(counts + sample * copies + lane_index() % copies, times);
    };
    // Past the picture's last column, a batch counts nothing. A branch there would keep the
    // batch's loads from overlapping.
    const int first = left + (thread_index() & (across - 1));
    for (int x = first; x < inside; x += Spec::at_once * across) {
      int samples[Spec::at_once];
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::at_once; ++k)
        samples[k] = sample_at(lesser(x + k * across, inside - 1));
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::at_once; ++k) count(samples[k], x + k * across < inside ? 1 : 0);
    }
    for (int x = greater(inside, left) + first - left; x < left + size.width; x += across)
      count(sample_at(math::border_index(x, args.width, math::Edge::reflect101)), 1);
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
