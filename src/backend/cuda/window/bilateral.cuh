#pragma once

// The bilateral filter, for a window that fits shared memory. A block keeps a tile's pixels there,
// and each thread makes `Spec::at_once` pixels of one column, which share each tap's numbers. 8-bit
// pixels stay packed, and their likeness comes from a table. Others are kept as floats.

#include "backend/cuda/kernels/store.cuh"
#include "math/edge.hpp"

namespace pixfuse::kernels {

template <class Spec>
using BilateralSums =
    math::BilateralSums<Spec::colors, (Spec::colors < Spec::Work::slots), (Spec::weight_slot >= 0)>;

/// Filters the block's tile, which `tile` has room for. hold(pixel) is the form in which a pixel is
/// kept, level(held, slot) gives one of its samples, and add(sums, centre, held, space_weight) adds
/// a tap.
template <class Spec, class Held, class Hold, class Level, class Add>
PIXFUSE_INLINE void filter_bilateral_tile(const Arguments& args, Held* tile, const Hold& hold,
                                          const Level& level, const Add& add) {
  using Work = typename Spec::Work;
  constexpr int warps = Spec::threads / warp_lanes;
  constexpr int rows = warps * Spec::at_once;
  constexpr int pitch = warp_lanes + 2 * Spec::reach;
  const int left = static_cast<int>(block_index(args) % args.tiles_across) * warp_lanes;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * rows;
  const auto shown = [&](int wanted, int size) {
    return math::border_index(lesser(wanted, size - 1 + Spec::reach), size, args.border);
  };
  PIXFUSE_UNROLL_BY(2)
  for (int i = thread_index(); i < pitch * (rows + 2 * Spec::reach); i += Spec::threads) {
    tile[i] = hold(load_pixel<Spec>(args, shown(left - Spec::reach + i % pitch, args.width),
                                    shown(top - Spec::reach + i / pitch, args.height)));
  }
  __syncthreads();

  const Held* const own = tile + (Spec::reach + warp_index()) * pitch + Spec::reach + lane_index();
  Held centres[Spec::at_once];
  PIXFUSE_UNROLL
  for (int k = 0; k < Spec::at_once; ++k) centres[k] = own[k * warps * pitch];
  BilateralSums<Spec> sums[Spec::at_once] = {};
  const int* const end = args.tables[0] + 3 * args.filter.spread.count;
  PIXFUSE_UNROLL_BY(2)
  for (const int* tap = args.tables[0]; tap != end; tap += 3) {
    const Held* const first = own + (__ldg(tap + 1) * pitch + __ldg(tap));
    const float space_weight = math::from_bits<f32>(__ldg(tap + 2));
    PIXFUSE_UNROLL
    for (int k = 0; k < Spec::at_once; ++k)
      add(sums[k], centres[k], first[k * warps * pitch], space_weight);
  }
  PIXFUSE_UNROLL
  for (int k = 0; k < Spec::at_once; ++k) {
    float centre[Work::slots];
    Pixel<Work> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < Work::slots; ++s) {
      centre[s] = level(centres[k], s);
      result.slot[s] = math::sample_of_level<typename Work::Sample>(sums[k].mean(centre, s));
    }
    const int y = top + warp_index() + k * warps;
    if (left + lane_index() < args.width && y < args.height)
      store_pixel<Spec>(args, result, left + lane_index(), y);
  }
}

template <class Spec>
PIXFUSE_INLINE void bilateral(const Arguments& args) {
  using Work = typename Spec::Work;
  constexpr int held_slots = Work::slots == 3 ? 4 : Work::slots;
  struct alignas(4 * held_slots) Levels {
    float slot[held_slots];
  };
  filter_bilateral_tile<Spec>(
      args, reinterpret_cast<Levels*>(shared_memory()),
      [](const Pixel<Work>& pixel) {
        Levels levels{};
        PIXFUSE_UNROLL
        for (int s = 0; s < Spec::Work::slots; ++s)
          levels.slot[s] = static_cast<float>(pixel.slot[s]);
        return levels;
      },
      [](const Levels& levels, int slot) { return levels.slot[slot]; },
      [&](BilateralSums<Spec>& sums, const Levels& centre, const Levels tap, float space_weight) {
        sums.add(centre.slot, tap.slot, args.filter.spread.color_rate, space_weight,
                 1.0F / math::Traits<typename Work::Sample>::full);
      });
}

template <class Spec>
PIXFUSE_INLINE void bilateral_bytes(const Arguments& args) {
  using Work = typename Spec::Work;
  auto* const likenesses = reinterpret_cast<float*>(shared_memory());
  for (int distance = thread_index(); distance < 256 * Spec::colors; distance += Spec::threads)
    likenesses[distance] =
        BilateralSums<Spec>::likeness(static_cast<float>(distance), args.filter.spread.color_rate);
  // This is the float 2^23 plus a sample.
  const auto raised = [](u32 bytes, int slot) {
    return math::from_bits<f32>(static_cast<int>(__byte_perm(bytes, 0x4b000000, 0x7440 + slot)));
  };
  const auto level = [&](u32 bytes, int slot) { return raised(bytes, slot) - 0x1p23F; };
  filter_bilateral_tile<Spec>(
      args, reinterpret_cast<u32*>(likenesses + 256 * Spec::colors),
      [](const Pixel<Work>& pixel) { return pixel.bytes(); }, level,
      [&](BilateralSums<Spec>& sums, u32 centre, u32 tap, float space_weight) {
        constexpr u32 colors =
            Spec::colors == Spec::Work::slots ? ~0U : ~0U >> (32 - 8 * Spec::colors);
        float rises[Spec::Work::slots];
        PIXFUSE_UNROLL
        for (int s = 0; s < Spec::Work::slots; ++s) rises[s] = raised(tap, s) - raised(centre, s);
        sums.add(rises, likenesses[byte_distances(tap & colors, centre & colors)] * space_weight,
                 level(tap, Spec::Work::slots - 1) * (1.0F / 255));
      });
}

}  // namespace pixfuse::kernels
