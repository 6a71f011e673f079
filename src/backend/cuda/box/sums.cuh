#pragma once

// Turns work pixels into a box filter's sums, and sums into means. `Spec::Sum` is float, or an
// unsigned type that holds a window's sum with a bit to spare; sums along the way may wrap.
// `Spec::weight_slot` is alpha's slot if colour is weighted by it, and otherwise -1.

#include "backend/cuda/kernels/pixels.cuh"

namespace pixfuse::kernels {

template <class Spec>
struct alignas(widest_access(sizeof(typename Spec::Sum) * Spec::Work::slots)) Sums {
  using Sum = typename Spec::Sum;
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  static constexpr int slots = Work::slots;
  static constexpr bool weighted = Spec::weight_slot >= 0;
  static constexpr int weight_slot = greater(Spec::weight_slot, 0);

  Sum slot[slots];

  /// The sums whose slot `s` is `make(s)`.
  template <class Make>
  static PIXFUSE_INLINE Sums of(const Make& make) {
    Sums sums;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) sums.slot[s] = make(s);
    return sums;
  }

  /// What a pixel adds to the sums: its samples, with colour times alpha if alpha weights it.
  static PIXFUSE_INLINE Sums terms(const Pixel<Work>& pixel) {
    return of([&](int s) {
      if (!weighted || s == weight_slot) return static_cast<Sum>(pixel.slot[s]);
      if constexpr (math::Traits<T>::is_float) {
        return math::weighted_term(pixel.slot[s], pixel.slot[weight_slot]);
      } else {
        return static_cast<Sum>(i64{pixel.slot[s]} * pixel.slot[weight_slot]);
      }
    });
  }

  PIXFUSE_INLINE Sums operator+(const Sums& other) const {
    return of([&](int s) { return slot[s] + other.slot[s]; });
  }

  PIXFUSE_INLINE Sums operator-(const Sums& other) const {
    return of([&](int s) { return slot[s] - other.slot[s]; });
  }

  [[nodiscard]] PIXFUSE_INLINE Pixel<Work> means(const Arguments& args) const {
    Pixel<Work> pixel;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      pixel.slot[s] = weighted && s != weight_slot ? over_weight(slot[s], slot[weight_slot])
                                                   : over_area(args, slot[s]);
    }
    return pixel;
  }

 private:
  using Signed = typename Choose<sizeof(Sum) == 4, int, i64>::Type;

  static PIXFUSE_INLINE math::Wide<T> over_weight(Sum sum, Sum weight) {
    if constexpr (math::Traits<T>::is_float) {
      return math::unpremultiply<T>(sum, weight);
    } else {
      const auto divisor = greater<Signed>(static_cast<Signed>(weight), 1);
      const int mean = math::rounded_mean<T>(static_cast<Signed>(sum), divisor,
                                             approximate_reciprocal(static_cast<float>(divisor)));
      // With unsigned samples, a weight of 0 means a sum of 0, so only signed ones need the test.
      return math::Traits<T>::lowest < 0 && static_cast<Signed>(weight) <= 0 ? 0 : mean;
    }
  }

  static PIXFUSE_INLINE math::Wide<T> over_area(const Arguments& args, Sum sum) {
    if constexpr (math::Traits<T>::is_float) {
      return math::canonical(sum / args.area);
    } else {
      const Sum area = (2 * args.radius_x + 1) * (2 * args.radius_y + 1);
      if constexpr (sizeof(Sum) == 8) {
        return over_weight(sum, area);
      } else {
        constexpr u32 bias = -math::Traits<T>::lowest;
        const u32 dividend = sum + bias * area + area / 2;
        const u32 high = __umulhi(dividend, args.multiplier);
        return static_cast<int>((Spec::divides_with_shift ? high >> args.shift : high) - bias);
      }
    }
  }
};

/// The sums down a column for pixel (x, y), which `box_lines` and `box_tree` keep between launches.
/// They lie at the start of each layer's scratch memory.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>& column_sums(const Arguments& args, int x, int y) {
  return reinterpret_cast<Sums<Spec>*>(
      args.scratch + blockIdx.y * args.filter.passes.layer_bytes)[i64{y} * args.width + x];
}

/// The sums down a column of a constant border, in the order of `BoxFilter::column_sum`.
template <class Spec>
PIXFUSE_INLINE Sums<Spec> border_column_sums(const Arguments& args) {
  Sums<Spec> run = Sums<Spec>::terms(flat_pixel<typename Spec::Work>(args.border_value));
  Sums<Spec> sums = run;
  for (int bits = args.radius_y; bits > 0; bits /= 2) {
    run = run + run;
    if (bits % 2 == 1) sums = sums + run;
  }
  return sums;
}

/// Adds `Count` values, from get(first) on, as a balanced tree. `Count` is a power of two.
template <int Count, class Get>
PIXFUSE_INLINE auto tree_sum(const Get& get, int first) {
  if constexpr (Count == 1) {
    return get(first);
  } else {
    return tree_sum<Count / 2>(get, first) + tree_sum<Count / 2>(get, first + Count / 2);
  }
}

}  // namespace pixfuse::kernels
