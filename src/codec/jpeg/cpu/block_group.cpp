// The loops over a group's blocks are plain, and the compiler vectorises them for each target.

#include "codec/jpeg/cpu/block_group.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "codec/jpeg/gpu/dct_math.hpp"
#include "codec/jpeg/zigzag.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/cpu/block_group.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

using kernels::jpeg::inverse_dct;
using kernels::jpeg::RangeCheck;
using math::u32;

constexpr int blocks = BlockGroup::blocks;
// The inverse of `zigzag_order`.
constexpr std::array<int, 64> zigzag_places = [] {
  std::array<int, 64> places{};
  for (int k = 0; k < 64; ++k) places[zigzag_order[k]] = k;
  return places;
}();

using Lanes = std::array<u32, blocks>;

bool transform(BlockGroup& group, const std::uint16_t* steps, std::uint8_t* samples,
               std::ptrdiff_t pitch) {
  alignas(64) std::array<Lanes, 64> terms;
  // Each lane has checks of its own, so that the loops need no reduction.
  std::array<RangeCheck<12>, blocks> coefficients;
  std::array<RangeCheck<14>, blocks> between;
  for (int x = 0; x < 8; ++x) {
    for (int block = 0; block < blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (int y = 0; y < 8; ++y) {
        const int k = zigzag_places[8 * y + x];
        line[y] = group.coefficients[k * blocks + block] * steps[k];
        coefficients[block].add(line[y]);
      }
      inverse_dct<8, 1, 11>(line.data(), 0);
      HWY_UNROLL(8)
      for (int y = 0; y < 8; ++y) between[block].add(terms[8 * y + x][block] = line[y]);
    }
  }

  group = {};

  std::array<RangeCheck<9>, blocks> levels;
  for (int y = 0; y < 8; ++y) {
    static_assert(std::endian::native == std::endian::little, "a word's low byte comes first");
    std::array<u32, std::size_t{2} * blocks> row;
    for (int block = 0; block < blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (int x = 0; x < 8; ++x) line[x] = terms[8 * y + x][block];
      inverse_dct<8, 1, 18>(line.data(), 128);
      HWY_UNROLL(8)
      for (u32& level : line) {
        levels[block].add(level - 128);
        level = std::min(std::max(static_cast<int>(level), 0), 255);
      }
      row[2 * block] = line[0] | line[1] << 8 | line[2] << 16 | line[3] << 24;
      row[2 * block + 1] = line[4] | line[5] << 8 | line[6] << 16 | line[7] << 24;
    }
    std::memcpy(samples + y * pitch, row.data(), sizeof row);
  }
  bool fails = false;
  for (int block = 0; block < blocks; ++block)
    fails |= coefficients[block].fails() || between[block].fails() || levels[block].fails();
  return !fails;
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(transform);

bool transform_group(BlockGroup& group, const std::uint16_t* steps, std::uint8_t* samples,
                     std::ptrdiff_t pitch) {
  return HWY_DYNAMIC_DISPATCH(transform)(group, steps, samples, pitch);
}

}  // namespace pixfuse::detail::io::jpeg
#endif
