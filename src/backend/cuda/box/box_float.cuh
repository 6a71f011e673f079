#pragma once

// The box filter on floats, for windows that fit a tile. A block owns one tile. First each thread
// sums one column of samples in registers, where the compiler shares the partial sums that
// neighbouring windows have in common, and writes the sums over the column. Then a thread sums
// across for each pixel.
//
// The additions are in the order that `BoxFilter` fixes, so every back end gives the same bits.

#include "backend/cuda/box/sums.cuh"
#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"

namespace pixfuse::kernels {

/// Adds to `sum` the window's runs of `Length` values and longer, in the order that `BoxFilter`
/// fixes. The window starts at get(first), and has a run for each set bit of `Window`.
template <int Window, int Length, class Sum, class Get>
PIXFUSE_INLINE Sum add_runs(const Sum& sum, const Get& get, int first) {
  if constexpr (Length > Window) {
    return sum;
  } else if constexpr ((Window & Length) == 0) {
    return add_runs<Window, 2 * Length>(sum, get, first);
  } else {
    return add_runs<Window, 2 * Length>(sum + tree_sum<Length>(get, first + Window % Length), get,
                                        first);
  }
}

template <class Spec>
PIXFUSE_INLINE void box_float(const Arguments& args) {
  using Work = typename Spec::Work;
  constexpr int radius = Spec::radius_x;
  constexpr int radius_y = Spec::radius_y;
  constexpr int columns = Spec::span + 2 * radius;
  const auto pixel_at = [](int x, int y) {
    return reinterpret_cast<Sums<Spec>*>(Tile<Spec>::at(x, y));
  };
  const Tile<Spec> tile(args);
  tile.load();

  if constexpr (Sums<Spec>::weighted) {
    for (int i = thread_index(); i < columns * Tile<Spec>::loaded_rows; i += Spec::threads) {
      Sums<Spec>& sums = *pixel_at(i % columns - radius, i / columns - radius_y);
      sums = Sums<Spec>::terms(reinterpret_cast<const Pixel<Work>&>(sums));
    }
    __syncthreads();
  }

  PIXFUSE_NO_UNROLL
  for (int sample = thread_index(); sample < columns * Work::slots; sample += Spec::threads) {
    const auto at = [&](int y) {
      return reinterpret_cast<float*>(Tile<Spec>::at(-radius, y)) + sample;
    };
    float column[Tile<Spec>::loaded_rows];
    PIXFUSE_UNROLL
    for (int row = 0; row < Tile<Spec>::loaded_rows; ++row) column[row] = *at(row - radius_y);
    PIXFUSE_UNROLL
    for (int y = 0; y < Spec::rows; ++y) {
      *at(y) = add_runs<2 * radius_y + 1, 2>(
          column[y], [&](int row) { return column[row]; }, y);
    }
  }
  __syncthreads();

  const int x = thread_index() % Spec::span;
  if (x >= tile.width) return;
  for (int y = thread_index() / Spec::span; y < tile.height; y += Spec::threads / Spec::span) {
    const auto get = [&](int offset) { return *pixel_at(x + offset, y); };
    store_pixel<Spec>(args, add_runs<2 * radius + 1, 2>(get(-radius), get, -radius).means(args),
                      tile.left + x, tile.top + y);
  }
}

}  // namespace pixfuse::kernels
