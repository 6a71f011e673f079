#include "codec/jpeg/cpu/decode.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/buffer.hpp"
#include "base/integers.hpp"
#include "base/thread_pool.hpp"
#include "codec/jpeg/cpu/band_starts.hpp"
#include "codec/jpeg/cpu/block_reader.hpp"
#include "codec/jpeg/cpu/colors.hpp"
#include "codec/jpeg/gpu/decode_geometry.hpp"
#include "codec/jpeg/gpu/unstuff.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/cpu/decode.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE {
namespace {

using kernels::jpeg::Component;

// Turns a band of a scan into the needed samples of each component, a row of MCUs at a time.
class BandDecoder {
 public:
  explicit BandDecoder(const ScanLayout& scan) : scan_(scan) {
    for (const ScanLayout::Block& block : scan.blocks) {
      const Component& own = scan.picture.components[block.component];
      std::vector<BlockGroup>& groups = groups_.at(block.component);
      groups.resize(own.down * groups_across(own));
      places_.push_back({block, &own, groups.data() + block.y * groups_across(own)});
    }
  }

  // Decodes the rows of MCUs that start from `start` on, and before the MCU `next`. Returns false
  // for any damage, and for an overflow.
  bool decode(const McuStart& start, std::uint32_t next) {
    const std::uint32_t across = scan_.picture.mcus_across;
    const std::uint32_t interval_mcus = scan_.picture.interval_mcus;
    const auto first_row = static_cast<int>(ceil_div(start.mcu, across));
    const auto end_mcu = static_cast<std::uint32_t>(round_up(next, across));
    std::size_t position = start.position;
    for (std::size_t c = 0; c < predictions_.size(); ++c)
      predictions_[c] = static_cast<std::int16_t>(start.predictions[c]);
    for (std::uint32_t mcu = start.mcu; mcu < end_mcu; predictions_ = {}) {
      const std::uint32_t interval = mcu / interval_mcus;
      const std::size_t end = scan_.interval_ends[interval];
      const std::uint32_t last = std::min((interval + 1) * interval_mcus, scan_.mcu_count());
      BlockReader reader(scan_.bits, std::exchange(position, end));
      for (; mcu < std::min(last, end_mcu); ++mcu) {
        const auto row = static_cast<int>(mcu / across);
        const bool is_own = row >= first_row;
        if (!read_mcu(reader, static_cast<int>(mcu % across), is_own ? row : -1) ||
            reader.position() > end)
          return false;
        if ((mcu + 1) % across == 0 && is_own && !transform_row(row)) return false;
      }
      if (reader.has_met_damage() || (mcu == last && end - reader.position() >= 8)) return false;
    }
    return true;
  }

 private:
  struct Place : ScanLayout::Block {
    const Component* own;
    BlockGroup* groups;  // Those of the block's row.
  };

  static std::size_t groups_across(const Component& own) {
    return ceil_div(own.columns, BlockGroup::blocks);
  }

  // A row of -1 is only skipped.
  PIXFUSE_INLINE bool read_mcu(BlockReader& reader, int mcu_column, int mcu_row) {
    for (const Place& place : places_) {
      const Component& own = *place.own;
      int& dc = predictions_[place.component];
      dc += reader.read_dc_difference(*place.dc);
      if (dc != static_cast<std::int16_t>(dc)) return false;
      const unsigned column = mcu_column * own.across + place.x - own.left;
      const unsigned row = mcu_row * own.down + place.y - own.top;
      if (column < static_cast<unsigned>(own.columns) && row < static_cast<unsigned>(own.rows)) {
        std::int16_t* const lane =
            &place.groups[column / BlockGroup::blocks].coefficients[column % BlockGroup::blocks];
        *lane = static_cast<std::int16_t>(dc);
        if (own.block_side > 1) {
          reader.read_ac(*place.ac, lane);
          continue;
        }
      }
      reader.skip_ac(*place.ac);
    }
    return true;
  }

  bool transform_row(int mcu_row) {
    for (const Place& place : places_) {
      const Component& own = *place.own;
      const std::ptrdiff_t row = mcu_row * own.down + place.y - own.top;
      if (place.x != 0 || row < 0 || row >= own.rows) continue;
      for (std::size_t i = 0; i < groups_across(own); ++i) {
        std::uint8_t* const samples =
            own.samples + own.block_side * (row * own.pitch + i * BlockGroup::blocks);
        if (!transform_group(place.groups[i], own.block_side, own.steps, samples, own.pitch))
          return false;
      }
    }
    return true;
  }

  const ScanLayout& scan_;
  std::array<std::vector<BlockGroup>, 3> groups_;
  std::vector<Place> places_;
  std::array<int, 3> predictions_{};
};

// Huffman decoding uses no vectors. It is compiled for each SIMD target to get that target's
// quicker shifts and rotations.
bool decode_band(const ScanLayout& scan, const McuStart& start, std::uint32_t next) {
  return BandDecoder(scan).decode(start, next);
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(decode_band);

namespace {

bool decode_bands(const ScanLayout& scan, int threads) {
  const std::vector<McuStart> starts = find_band_starts(scan, threads);
  std::atomic<bool> is_sound = true;
  parallel_for(std::ssize(starts), threads, [&](std::size_t turn) {
    // The last band is the longest, so it goes first.
    const std::size_t i = starts.size() - 1 - turn;
    const std::uint32_t next = i + 1 < starts.size() ? starts[i + 1].mcu : scan.mcu_count();
    if (!HWY_DYNAMIC_DISPATCH(decode_band)(scan, starts[i], next)) is_sound = false;
  });
  return is_sound;
}

}  // namespace

bool decode_plain_region(Reader& reader, Rect region, const View& target) {
  auto* const source = dynamic_cast<ScanSource*>(&reader);
  const std::optional<PlainScan> scan = source != nullptr ? source->plain_scan() : std::nullopt;
  return scan &&
         decode_plain_scan(*source, *scan, channel_count(reader.header.format), region, target, 1);
}

bool decode_plain_scan(ScanSource& source, const PlainScan& scan, int channels, Rect region,
                       const View& target, int threads) {
  // A reader's position is checked only after each MCU, which has at most ten blocks.
  constexpr std::size_t slack_bytes = std::size_t{10} * BlockReader::slack_bytes;
  if (source.rest_size_bytes() > most_plain_scan_bytes) return false;
  kernels::jpeg::DecodedPicture picture =
      describe_picture(scan, source.reduction(), channels, region);
  const Bytes rest = source.rest();
  // A block takes at least two bits, so a shorter file is damaged, and isn't worth the memory.
  if (picture.block_count > 4 * rest.size()) return false;

  const std::span components(picture.components, channels);
  std::int64_t size_bytes = 0;
  for (kernels::jpeg::Component& own : components) {
    own.pitch = static_cast<int>(round_up(own.columns, BlockGroup::blocks) * own.block_side);
    size_bytes += sample_bytes_of(own);
  }
  // One block for both the bits and the samples is the likelier to get huge pages.
  const std::size_t bits_bytes = round_up(rest.size() + slack_bytes, 64);
  const Buffer memory(bits_bytes + size_bytes + sample_slack_bytes);
  auto* const bits = memory.data<std::uint8_t>();
  std::vector<std::uint32_t> interval_ends(picture.scan.intervals);
  const std::optional<UnstuffedScan> unstuffed = unstuff(rest, bits, interval_ends);
  if (!unstuffed) return false;
  std::fill_n(bits + unstuffed->size_bytes, slack_bytes, 0);

  for (auto* next = bits + bits_bytes; kernels::jpeg::Component & own : components)
    own.samples = std::exchange(next, next + sample_bytes_of(own));
  if (!decode_bands({picture, bits, interval_ends}, threads)) return false;

  picture.target = static_cast<std::uint8_t*>(target.planes[0].data);
  picture.row_stride = target.planes[0].row_stride_bytes;
  picture.pixel_stride = target.planes[0].pixel_stride_bytes;
  parallel_ranges(picture.height, ceil_div(picture.height, threads == 1 ? 1 : 2 * threads), threads,
                  [&](std::size_t begin, std::size_t end) {
                    convert_colors(
                        picture, {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(end)},
                        target.format == gray8);
                  });
  source.accept_scan(unstuffed->stored_bytes);
  return true;
}

}  // namespace pixfuse::detail::io::jpeg
#endif
