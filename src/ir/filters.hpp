#pragma once

// What a stage can do between its load and its store, where a result depends on other pixels.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include <pixfuse/format.hpp>

#include "math/warp.hpp"

namespace pixfuse::detail {

class ConstantTable;
using Coefficients = std::shared_ptr<const ConstantTable>;

inline constexpr int max_box_radius = 16384;

/// How far a filter reads from the pixel that it makes, and what lies past the edges. One that
/// moves pixels has no radii.
struct Neighbourhood {
  int radius_x = 0;
  int radius_y = 0;
  math::Edge border = math::Edge::replicate;
  std::int32_t border_value = 0;  ///< In every channel, encoded as an immediate.
  bool weighted = false;          ///< Colour is Σwca / Σwa.

  [[nodiscard]] int columns() const { return 2 * radius_x + 1; }
  [[nodiscard]] int rows() const { return 2 * radius_y + 1; }
  [[nodiscard]] std::int64_t area() const { return std::int64_t{columns()} * rows(); }
  /// Alpha's slot if colour is weighted by it, and otherwise -1.
  [[nodiscard]] int weight_slot(Format work) const;
};

/// The mean of a window of more than one pixel.
///
/// Integer sums are exact. Floats are summed down each column of the window, then across the
/// column sums. Each of those sums of n values is split into runs by the set bits of n, shortest
/// first; a run is summed as a balanced tree, and the runs are added in order.
struct BoxFilter : Neighbourhood {
  /// Whether an integer sum, with room to round it and to make it positive, stays below 2^31.
  [[nodiscard]] bool sums_fit_31_bits(Sample sample) const;
  /// The float sum of a column of copies of `value`.
  [[nodiscard]] float column_sum(float value) const;
  /// What float sums are divided by: the sum of a window of ones, as an opaque alpha has it.
  [[nodiscard]] float float_area() const;
};

/// The weights along one axis of a `Resampling`.
struct Axis {
  /// Each result's first tap, the tap with its greatest weight, and then its weights: integers, or
  /// the bits of floats. If all are alike there is one such line, which counts from the result.
  Coefficients lines;
  int taps = 1;
  bool is_uniform = true;
  double step = 1;  ///< Source pixels for each result. First taps keep within one of that pace.

  static constexpr int header_words = 2;

  /// Unless it is uniform.
  [[nodiscard]] std::int32_t results() const;
  [[nodiscard]] std::int32_t first(std::int32_t result) const;
  [[nodiscard]] int anchor(std::int32_t result) const;
  [[nodiscard]] std::span<const std::int32_t> weights(std::int32_t result) const;
};

/// Weighted sums down the columns, and then along the rows, as `math::Weighing` has them.
struct Resampling : Neighbourhood {
  Axis down = {};
  Axis across = {};
  math::Scaling scaling = {};
  /// Whether samples are 8-bit, weights and column terms fit 16 bits, and sums 32.
  bool fits_narrow = false;
  /// Whether each result is the mean of the next 2×2 pixels, which for narrow sums is exact.
  bool halves = false;
  bool only_moves = false;  ///< Whether it is a resize at a scale of 1, which copies pixels.
  bool averages = true;  ///< Whether each line's weights sum to 1, so that floats have an anchor.

  [[nodiscard]] bool is_narrow() const { return fits_narrow && !weighted; }
};

/// One weighted sum over the window, row by row. Its terms are as `math::Weighing` has them.
struct Convolution : Neighbourhood {
  Coefficients weights = {};
  math::Scaling scaling = {};
  bool is_narrow = false;
};

/// The least or greatest sample, in the order of `math::key_of`, of a shape that is symmetric.
struct Morphology : Neighbourhood {
  bool is_greatest = false;
  /// How far each row reaches to either side, from the middle row outwards. They never grow.
  Coefficients reaches = {};
};

/// Of a square, in the order of `math::key_of`.
struct Median : Neighbourhood {};

/// As `math::BilateralSums` has it. Alpha is the last slot; plain data has none.
struct Bilateral : Neighbourhood {
  Coefficients taps = {};  ///< Each one's column, row, and the bits of its `space_exponent`.
  float color_rate = 0;
};

/// Marks the weak and strong edges of gray, as `math::Slope` has them. Past the picture, strengths
/// are 0.
struct NonMaxSuppression : Neighbourhood {
  bool is_squared = false;
  std::int32_t low = 0;  ///< Encoded as immediates.
  std::int32_t high = 0;
};

/// Gives full scale to each edge that is strong, or joined to a strong one through weak ones.
/// Its source is the scratch picture that `NonMaxSuppression` made, which it may overwrite.
struct Hysteresis : Neighbourhood {};

/// Each slot of a constant border, encoded as an immediate. It takes the place of `border_value`.
using Fill = std::array<std::int32_t, 4>;

struct Warp : Neighbourhood {
  Fill fill = {};
  math::Mapping mapping = {};
  int taps = 2;
  std::array<int, 2> map_slots = {};  ///< The floats of the stage's `maps` that hold the places.
};

/// The picture with a border around it.
struct Padding : Neighbourhood {
  std::int32_t left = 0;
  std::int32_t top = 0;
  Fill fill = {};
};

/// Copies the listed columns of the listed rows.
struct NearestResize : Neighbourhood {
  Coefficients source_columns = {};
  Coefficients source_rows = {};
};

struct Transposition : Neighbourhood {};

using Filter =
    std::variant<BoxFilter, Resampling, Convolution, Morphology, Median, Bilateral,
                 NonMaxSuppression, Hysteresis, Warp, Padding, NearestResize, Transposition>;

const Neighbourhood& neighbourhood_of(const Filter& filter);

/// Whether a result depends only on the pixels within the radii of its own place.
bool is_local(const Filter& filter);

/// What `explain` calls it.
std::string_view skeleton_name(const Filter& filter);

}  // namespace pixfuse::detail
