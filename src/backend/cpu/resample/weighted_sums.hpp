#pragma once

// SIMD routines for weighted sums of rows, as `math::Weighing` has them. Rows have at least
// `least_row_samples`, or slack.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/filters.hpp"

namespace pixfuse::detail::cpu {

/// A row of 32-bit terms, with an integer weight or the bits of a float.
struct Tap {
  const void* row;
  std::int32_t weight;
};

/// How narrow taps are multiplied: two at a time, and those of one weight added first if that saves
/// time. It is worked out once for weights whose rows change.
class TapPairs {
 public:
  struct Pair {
    std::array<int, 4> taps;  ///< Two, or if `is_folded` two and two.
    std::int32_t weights;     ///< In two halves.
  };

  /// `can_fold` says that the sum of two terms fits 16 bits.
  void assign(std::span<const std::int32_t> weights, bool can_fold);

  std::vector<Pair> pairs;
  bool is_folded = false;
  int odd_tap = 0;  ///< One that is left over. Its weight is 0 if none is.
  std::int32_t odd_weight = 0;
};

/// (sum + bias) >> shift, saturated.
struct NarrowRounding {
  std::int32_t bias;
  int shift;
  Sample result;  ///< u8 or s16.
};

NarrowRounding last_rounding(const math::Scaling& scaling, Sample result);

/// `rows` has each tap's row, of u8 or s16 terms, and then one of zeros.
void weigh_narrow(const TapPairs& pairs, std::span<const void* const> rows, Sample terms,
                  std::size_t count, NarrowRounding rounding, void* result);

/// Sums s16 terms along a row, to u8. `terms` starts at the first result's first tap, and has slack
/// after the last's last. `spare` has room for as many 32-bit words. `layout` starts empty, and
/// keeps the weights as the routine wants them.
void stretch_narrow(const Axis& axis, int slots, const std::int16_t* terms, std::size_t term_count,
                    std::shared_ptr<void>& layout, std::int32_t* spare, NarrowRounding rounding,
                    math::u8* result);

/// The means of 2×2 8-bit pixels. `spare` has room for a source row, and slack.
void halve_rows(const math::u8* upper, const math::u8* lower, std::size_t slots, std::size_t pixels,
                math::u8* spare, math::u8* result);

/// Whether an integer weight, or the bits of a float one, add anything.
inline bool has_weight(std::int32_t weight) {
  return weight != 0 && weight != INT32_MIN;
}

/// Adds the taps, which all have weight, in order. `anchors` may be null.
void add_taps(std::span<const Tap> taps, const float* anchors, std::size_t count, float* sums);

/// `can_fold` says that the sum of two terms fits 32 bits, and `starts` that there are no sums yet.
void add_taps(std::span<const Tap> taps, bool can_fold, bool starts, std::size_t count,
              math::i64* sums);

/// Sums 32-bit terms along a row, to totals. `terms` starts at the first result's first tap. It and
/// `sums` have slack for a pixel of four slots.
void stretch_wide(const Axis& axis, Format work, const void* terms, bool has_anchors, void* sums);

// These go between a row's samples, terms and sums.
struct WideRow {
  Format work;
  int weight_slot;
  math::Scaling scaling;
  Sample result;
};
void make_terms(const WideRow& row, const std::byte* samples, std::size_t pixels, void* terms);
void make_column_terms(const WideRow& row, const void* sums, const float* anchors,
                       std::size_t pixels, void* terms);
void make_samples(const WideRow& row, void* sums, const float* anchors, std::size_t pixels,
                  std::byte* samples);

}  // namespace pixfuse::detail::cpu
