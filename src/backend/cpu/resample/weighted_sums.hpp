#pragma once

// SIMD routines for weighted sums of rows. math/weighted.hpp defines the arithmetic, and the words
// term, anchor, narrow and wide. Each row must have at least `least_row_samples`, or slack after
// it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/cpu/prefetch.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cpu {

/// A row of 32-bit terms, with an integer weight or the bits of a float.
struct Tap {
  const void* row;
  std::int32_t weight;
};

/// A plan for multiplying narrow taps two at a time. Where it saves time, mirrored taps with the
/// same weight are added first, which is called folding. The plan depends only on the weights, so
/// it serves any rows.
class TapPairs {
 public:
  struct Pair {
    /// The indices of two taps and, if `is_folded`, of the two to add to them.
    std::array<int, 4> taps;
    std::int32_t weights;  ///< The two taps' weights, in the low and the high 16 bits.
  };

  /// Makes the plan for these weights. `can_fold` says that the sum of two terms fits 16 bits.
  void assign(std::span<const std::int32_t> weights, bool can_fold);

  std::vector<Pair> pairs;
  bool is_folded = false;
  int odd_tap = 0;  ///< The tap that is left without a partner. `odd_weight` is 0 if there is none.
  std::int32_t odd_weight = 0;

 private:
  // Only `assign` uses these. They are members so that a resize's rows allocate nothing.
  std::vector<std::array<int, 2>> singles_;
  std::vector<std::array<int, 2>> folded_;
};

/// How a narrow sum becomes a result: (sum + bias) >> shift, saturated.
struct NarrowRounding {
  std::int32_t bias;
  int shift;
  Sample result;  ///< u8 or s16.
};

NarrowRounding last_rounding(const math::Scaling& scaling, Sample result);

/// Writes `count` narrow weighted sums. `rows` has each tap's row, of u8 or s16 terms, and then a
/// row of zeros. It prefetches a byte of the `next` rows for each sum.
void weigh_narrow(const TapPairs& pairs, std::span<const void* const> rows, Sample terms,
                  std::size_t count, NarrowRounding rounding, void* result, NextRows next);

/// Resizes a row of s16 terms into u8 samples. `terms` starts at the first result's first tap, and
/// has slack after the last result's last tap. `spare` has room for `term_count` 32-bit words.
/// `layout` is empty at the first call, and keeps the rearranged weights for later calls.
void resample_narrow(const Axis& axis, int slots, const std::int16_t* terms, std::size_t term_count,
                     std::shared_ptr<void>& layout, std::int32_t* spare, NarrowRounding rounding,
                     math::u8* result, const void* next_result);

/// Whether a weight, which is an integer or the bits of a float, is neither 0 nor -0.
inline bool has_weight(std::int32_t weight) {
  return weight != 0 && weight != INT32_MIN;
}

/// Adds float taps to the sums, in order. No tap's weight may be 0. Unless `anchors` is null, each
/// term is taken as its difference from its anchor.
void add_taps(std::span<const Tap> taps, const float* anchors, std::size_t count, float* sums);

/// Adds integer taps to the sums. `can_fold` says that the sum of two terms fits 32 bits, and
/// `starts` says to overwrite the sums rather than add to them.
void add_taps(std::span<const Tap> taps, bool can_fold, bool starts, std::size_t count,
              math::i64* sums);

/// Resizes a row of 32-bit terms into wide sums, with any anchors added back. `terms` starts at the
/// first result's first tap. Both `terms` and `sums` have slack for a pixel of four slots.
void resample_wide(const Axis& axis, Format work, const void* terms, bool has_anchors, void* sums);

// What the three functions below need, to convert between a row's samples, terms and wide sums.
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
