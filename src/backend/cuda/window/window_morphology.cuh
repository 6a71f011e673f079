#pragma once

// Erosion and dilation over a small window, in registers. As in window.cuh, a block loads a tile,
// and a lane owns a `Patch`: a run of pixels in each of a few rows.

#include "backend/cuda/window/window.cuh"
#include "math/rank.hpp"

namespace pixfuse::kernels {

/// A key is the word that is compared. It is the `math::key_of` one sample, or it holds two 8-bit
/// samples that lie two apart. Those are in the high bytes of the word's halves, where the bytes
/// under them only break ties.
template <class Spec>
struct Keys {
  using T = typename Spec::Work::Sample;
  static constexpr bool is_paired = sizeof(T) == 1;
  static constexpr int samples = is_paired ? 2 : 1;             ///< Samples in each key.
  static constexpr int count = Patch<Spec>::samples / samples;  ///< Keys in a run.

  static PIXFUSE_INLINE u32 best(u32 a, u32 b) {
    using Order = typename Choose<is_paired, HalvesOrder, IntegerOrder>::Type;
    return Spec::is_greatest ? Order::high(a, b) : Order::low(a, b);
  }

  /// The first sample of key `k`, in a list of keys that holds each sample once.
  static constexpr int first_of(int k) { return is_paired ? k / 2 * 4 + k % 2 : k; }

  /// The key whose first sample is `i`.
  static PIXFUSE_INLINE u32 read(const Patch<Spec>& patch, int i, int y) {
    if constexpr (is_paired) {
      return patch.template two_bytes<1, 3>(i, i + 2, y);
    } else {
      return math::key_of<T>(patch.sample(i, y));
    }
  }

  /// The key whose first sample is `i`, taken from a list of keys that holds each sample once.
  static PIXFUSE_INLINE u32 among(const u32* keys, int i) {
    const int k = is_paired ? i / 4 * 2 + i % 2 : i;
    return first_of(k) == i ? keys[k] : __byte_perm(keys[k], keys[k + 2], 0x5432);
  }

  static PIXFUSE_INLINE void store(const Patch<Spec>& patch, const u32* keys, int y) {
    Run<typename Spec::Work, Spec::length> run;
    PIXFUSE_UNROLL
    for (int w = 0; w < run.plane_words; ++w) {
      if constexpr (sizeof(T) == 4) {
        run.word[0][w] = math::float_order(keys[w]);
      } else {
        run.word[0][w] = __byte_perm(keys[2 * w], keys[2 * w + 1], is_paired ? 0x7351 : 0x5410);
      }
    }
    patch.store(run, y);
  }
};

/// Finds the extreme of each of `Count` windows of keys, which start at keys[0], keys[1] and so on.
/// It begins with the keys that all the windows share. Then it splits the windows into halves,
/// again and again, and each half takes in the further keys that all of its windows share.
template <class Spec, int Radius>
class SlidingExtremes {
  static constexpr int side = 2 * Radius + 1;

 public:
  template <int Count>
  static PIXFUSE_INLINE void find(const u32* keys, u32* out) {
    if constexpr (Count > side) {
      find<Count / 2>(keys, out);
      find<Count / 2>(keys + Count / 2, out + Count / 2);
    } else {
      widen<Count>(keys, with<side - Count>(keys[Count - 1], keys + Count), out);
    }
  }

 private:
  template <int Count>
  static PIXFUSE_INLINE u32 with(u32 best, const u32* keys) {
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) best = Keys<Spec>::best(best, keys[i]);
    return best;
  }

  template <int Count>
  static PIXFUSE_INLINE void widen(const u32* keys, u32 shared, u32* out) {
    if constexpr (Count == 1) {
      *out = shared;
    } else {
      constexpr int half = Count / 2;
      widen<half>(keys, with<half>(shared, keys + half - 1), out);
      widen<half>(keys + half, with<half>(shared, keys + side), out + half);
    }
  }
};

/// Morphology with a rectangle: the extremes down the columns, and then along the rows.
template <class Spec>
PIXFUSE_INLINE void window_rectangle(const Arguments& args) {
  using Key = Keys<Spec>;
  constexpr int rows = Patch<Spec>::rows;
  constexpr int slots = Spec::Work::slots;
  constexpr int reach = Spec::radius_x * slots;
  // The halo's samples before the run. For bytes, they are rounded up to whole words.
  constexpr int lead = Key::is_paired ? 4 * ceil_div(reach, 4) : reach;
  constexpr int count = Key::count + 2 * lead / Key::samples;
  const Patch<Spec> patch(args);
  u32 columns[rows][count];
  PIXFUSE_UNROLL
  for (int k = 0; k < count; ++k) {
    u32 keys[rows + 2 * Spec::radius_y];
    PIXFUSE_UNROLL
    for (int y = 0; y < rows + 2 * Spec::radius_y; ++y)
      keys[y] = Key::read(patch, Key::first_of(k) - lead, y - Spec::radius_y);
    u32 found[rows];
    SlidingExtremes<Spec, Spec::radius_y>::template find<rows>(keys, found);
    PIXFUSE_UNROLL
    for (int y = 0; y < rows; ++y) columns[y][k] = found[y];
  }
  PIXFUSE_UNROLL
  for (int y = 0; y < rows; ++y) {
    // This finds a window at every sample, and the compiler drops those that don't start a key.
    constexpr int last = lead + Key::first_of(Key::count - 1) + reach;
    u32 found[slots][Spec::length];
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      u32 keys[Spec::length + 2 * Spec::radius_x];
      PIXFUSE_UNROLL
      for (int x = 0; x < Spec::length + 2 * Spec::radius_x; ++x)
        keys[x] = Key::among(columns[y], lesser(lead - reach + x * slots + s, last));
      SlidingExtremes<Spec, Spec::radius_x>::template find<Spec::length>(keys, found[s]);
    }
    u32 results[Key::count];
    PIXFUSE_UNROLL
    for (int k = 0; k < Key::count; ++k)
      results[k] = found[Key::first_of(k) % slots][Key::first_of(k) / slots];
    Key::store(patch, results, y);
  }
}

/// Morphology with any other shape. `Spec::reaches` packs `Morphology::reaches`, at four bits each.
template <class Spec>
PIXFUSE_INLINE void window_shape(const Arguments& args) {
  using Key = Keys<Spec>;
  constexpr int rows = Patch<Spec>::rows;
  const Patch<Spec> patch(args);
  u32 results[rows][Key::count];
  PIXFUSE_UNROLL
  for (int k = 0; k < Key::count; ++k) {
    u32 runs[rows + 2 * Spec::radius_y][Spec::radius_x + 1];
    PIXFUSE_UNROLL
    for (int row = 0; row < rows + 2 * Spec::radius_y; ++row) {
      const auto at = [&](int x) {
        return Key::read(patch, Key::first_of(k) + x * Spec::Work::slots, row - Spec::radius_y);
      };
      runs[row][0] = at(0);
      PIXFUSE_UNROLL
      for (int x = 1; x <= Spec::radius_x; ++x)
        runs[row][x] = Key::best(Key::best(runs[row][x - 1], at(-x)), at(x));
    }
    PIXFUSE_UNROLL
    for (int y = 0; y < rows; ++y) {
      u32 result = runs[y][Spec::reaches >> 4 * Spec::radius_y & 15];
      PIXFUSE_UNROLL
      for (int down = 1 - Spec::radius_y; down <= Spec::radius_y; ++down) {
        const int reach = Spec::reaches >> 4 * (down < 0 ? -down : down) & 15;
        result = Key::best(result, runs[y + Spec::radius_y + down][reach]);
      }
      results[y][k] = result;
    }
  }
  PIXFUSE_UNROLL
  for (int y = 0; y < rows; ++y) Key::store(patch, results[y], y);
}

}  // namespace pixfuse::kernels
