#pragma once

// The arithmetic of blobs, compiled into all the back ends. A blob's totals are integers, so the
// order in which its pixels are added can't matter.

#include "math/rectangle.hpp"

namespace pixfuse::math {

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.

/// The totals of a blob's pixels. They start as zeros. Sums of products may wrap round.
struct BlobTotals {
  enum Sum {
    area,
    sum_x,
    sum_y,
    sum_xx,
    sum_xy,
    sum_yy,
    /// These count the pixels whose neighbour isn't in the blob: the one to the left, the one
    /// above, and each of the two at the upper corners.
    left_edges,
    top_edges,
    corner_edges,
    sum_count
  };
  /// The left and the top are inverted, so that each of these is found as a maximum.
  enum Most { label, inverse_left, inverse_top, right, bottom, most_count };

  u64 sums[sum_count];
  u32 most[most_count];

  /// Adds `length` pixels of a row from (x, y) on, or of a column if `Down`. It counts no edges.
  template <bool Down>
  PIXFUSE_INLINE void add_run(u32 x, u32 y, u32 length) {
    const u64 start = Down ? y : x;
    const u64 line = Down ? x : y;
    const u64 steps = u64{length} * (length - 1) / 2;
    const u32 odd = 2 * length - 1;
    const u64 squared_steps = odd % 3 == 0 ? odd / 3 * steps : steps / 3 * odd;
    const u64 along = length * start + steps;
    sums[area] += length;
    sums[Down ? sum_y : sum_x] += along;
    sums[Down ? sum_x : sum_y] += length * line;
    sums[Down ? sum_yy : sum_xx] += start * (along + steps) + squared_steps;
    sums[Down ? sum_xx : sum_yy] += length * line * line;
    sums[sum_xy] += along * line;
    raise(inverse_left, ~x);
    raise(inverse_top, ~y);
    raise(right, Down ? x : x + length - 1);
    raise(bottom, Down ? y + length - 1 : y);
  }

  [[nodiscard]] PIXFUSE_INLINE u32 left() const { return ~most[inverse_left]; }
  [[nodiscard]] PIXFUSE_INLINE u32 top() const { return ~most[inverse_top]; }
  [[nodiscard]] PIXFUSE_INLINE u32 height() const { return most[bottom] - top() + 1; }

 private:
  PIXFUSE_INLINE void raise(Most which, u32 value) {
    most[which] = value > most[which] ? value : most[which];
  }
};

/// The totals of a second picture's floats under a blob. They start as zeros.
struct BlobValues {
  i64 cells[Cells<f32>::sum_count];  ///< The exact sum of the finite values.
  u32 least;                         ///< This and `most` are as `rank` gives them.
  u32 most;
};

/// Sums up to `most_count` floats exactly. Floats of like size count the same cell, so one register
/// holds their sum until `add_to_cell(index, amount)` must be called.
struct PartialSum {
  static constexpr int most_count = 128;

  int cell = 0;
  i64 sum = 0;

  template <class AddToCell>
  PIXFUSE_INLINE void add(float value, const AddToCell& add_to_cell) {
    const int bits = to_bits(value);
    const int exponent = exponent_of(bits);
    if (exponent == 0 || exponent == infinite_exponent) return;
    if ((exponent - 1) / 32 != cell) {
      flush(add_to_cell);
      cell = (exponent - 1) / 32;
    }
    const i64 significand = (bits & 0x7fffff) | ((bits & 0x7f800000) != 0 ? 0x800000 : 0);
    const i64 size = significand << (exponent - 1) % 32;
    sum += bits < 0 ? -size : size;
  }

  template <class AddToCell>
  PIXFUSE_INLINE void flush(const AddToCell& add_to_cell) {
    if (sum == 0) return;
    add_to_cell(cell, cell_share(sum, 0, 0));
    add_to_cell(cell + 1, cell_share(sum, 0, 1));
    sum = 0;
  }
};

// A row of a table of blobs has up to three groups of columns. Each of the functions below writes
// one group, and returns its end.
constexpr int box_columns = 8;
constexpr int shape_columns = 9;
constexpr int value_columns = 3;

/// Writes the label, the area, the box and the centroid.
PIXFUSE_INLINE double* write_box(const BlobTotals& blob, double* row) {
  const auto area = static_cast<double>(blob.sums[BlobTotals::area]);
  *row++ = blob.most[BlobTotals::label];
  *row++ = area;
  *row++ = blob.left();
  *row++ = blob.top();
  *row++ = blob.most[BlobTotals::right] - blob.left() + 1;
  *row++ = blob.height();
  *row++ = static_cast<double>(blob.sums[BlobTotals::sum_x]) / area;
  *row++ = static_cast<double>(blob.sums[BlobTotals::sum_y]) / area;
  return row;
}

/// The covariance of two coordinates, from their sums and the sum of their products. The sums are
/// first moved to the pixel nearest the centroid, which is exact even if the products wrapped
/// round, so long as the moved sum fits 63 bits.
PIXFUSE_INLINE double covariance(u64 count, u64 sum_a, u64 sum_b, u64 products) {
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a blob has at least one pixel.
  const u64 near_a = (sum_a + count / 2) / count;
  const u64 near_b = (sum_b + count / 2) / count;
  const u64 rest_a = sum_a - near_a * count;
  const u64 rest_b = sum_b - near_b * count;
  const auto real = [](u64 wrapped) { return static_cast<double>(static_cast<i64>(wrapped)); };
  const double moved = real(products - near_a * sum_b - near_b * rest_a);
  return (moved - real(rest_a) * real(rest_b) / real(count)) / real(count);
}

/// Writes the perimeter, the orientation, the two axes and the smallest rectangle.
PIXFUSE_INLINE double* write_shape(const BlobTotals& blob, const Sides& sides, double* row) {
  using Sum = BlobTotals::Sum;
  const u64* const sums = blob.sums;
  // Crofton's formula, over lines in four directions.
  *row++ = 0.7853981633974483 * (static_cast<double>(sums[Sum::left_edges] + sums[Sum::top_edges]) +
                                 0.7071067811865476 * static_cast<double>(sums[Sum::corner_edges]));

  const u64 area = sums[Sum::area];
  const double xx = covariance(area, sums[Sum::sum_x], sums[Sum::sum_x], sums[Sum::sum_xx]);
  const double xy = covariance(area, sums[Sum::sum_x], sums[Sum::sum_y], sums[Sum::sum_xy]);
  const double yy = covariance(area, sums[Sum::sum_y], sums[Sum::sum_y], sums[Sum::sum_yy]);
  const double half_gap = (xx - yy) / 2;
  const double root = sqrt(half_gap * half_gap + xy * xy);
  const double major = (xx + yy) / 2 + root;
  const double minor = major > 0 ? (xx * yy - xy * xy) / major : 0;
  // These are two forms of the major axis's direction. The one taken has no cancellation.
  *row++ = half_gap >= 0 ? line_degrees(root + half_gap, xy) : line_degrees(xy, root - half_gap);
  *row++ = 4 * sqrt(major);
  *row++ = minor > 0 ? 4 * sqrt(minor) : 0;

  const Rectangle rectangle = smallest_rectangle(Hull(sides));
  *row++ = rectangle.centre_x;
  *row++ = rectangle.centre_y;
  *row++ = rectangle.width;
  *row++ = rectangle.height;
  *row++ = rectangle.degrees;
  return row;
}

/// Writes the mean, the least and the greatest of the second picture's values.
PIXFUSE_INLINE double* write_values(const BlobValues& values, u64 area, double* row) {
  using At = Cells<f32>;
  const double least = value_of_rank<f32>(values.least, Statistic::min);
  const double most = value_of_rank<f32>(values.most, Statistic::max);
  const bool is_up = rises(static_cast<float>(most));
  const bool is_down = rises(static_cast<float>(-least));
  const double sum =
      LongInteger<At::sum_count>::of(values.cells, At::sum_count).rounded(At::unit_exponent);
  *row++ = is_up && is_down ? double_from_bits(nan_bits)
           : is_up          ? most
           : is_down        ? least
                            : sum / static_cast<double>(area);
  *row++ = least;
  *row++ = most;
  return row;
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace pixfuse::math
