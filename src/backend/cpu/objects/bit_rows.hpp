#pragma once

// Goes between rows of pixels and their runs, by way of a bit for each pixel.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pixfuse::detail::cpu {

/// The columns from `begin` up to `end`.
struct PixelRun {
  std::int32_t begin;
  std::int32_t end;
};

/// A bit for each pixel of a row, and at least one 0 after them.
class BitRow {
 public:
  explicit BitRow(std::int32_t width) : width_(width), words_(width / 64 + 1) {}

  void set_to_nonzero(const std::uint8_t* bytes);
  void set_to_differences(const std::int32_t* a, const std::int32_t* b);

  /// Calls visit(x) for each bit that is set.
  template <class Visit>
  void for_each_bit(const Visit& visit) const {
    for (std::int32_t left = 0; std::uint64_t word : words_) {
      for (; word != 0; word &= word - 1) visit(left + std::countr_zero(word));
      left += 64;
    }
  }

  /// Writes the runs of set bits, and returns their end. There must be room for width / 2 + 1.
  PixelRun* write_runs(PixelRun* runs) const {
    PixelRun* unfinished = runs;
    std::uint64_t carry = 0;
    for (std::int32_t left = 0; const std::uint64_t word : words_) {
      const std::uint64_t before = word << 1 | carry;
      for (std::uint64_t starts = word & ~before; starts != 0; starts &= starts - 1)
        runs++->begin = left + std::countr_zero(starts);
      for (std::uint64_t ends = before & ~word; ends != 0; ends &= ends - 1)
        unfinished++->end = left + std::countr_zero(ends);
      carry = word >> 63;
      left += 64;
    }
    return runs;
  }

 private:
  std::int32_t width_;
  std::vector<std::uint64_t> words_;
};

/// Fills a row of 1-byte or 4-byte pixels: each run with its value, and the rest with 0. The runs
/// must be in order.
void paint_runs(std::span<const PixelRun> runs, const std::int32_t* values, std::int32_t width,
                int pixel_bytes, std::byte* row);

}  // namespace pixfuse::detail::cpu
