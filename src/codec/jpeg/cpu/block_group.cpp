// The loops over a group's blocks are plain, and the compiler vectorises them for each target.

#include "codec/jpeg/cpu/block_group.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "codec/jpeg/zigzag.hpp"
#include "math/dct.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/cpu/block_group.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

using math::u32;
using math::jpeg::inverse_dct;
using math::jpeg::RangeCheck;

constexpr int blocks = BlockGroup::blocks;
// The inverse of `zigzag_order`.
constexpr std::array<int, 64> zigzag_places = [] {
  std::array<int, 64> places{};
  for (int k = 0; k < 64; ++k) places[zigzag_order[k]] = k;
  return places;
}();

using Lanes = std::array<u32, blocks>;

template <int Side>
bool transform_to(BlockGroup& group, const std::uint16_t* steps, std::uint8_t* samples,
                  std::ptrdiff_t pitch) {
  alignas(64) std::array<Lanes, 64> terms;
  // Each lane has checks of its own, so that the loops need no reduction.
  std::array<RangeCheck<12>, blocks> coefficients;
  std::array<RangeCheck<14>, blocks> between;
  for (int x = 0; x < 8; ++x) {
    // A reduced transform ignores some frequencies.
    if (Side < 8 && x > 0 && x % Side == 0) continue;
    for (int block = 0; block < blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (int y = 0; y < 8; ++y) {
        const int k = zigzag_places[8 * y + x];
        line[y] = group.coefficients[k * blocks + block] * steps[k];
        coefficients[block].add(line[y]);
      }
      inverse_dct<Side, 1, 11>(line.data(), 0);
      HWY_UNROLL(8)
      for (int y = 0; y < Side; ++y) between[block].add(terms[8 * y + x][block] = line[y]);
    }
  }

  group = {};

  std::array<RangeCheck<9>, blocks> levels;
  for (int y = 0; y < Side; ++y) {
    static_assert(std::endian::native == std::endian::little, "a word's low byte comes first");
    using Word = std::conditional_t<Side == 2, std::uint16_t, u32>;
    std::array<Word, Side * blocks / sizeof(Word)> row;
    for (int block = 0; block < blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (int x = 0; x < 8; ++x) line[x] = terms[8 * y + x][block];
      inverse_dct<Side, 1, 18>(line.data(), 128);
      HWY_UNROLL(8)
      for (int x = 0; x < Side; ++x) {
        levels[block].add(line[x] - 128);
        line[x] = std::min(std::max(static_cast<int>(line[x]), 0), 255);
      }
      if constexpr (Side == 8) {
        row[2 * block] = line[0] | line[1] << 8 | line[2] << 16 | line[3] << 24;
        row[2 * block + 1] = line[4] | line[5] << 8 | line[6] << 16 | line[7] << 24;
      } else {
        row[block] = line[0] | line[1] << 8 | (Side == 4 ? line[2] << 16 | line[3] << 24 : 0);
      }
    }
    std::memcpy(samples + y * pitch, row.data(), sizeof row);
  }
  bool fails = false;
  for (int block = 0; block < blocks; ++block)
    fails |= coefficients[block].fails() || between[block].fails() || levels[block].fails();
  return !fails;
}

// A block that becomes one sample has only its DC coefficient, which is always stored anew.
bool transform_to_means(const BlockGroup& group, int step, std::uint8_t* samples) {
  RangeCheck<12> range;
  for (int block = 0; block < blocks; ++block) {
    const int dc = group.coefficients[block] * step;
    range.add(dc);
    range.add(static_cast<u32>(dc) + 4);
    samples[block] = std::clamp((dc >> 3) + (dc >> 2 & 1) + 128, 0, 255);
  }
  return !range.fails();
}

bool transform(BlockGroup& group, int side, const std::uint16_t* steps, std::uint8_t* samples,
               std::ptrdiff_t pitch) {
  if (side == 1) return transform_to_means(group, steps[0], samples);
  return (side == 8   ? transform_to<8>
          : side == 4 ? transform_to<4>
                      : transform_to<2>)(group, steps, samples, pitch);
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(transform);

bool transform_group(BlockGroup& group, int side, const std::uint16_t* steps, std::uint8_t* samples,
                     std::ptrdiff_t pitch) {
  return HWY_DYNAMIC_DISPATCH(transform)(group, side, steps, samples, pitch);
}

}  // namespace pixfuse::detail::io::jpeg
#endif
