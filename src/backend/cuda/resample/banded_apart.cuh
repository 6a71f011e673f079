#pragma once

// Narrow weighted sums on the tensor cores in two launches, for windows of any even number of
// chunks. banded_parts.cuh explains the method and its words. The sums are the narrow ones of
// `math::Weighing`, which fit 32 bits.
//
// The first launch sums down, and leaves the terms in scratch memory just as the lanes hold them.
// They reach from the first result block's window to the last one's, borders included. The second
// launch sums across.

#include "backend/cuda/resample/banded_parts.cuh"

namespace pixfuse::kernels {

/// The lane's fragment of a chunk's terms in scratch memory, for slot 0. Each further slot's lies
/// `warp_lanes` fragments on.
template <class Spec>
PIXFUSE_INLINE Fragment* scratch_terms(const Arguments& args, int strip, int chunk) {
  return reinterpret_cast<Fragment*>(args.scratch) +
         (i64{strip} * args.filter.banded.term_chunks + chunk) * Spec::Work::slots * warp_lanes +
         lane_index();
}

/// Sums down. A warp owns one unit of one of the thread block's `Spec::strips` strips. The thread
/// block passes down the source rows a tile at a time. Tiles overlap by a chunk, so that each pair
/// of chunks lies whole in one tile.
template <class Spec>
PIXFUSE_INLINE void banded_down(const Arguments& args) {
  using Down = BandedAxis<0, Spec::down_step>;
  using Bytes = UnitBytes<Spec, 2>;
  constexpr int slots = Spec::Work::slots;
  constexpr int units = Spec::threads / warp_lanes / Spec::strips;
  constexpr int piece_rows = Spec::rows - chunk_length;
  const int first_unit = static_cast<int>(block_index(args) % args.tiles_across) * units;
  const int first_strip = static_cast<int>(block_index(args) / args.tiles_across) * Spec::strips;
  const int last_strip =
      lesser(first_strip + Spec::strips, ceil_div(args.result_height, chunk_length)) - 1;
  const int unit = first_unit + warp_index() / Spec::strips;
  const int strip = first_strip + warp_index() % Spec::strips;
  const int all_units = args.filter.banded.term_chunks / 2;
  const bool has_work = strip <= last_strip && unit < all_units;
  const int chunks = has_work ? args.filter.banded.chunks[0] : 0;
  const int start = Down::start(args, lesser(strip, last_strip));
  const int last_start = Down::start(args, last_strip);
  const int left = args.filter.banded.origins[1] + first_unit * unit_columns;
  const int columns = lesser(units * unit_columns, greater(args.filter.banded.end - left, 0));

  u32 high[4 * slots][4] = {};
  u32 low[4 * slots][4] = {};
  int chunk = 0;
  PIXFUSE_NO_UNROLL
  for (int top = Down::start(args, first_strip);
       top <= last_start + (args.filter.banded.chunks[0] - 2) * chunk_length; top += piece_rows) {
    const Tile<Spec> tile(args, left, top, columns,
                          lesser(Spec::rows, last_start + args.filter.banded.windows[0] - top));
    tile.template load<4>(false);
    PIXFUSE_NO_UNROLL
    for (; chunk < chunks && start + chunk * chunk_length < top + piece_rows; chunk += 2) {
      Fragment weights[2];
      Down::template read<2>(args, strip, chunk, weights);
      const Bytes bytes(unit_address<Spec>((unit - first_unit) * unit_columns,
                                           start + chunk * chunk_length - top));
      PIXFUSE_UNROLL
      for (int byte = 0; byte < 4 * slots; ++byte) {
        bytes.template weigh<true>(weights, byte, high[byte]);
        bytes.template weigh<false>(weights, byte, low[byte]);
      }
    }
    __syncthreads();
  }
  if (!has_work) return;

  PIXFUSE_UNROLL
  for (int i = 0; i < 16 * slots; ++i) {
    u32& sum = low[i / 4][i % 4];
    sum = math::Weighing<u8, true>::column_term(static_cast<int>(high[i / 4][i % 4] * 256 + sum),
                                                args.scaling, true);
  }
  Fragment* const terms = scratch_terms<Spec>(args, strip, 2 * unit);
  PIXFUSE_UNROLL
  for (int i = 0; i < 2 * slots; ++i)
    terms[i * warp_lanes] = terms_of<0, slots>(low, i % slots, i / slots);
}

/// Sums across. A warp owns one result block. A thread block's warps have neighbouring result
/// blocks of one strip, and so share terms through the cache.
template <class Spec>
PIXFUSE_INLINE void banded_across(const Arguments& args) {
  using Across = BandedAxis<1, Spec::across_step>;
  using Patch = ResultPatch<Spec, Spec::patch / chunk_length>;
  constexpr int slots = Spec::Work::slots;
  const int left = static_cast<int>(block_index(args) % args.tiles_across) * Spec::patch;
  const int strip = static_cast<int>(block_index(args) / args.tiles_across);
  const int block =
      lesser(left / chunk_length + warp_index(), (args.result_width - 1) / chunk_length);
  const Fragment* const first = scratch_terms<Spec>(
      args, strip, (Across::start(args, block) - args.filter.banded.origins[1]) / chunk_length);
  const Patch patch(args, 0, Patch::bytes);

  // The slots are summed one at a time, which leaves registers for more warps. Each finished slot
  // is shifted into `sums` from the end, so that no register is indexed by a variable.
  u32 sums[slots][2][4] = {};
  PIXFUSE_NO_UNROLL
  for (int s = 0; s < slots; ++s) {
    u32 low[2][4] = {};
    u32 high[2][4] = {};
    u32 middle[2][4] = {};
    PIXFUSE_UNROLL_BY(2)
    for (int chunk = 0; chunk < args.filter.banded.chunks[1]; chunk += 2) {
      Fragment weights[2];
      Across::template read<2>(args, block, chunk, weights);
      const Fragment* const next = first + (chunk * slots + s) * warp_lanes;
      const Fragment terms[] = {next[0], next[slots * warp_lanes]};
      PIXFUSE_UNROLL
      for (int half = 0; half < 2; ++half) {
        weigh_terms<true, true, 2>(terms, weights, half, high[half]);
        weigh_terms<true, false, 2>(terms, weights, half, middle[half]);
        weigh_terms<false, false, 2>(terms, weights, half, low[half]);
        weigh_terms<false, true, 2>(terms, weights, half, middle[half]);
      }
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < 8 * slots; ++i) {
      const int half = i / 4 % 2;
      sums[i / 8][half][i % 4] = i / 8 + 1 < slots
                                     ? sums[(i / 8 + 1) % slots][half][i % 4]
                                     : (high[half][i % 4] * 256 + middle[half][i % 4]) * 256 +
                                           low[half][i % 4] + patch.bias();
    }
  }
  patch.put(warp_index() * chunk_length, sums);
  __syncthreads();
  patch.store(left, strip * chunk_length);
}

}  // namespace pixfuse::kernels
