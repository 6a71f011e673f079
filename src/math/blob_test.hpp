#pragma once

#include "math/sample.hpp"

namespace pixfuse::math {

/// Which blobs to keep. It is applied to a blob's weight: its area, with the top bit set if it
/// touches the picture's edge.
struct BlobTest {
  enum class Touching : int { either, no, yes };
  static constexpr u32 touches_edge = 1U << 31;

  u32 least_area;
  u32 most_area;
  Touching touching;

  [[nodiscard]] PIXFUSE_INLINE bool passes(u32 weight) const {
    const u32 area = weight & ~touches_edge;
    return area >= least_area && area <= most_area &&
           (touching == Touching::either ||
            (touching == Touching::yes) == (weight >= touches_edge));
  }

  /// Whether a blob has so many pixels already that counting more can't change its result.
  [[nodiscard]] PIXFUSE_INLINE bool has_enough(u32 weight) const {
    const u32 area = weight & ~touches_edge;
    return most_area < touches_edge - 1 ? area > most_area : area >= least_area;
  }
};

}  // namespace pixfuse::math
