// A picture through JPEG's DCT and back, a row of MCUs at a time. The loops are plain, and the
// compiler vectorises them for each target. In the DCT, each block of a group is a lane.

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "ir/constant_table.hpp"
#include "math/jpeg.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/jpeg_round_trip.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

namespace jpeg = math::jpeg;
using math::u32;
using math::u8;
using std::int32_t;
using std::size_t;

constexpr int mcu_side = JpegRoundTrip::mcu_side;
constexpr size_t group_blocks = 16;
constexpr size_t group_width = 8 * group_blocks;

// Replaces 8 rows of a group's samples with what they decode to.
void recode_group(u8* samples, size_t pitch, const int32_t* HWY_RESTRICT table) {
  alignas(64) std::array<std::array<u32, group_blocks>, 64> terms;
  std::array<u32, 2 * group_blocks> row;
  for (size_t y = 0; y < 8; ++y) {
    std::memcpy(row.data(), samples + y * pitch, sizeof row);
    for (size_t block = 0; block < group_blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (size_t x = 0; x < 8; ++x) line[x] = (row[2 * block + x / 4] >> 8 * (x % 4) & 255) - 128;
      jpeg::forward_dct<1, 11>(line.data());
      HWY_UNROLL(8)
      for (size_t x = 0; x < 8; ++x) terms[8 * y + x][block] = line[x];
    }
  }
  for (size_t x = 0; x < 8; ++x) {
    for (size_t block = 0; block < group_blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (size_t y = 0; y < 8; ++y) line[y] = terms[8 * y + x][block];
      jpeg::requantize_column<1>(line.data(), table + x);
      HWY_UNROLL(8)
      for (size_t y = 0; y < 8; ++y) terms[8 * y + x][block] = line[y];
    }
  }
  for (size_t y = 0; y < 8; ++y) {
    for (size_t block = 0; block < group_blocks; ++block) {
      std::array<u32, 8> line;
      HWY_UNROLL(8)
      for (size_t x = 0; x < 8; ++x) line[x] = terms[8 * y + x][block];
      jpeg::inverse_dct<8, 1, 18>(line.data(), 128);
      HWY_UNROLL(8)
      for (u32& level : line) level = math::saturate<u8>(static_cast<int>(level));
      row[2 * block] = line[0] | line[1] << 8 | line[2] << 16 | line[3] << 24;
      row[2 * block + 1] = line[4] | line[5] << 8 | line[6] << 16 | line[7] << 24;
    }
    std::memcpy(samples + y * pitch, row.data(), sizeof row);
  }
}

// One component's samples, for the latest two rows of MCUs.
class ComponentRows {
 public:
  ComponentRows(size_t width, int mcu_rows, const int32_t* table)
      : pitch_(round_up(width, group_width)),
        mcu_rows_(mcu_rows),
        table_(table),
        samples_(2 * pitch_ * mcu_rows) {}

  [[nodiscard]] u8* row(int32_t y) { return &samples_[y % (2 * mcu_rows_) * pitch_]; }

  // Recodes a row of MCUs. The component has `height` rows, and its last one fills its last blocks.
  void recode(int32_t mcu, int32_t height) {
    for (int32_t top = mcu * mcu_rows_; top < std::min((mcu + 1) * mcu_rows_, height); top += 8) {
      for (int32_t y = height; y < top + 8; ++y) std::copy_n(row(height - 1), pitch_, row(y));
      for (size_t x = 0; x < pitch_; x += group_width) recode_group(row(top) + x, pitch_, table_);
    }
  }

 private:
  size_t pitch_;
  int mcu_rows_;
  const int32_t* table_;
  std::vector<u8> samples_;
};

class RoundTripper {
 public:
  RoundTripper(const StripTask& task, const JpegRoundTrip& how)
      : interpolates_(how.interpolates),
        has_color_(channel_count(task.stage.work) == 3),
        width_(task.width()),
        padded_width_(round_up(width_, mcu_side)),
        height_(task.bound.result_size.height),
        reader_(task, 1),
        luma_(width_, mcu_side, how.steps->words().data()),
        chroma_(2, {padded_width_ / 2, mcu_side / 2, &how.steps->words()[jpeg::step_table_words]}),
        full_(4 * padded_width_),
        sums_(padded_width_ / 2 + 2) {}

  void recode(int32_t mcu) {
    for (int32_t y = mcu * mcu_side; y < std::min((mcu + 1) * mcu_side, height_); ++y) {
      split(y);
      if (has_color_ && (y % 2 == 1 || y == height_ - 1)) halve(y);
    }
    luma_.recode(mcu, height_);
    for (size_t c = 0; c < 2 && has_color_; ++c) chroma_[c].recode(mcu, (height_ + 1) / 2);
  }

  // The MCUs of row `y`, and of the rows beside it, must be the latest that were recoded.
  void make_row(int32_t y, u8* HWY_RESTRICT result) {
    const u8* const HWY_RESTRICT luma = luma_.row(y);
    if (!has_color_) return static_cast<void>(std::copy_n(luma, width_, result));
    const u8* const HWY_RESTRICT cb = doubled(0, y);
    const u8* const HWY_RESTRICT cr = doubled(1, y);
    for (size_t x = 0, width = width_; x < width; ++x) {
      const jpeg::Rgb color(luma[x], cb[x], cr[x]);
      result[3 * x] = math::saturate<u8>(color.red);
      result[3 * x + 1] = math::saturate<u8>(color.green);
      result[3 * x + 2] = math::saturate<u8>(color.blue);
    }
  }

 private:
  // Room for a row of chroma at full size. There is one for even rows, and one for odd ones.
  [[nodiscard]] u8* full(size_t component, int32_t y) {
    return &full_[(2 * component + y % 2) * padded_width_];
  }

  void split(int32_t y) {
    const auto* const HWY_RESTRICT pixels = reinterpret_cast<const u8*>(reader_.row(y));
    u8* const HWY_RESTRICT luma = luma_.row(y);
    u8* const HWY_RESTRICT cb = full(0, y);
    u8* const HWY_RESTRICT cr = full(1, y);
    const size_t width = width_;
    if (!has_color_) std::copy_n(pixels, width, luma);
    for (size_t x = 0, end = has_color_ ? width : 0; x < end; ++x) {
      const jpeg::Ycbcr color(pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2]);
      luma[x] = color.luma;
      cb[x] = color.cb;
      cr[x] = color.cr;
    }
    for (u8* const row : {luma, cb, cr})
      std::fill(row + width, row + padded_width_, row[width - 1]);
  }

  // Makes the row of chroma whose last source row is `y`.
  void halve(int32_t y) {
    for (size_t c = 0; c < 2; ++c) {
      const u8* const upper = full(c, 0);
      const u8* const lower = full(c, y);
      u8* const HWY_RESTRICT halved = chroma_[c].row(y / 2);
      for (size_t x = 0, count = padded_width_ / 2; x < count; ++x) {
        halved[x] = jpeg::halved_chroma(
            upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1], static_cast<int>(x));
      }
    }
  }

  const u8* doubled(size_t component, int32_t y) {
    const size_t count = (width_ + 1) / 2;
    const int32_t reach = interpolates_ ? 1 : 0;
    const u8* const nearer = chroma_[component].row(y / 2);
    const u8* const farther =
        chroma_[component].row(std::clamp(y / 2 + reach * (y % 2 * 2 - 1), 0, (height_ - 1) / 2));
    std::uint16_t* const HWY_RESTRICT sums = &sums_[1];
    for (size_t x = 0; x < count; ++x) sums[x] = 3 * nearer[x] + farther[x];
    sums[-1] = sums[0];
    sums[count] = sums[count - 1];
    const std::uint16_t* const before = sums - reach;
    const std::uint16_t* const after = sums + reach;
    u8* const HWY_RESTRICT levels = full(component, 0);
    for (size_t x = 0; x < count; ++x) {
      levels[2 * x] = jpeg::doubled_chroma(sums[x], before[x], 0);
      levels[2 * x + 1] = jpeg::doubled_chroma(sums[x], after[x], 1);
    }
    return levels;
  }

  bool interpolates_;
  bool has_color_;
  size_t width_;
  size_t padded_width_;
  int32_t height_;
  RowReader reader_;
  ComponentRows luma_;
  std::vector<ComponentRows> chroma_;
  std::vector<u8> full_;
  std::vector<std::uint16_t> sums_;
};

void round_trip_strip(const StripTask& task, const JpegRoundTrip& how) {
  RoundTripper tripper(task, how);
  RowWriter writer(task);
  const int32_t last_row = task.bound.result_size.height - 1;
  int32_t next_mcu = std::max(task.begin - 1, 0) / mcu_side;
  for (int32_t y = task.begin; y < task.end; ++y) {
    while (next_mcu <= std::min(y + 1, last_row) / mcu_side) tripper.recode(next_mcu++);
    tripper.make_row(y, writer.start<u8>(y));
    writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(round_trip_strip);

void filter_strip(const StripTask& task, const JpegRoundTrip& round_trip) {
  HWY_DYNAMIC_DISPATCH(round_trip_strip)(task, round_trip);
}

}  // namespace pixfuse::detail::cpu
#endif
