#pragma once

// Narrow weighted sums on the tensor cores in one launch, for windows of a few chunks.
// banded_parts.cuh explains the method and its words. The sums are the narrow ones of
// `math::Weighing`, which fit 32 bits.
//
// A thread block loads the tile that its results need, and makes `Spec::strips` strips. Each warp
// owns `Spec::run` columns of one strip, and walks along them with the latest `Spec::across_chunks`
// chunks of terms in registers.

#include "backend/cuda/resample/banded_parts.cuh"

namespace pixfuse::kernels {

template <class Spec>
class Banded {
  static constexpr int slots = Spec::Work::slots;
  static constexpr int warps = Spec::threads / warp_lanes;
  static constexpr int chunks = Spec::across_chunks;
  // With only two chunks, the terms stay in their registers and the weights are swapped instead.
  static constexpr bool is_ring = chunks == 2;
  static constexpr int run_blocks = Spec::run / chunk_length;
  static constexpr int tile_blocks = warps / Spec::strips * run_blocks;
  static constexpr int patch_blocks = Spec::patch / chunk_length;
  using Down = BandedAxis<0, Spec::down_step>;
  using Across = BandedAxis<1, Spec::across_step>;
  using Bytes = UnitBytes<Spec, Spec::down_chunks>;
  using Patch = ResultPatch<Spec, 1>;

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const int first_block = static_cast<int>(block_index(args) % args.tiles_across) * tile_blocks;
    const int first_strip = static_cast<int>(block_index(args) / args.tiles_across) * Spec::strips;
    const int last_block =
        lesser(first_block + tile_blocks, ceil_div(args.result_width, chunk_length)) - 1;
    const int last_strip =
        lesser(first_strip + Spec::strips, ceil_div(args.result_height, chunk_length)) - 1;
    const int origin = Across::start(args, first_block);
    const Tile<Spec> tile(
        args, origin & -16, Down::start(args, first_strip),
        lesser(origin + Across::reach(args, first_block, last_block), args.filter.banded.end) -
            (origin & -16),
        Down::reach(args, first_strip, last_strip));

    // The shuffle tells the compiler that the index is the same in all of a warp's lanes.
    const int index = __shfl_sync(all_lanes, warp_index(), 0);
    const int strip = first_strip + index % Spec::strips;
    const int block = first_block + index / Spec::strips * run_blocks;
    Banded warp(args, lesser(strip, last_strip), lesser(block, last_block),
                lesser(block + run_blocks - 1, last_block));
    tile.load();
    if (strip <= last_strip && block <= last_block) warp.walk(tile);
  }

 private:
  PIXFUSE_INLINE Banded(const Arguments& args, int strip, int block, int last_block)
      : args_(args),
        patch_(args, Tile<Spec>::bytes + warp_index() * Patch::bytes,
               Tile<Spec>::bytes + warps * Patch::bytes),
        strip_(strip),
        first_row_(Down::start(args, strip)),
        block_(block),
        last_block_(last_block),
        start_(Across::start(args, block)) {
    Down::template read<Spec::down_chunks>(args, strip, 0, down_);
    Across::template read<chunks>(args, block, 0, across_);
  }

  PIXFUSE_INLINE void walk(const Tile<Spec>& tile) {
    const u8* column = unit_address<Spec>(start_ - tile.left, first_row_ - tile.top);
    // The source column where the terms in `terms_` will start, once the next chunk has joined
    // them.
    int window_start = start_ - (chunks - 1) * chunk_length;
    PIXFUSE_NO_UNROLL
    for (; block_ <= last_block_; column += unit_columns * slots) {
      u32 sums[4 * slots][4] = {};
      sum_down(column, sums);
      PIXFUSE_UNROLL
      for (int chunk = 0; chunk < 2; ++chunk, window_start += chunk_length) {
        PIXFUSE_UNROLL
        for (int s = 0; s < slots; ++s) {
          PIXFUSE_UNROLL
          for (int k = 0; k + 1 < chunks && !is_ring; ++k) terms_[s][k] = terms_[s][k + 1];
          terms_[s][is_ring ? chunk : chunks - 1] = terms_of<1, slots>(sums, s, chunk);
        }
        PIXFUSE_NO_UNROLL
        while (block_ <= last_block_ && start_ == window_start) {
          const Fragment swapped[] = {across_[chunks - 1], across_[0]};
          sum_across(is_ring && chunk == 0 ? swapped : across_);
          finish_block();
          if constexpr (Spec::across_step > 0) break;
        }
      }
    }
  }

  // Sums one unit down. Adding 128 rounds each sum, whose low byte is dropped to make a term.
  PIXFUSE_INLINE void sum_down(const u8* column, u32 (&sums)[4 * slots][4]) const {
    const Bytes bytes(column);
    PIXFUSE_UNROLL
    for (int byte = 0; byte < 4 * slots; ++byte) {
      bytes.template weigh<true>(down_, byte, sums[byte]);
      raise_sums(sums[byte], 128);
      bytes.template weigh<false>(down_, byte, sums[byte]);
    }
  }

  PIXFUSE_INLINE void sum_across(const Fragment* weights) const {
    u32 sums[slots][2][4] = {};
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * slots; ++i) {
      const Fragment* const terms = terms_[i / 2];
      u32* const own = sums[i / 2][i % 2];
      weigh_terms<true, true, chunks>(terms, weights, i % 2, own);
      raise_sums(own);
      weigh_terms<true, false, chunks>(terms, weights, i % 2, own);
      weigh_terms<false, true, chunks>(terms, weights, i % 2, own);
      raise_sums(own, patch_.bias());
      weigh_terms<false, false, chunks>(terms, weights, i % 2, own);
    }
    patch_.put((block_ & (patch_blocks - 1)) * chunk_length, sums);
  }

  // Moves on to the next result block, and stores the patch if it is full or the run has ended.
  PIXFUSE_INLINE void finish_block() {
    const int done = block_++;
    start_ = Across::start(args_, lesser(block_, last_block_));
    if constexpr (Spec::across_step == 0)
      Across::template read<chunks>(args_, lesser(block_, last_block_), 0, across_);
    if ((block_ & (patch_blocks - 1)) != 0 && done < last_block_) return;
    __syncwarp();
    patch_.store((done & -patch_blocks) * chunk_length, strip_ * chunk_length);
    __syncwarp();
  }

  const Arguments& args_;
  Patch patch_;
  int strip_;
  int first_row_;
  int block_;
  int last_block_;
  int start_;  // The source column where the current result block's window starts.
  Fragment down_[Spec::down_chunks];
  Fragment across_[chunks];
  Fragment terms_[slots][chunks] = {};
};

template <class Spec>
PIXFUSE_INLINE void banded(const Arguments& args) {
  Banded<Spec>::run(args);
}

}  // namespace pixfuse::kernels
