#include "codec/jpeg/cpu/decode.hpp"

#include <algorithm>
#include <vector>

#include "base/buffer.hpp"
#include "base/integers.hpp"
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
using kernels::jpeg::DecodedPicture;

// Turns a scan into the needed samples of each component, a row of MCUs at a time.
class ScanDecoder {
 public:
  explicit ScanDecoder(const DecodedPicture& picture) : picture_(picture) {
    lookups_.reserve(math::jpeg::table_count);
    for (int i = 0; i < (picture.channels == 1 ? 2 : math::jpeg::table_count); ++i)
      lookups_.emplace_back(picture.tables[i], i % 2 != 0);
    for (int c = 0; c < picture.channels; ++c) {
      const Component& own = picture.components[c];
      groups_.at(c).resize(own.down * groups_across(own));
      for (int i = 0; i < own.across * own.down; ++i) {
        const CodeLookup* const dc = &lookups_[c == 0 ? 0 : 2];
        const int y = i / own.across;
        places_.push_back(
            {dc, dc + 1, &own, &groups_.at(c)[y * groups_across(own)], c, i % own.across, y});
      }
    }
  }

  // Returns false for any damage, and for an overflow.
  bool decode(const std::uint8_t* scan, std::span<const std::uint32_t> interval_ends) {
    const std::uint32_t mcus = picture_.block_count / picture_.scan.mcu_blocks;
    const std::uint32_t across = picture_.mcus_across;
    std::uint32_t mcu = 0;
    std::size_t start = 0;
    for (const std::size_t end : interval_ends) {
      BlockReader reader(scan, std::exchange(start, end));
      predictions_ = {};
      for (const std::uint32_t last = std::min(mcu + picture_.interval_mcus, mcus); mcu < last;
           ++mcu) {
        const auto row = static_cast<int>(mcu / across);
        if (!read_mcu(reader, static_cast<int>(mcu % across), row) || reader.position() > end)
          return false;
        if ((mcu + 1) % across == 0 && !transform_row(row)) return false;
      }
      if (reader.has_met_damage() || end - reader.position() >= 8) return false;
    }
    return true;
  }

 private:
  // One of an MCU's blocks.
  struct Place {
    const CodeLookup* dc;
    const CodeLookup* ac;
    const Component* component;
    BlockGroup* groups;  // Those of the block's row.
    int component_number;
    int x;
    int y;
  };

  static std::size_t groups_across(const Component& own) { return own.pitch / BlockGroup::width; }

  PIXFUSE_INLINE bool read_mcu(BlockReader& reader, int mcu_column, int mcu_row) {
    for (const Place& place : places_) {
      const Component& own = *place.component;
      int& dc = predictions_[place.component_number];
      dc += reader.read_dc_difference(*place.dc);
      if (dc != static_cast<std::int16_t>(dc)) return false;
      const unsigned column = mcu_column * own.across + place.x - own.left;
      const unsigned row = mcu_row * own.down + place.y - own.top;
      if (column >= static_cast<unsigned>(own.columns) || row >= static_cast<unsigned>(own.rows)) {
        reader.skip_ac(*place.ac);
        continue;
      }
      std::int16_t* const lane =
          &place.groups[column / BlockGroup::blocks].coefficients[column % BlockGroup::blocks];
      *lane = static_cast<std::int16_t>(dc);
      reader.read_ac(*place.ac, lane);
    }
    return true;
  }

  bool transform_row(int mcu_row) {
    for (const Place& place : places_) {
      const Component& own = *place.component;
      const std::ptrdiff_t row = mcu_row * own.down + place.y - own.top;
      if (place.x != 0 || row < 0 || row >= own.rows) continue;
      for (std::size_t i = 0; i < groups_across(own); ++i) {
        std::uint8_t* const samples = own.samples + 8 * row * own.pitch + i * BlockGroup::width;
        if (!transform_group(place.groups[i], own.steps, samples, own.pitch)) return false;
      }
    }
    return true;
  }

  const DecodedPicture& picture_;
  std::vector<CodeLookup> lookups_;
  std::array<std::vector<BlockGroup>, 3> groups_;
  std::vector<Place> places_;
  std::array<int, 3> predictions_{};
};

// Huffman decoding uses no vectors. It is compiled for each SIMD target to get that target's
// quicker shifts and rotations.
bool decode_scan(const DecodedPicture& picture, const std::uint8_t* scan,
                 std::span<const std::uint32_t> interval_ends) {
  return ScanDecoder(picture).decode(scan, interval_ends);
}

}  // namespace
}  // namespace pixfuse::detail::io::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::io::jpeg {

HWY_EXPORT(decode_scan);

bool decode_plain_region(Reader& reader, Rect region, const View& target) {
  // A larger file is better read in parts, as libjpeg does.
  constexpr std::uint64_t most_scan_bytes = 64 << 20;
  // A reader's position is checked only after each MCU, which has at most ten blocks.
  constexpr std::size_t slack_bytes = std::size_t{10} * BlockReader::slack_bytes;
  auto* const source = dynamic_cast<ScanSource*>(&reader);
  if (source == nullptr || source->reduction() != 1 || source->rest_size_bytes() > most_scan_bytes)
    return false;
  const std::optional<PlainScan> scan = source->plain_scan();
  if (!scan || scan->component_count != channel_count(reader.header.format)) return false;
  kernels::jpeg::DecodedPicture picture = describe_picture(*scan, 1, scan->component_count, region);
  const Bytes rest = source->rest();
  // A block takes at least two bits, so a shorter file is damaged, and isn't worth the memory.
  if (picture.block_count > 4 * rest.size()) return false;

  const Buffer bits(rest.size() + slack_bytes);
  std::vector<std::uint32_t> interval_ends(picture.scan.intervals);
  const std::optional<UnstuffedScan> unstuffed =
      unstuff(rest, bits.data<std::uint8_t>(), interval_ends);
  if (!unstuffed) return false;
  std::fill_n(bits.data<std::uint8_t>() + unstuffed->size_bytes, slack_bytes, 0);

  const std::span components(picture.components, scan->component_count);
  std::int64_t size_bytes = 0;
  for (kernels::jpeg::Component& own : components) {
    own.pitch = static_cast<int>(round_up(own.pitch, BlockGroup::width));
    size_bytes += sample_bytes_of(own);
  }
  const Buffer samples(size_bytes + sample_slack_bytes);
  for (auto* next = samples.data<std::uint8_t>(); kernels::jpeg::Component & own : components)
    own.samples = std::exchange(next, next + sample_bytes_of(own));
  if (!HWY_DYNAMIC_DISPATCH(decode_scan)(picture, bits.data<std::uint8_t>(), interval_ends))
    return false;

  picture.target = static_cast<std::uint8_t*>(target.planes[0].data);
  picture.row_stride = target.planes[0].row_stride_bytes;
  picture.pixel_stride = target.planes[0].pixel_stride_bytes;
  convert_colors(picture);
  source->accept_scan(unstuffed->stored_bytes);
  return true;
}

}  // namespace pixfuse::detail::io::jpeg
#endif
