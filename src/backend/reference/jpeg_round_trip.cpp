// libjpeg's compression and decompression, with each DCT as a product with its matrix.

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "backend/reference/filters.hpp"
#include "base/integers.hpp"
#include "ir/constant_table.hpp"
#include "math/jpeg.hpp"

namespace pixfuse::detail::reference {
namespace {

using DctBlock = std::array<std::array<int, 8>, 8>;
using Component = std::function<int(int x, int y)>;

// The DCT's matrix, with 13 fraction bits. A row's second half mirrors its first, and is negated at
// odd frequencies.
int dct_weight(int frequency, int place) {
  constexpr std::array<std::array<int, 4>, 8> halves{{{8192, 8192, 8192, 8192},
                                                      {11363, 9633, 6437, 2260},
                                                      {10703, 4433, -4433, -10703},
                                                      {9633, -2259, -11362, -6436},
                                                      {8192, -8192, -8192, 8192},
                                                      {6437, -11362, 2261, 9633},
                                                      {4433, -10704, 10704, -4433},
                                                      {2260, -6436, 9633, -11363}}};
  return place < 4 ? halves[frequency][place]
                   : halves[frequency][7 - place] * (frequency % 2 == 0 ? 1 : -1);
}

// Transforms each row, rounds away `bits` bits, and transposes the block.
DctBlock dct_pass(const DctBlock& from, bool is_inverse, int bits) {
  DctBlock to{};
  for (int row = 0; row < 8; ++row) {
    for (int i = 0; i < 8; ++i) {
      std::int64_t sum = std::int64_t{1} << (bits - 1);
      for (int k = 0; k < 8; ++k)
        sum += std::int64_t{from[row][k]} * (is_inverse ? dct_weight(k, i) : dct_weight(i, k));
      to[i][row] = static_cast<int>(sum >> bits);
    }
  }
  return to;
}

// Returns the decoded samples of a component of this size, whose last ones repeat past its edges.
Component through_dct(const Component& source, Size size, std::span<const std::int32_t> steps) {
  std::vector<DctBlock> blocks;
  for (int top = 0; top < size.height; top += 8) {
    for (int left = 0; left < size.width; left += 8) {
      DctBlock block{};
      for (int k = 0; k < 64; ++k)
        block[k / 8][k % 8] = source(left + k % 8, std::min(top + k / 8, size.height - 1)) - 128;
      const DctBlock frequencies = dct_pass(dct_pass(block, false, 11), false, 15);
      for (int k = 0; k < 64; ++k) {
        const int value = frequencies[k / 8][k % 8];
        const int level = (std::abs(value) + 4 * steps[k]) / (8 * steps[k]);
        block[k % 8][k / 8] = (value < 0 ? -level : level) * steps[k];
      }
      blocks.push_back(dct_pass(dct_pass(block, true, 11), true, 18));
    }
  }
  return [size, blocks = std::move(blocks)](int x, int y) {
    x = std::clamp(x, 0, size.width - 1);
    y = std::clamp(y, 0, size.height - 1);
    return std::clamp(blocks[y / 8 * ceil_div(size.width, 8) + x / 8][x % 8][y % 8] + 128, 0, 255);
  };
}

}  // namespace

Pixels filtered(const FilterInput& input, const JpegRoundTrip& round_trip) {
  const std::span<const std::int32_t> steps = round_trip.steps->words();
  const auto mixed = [&](int x, int y, int red, int green, int blue, int bias) {
    const Samples rgb = input.at(x, y);
    return (red * rgb[0] + green * rgb[1] + blue * rgb[2] + bias) >> 16;
  };
  const Component luma = through_dct(
      [&](int x, int y) {
        return input.slots() == 1 ? input.at(x, y)[0] : mixed(x, y, 19595, 38470, 7471, 32768);
      },
      input.size, steps);
  if (input.slots() == 1) return input.each([&](int x, int y) { return Samples{luma(x, y)}; });

  const auto chroma = [&](int red, int green, int blue) {
    return through_dct(
        [&](int x, int y) {
          int sum = 1 + x % 2;
          for (int k = 0; k < 4; ++k)
            sum += mixed(2 * x + k % 2, 2 * y + k / 2, red, green, blue, (128 << 16) + 32767);
          return sum / 4;
        },
        {(input.size.width + 1) / 2, (input.size.height + 1) / 2},
        steps.subspan(math::jpeg::step_table_words));
  };
  const Component cb = chroma(-11059, -21709, 32768);
  const Component cr = chroma(32768, -27439, -5329);
  return input.each([&](int x, int y) {
    const auto doubled = [&](const Component& own) {
      if (!round_trip.interpolates) return own(x / 2, y / 2) - 128;
      const auto down = [&](int column) {
        return 3 * own(column, y / 2) + own(column, y / 2 + y % 2 * 2 - 1);
      };
      return (3 * down(x / 2) + down(x / 2 + x % 2 * 2 - 1) + 8 - x % 2) / 16 - 128;
    };
    const auto level = [&](int of_cb, int of_cr) {
      return std::clamp(luma(x, y) + ((of_cb * doubled(cb) + of_cr * doubled(cr) + 32768) >> 16), 0,
                        255);
    };
    return Samples{level(0, 91881), level(-22554, -46802), level(116130, 0)};
  });
}

}  // namespace pixfuse::detail::reference
