#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/jpeg/cpu/code_lookup.hpp"
#include "codec/jpeg/gpu/decode_kernel_records.hpp"

namespace pixfuse::detail::io::jpeg {

/// A scan without its stuffed zeros, and what it takes to walk it. Threads share it.
struct ScanLayout {
  /// One of an MCU's blocks.
  struct Block {
    const CodeLookup* dc;
    const CodeLookup* ac;
    int component;
    int x;  ///< Among its component's blocks in the MCU.
    int y;
  };

  ScanLayout(const kernels::jpeg::DecodedPicture& described, const std::uint8_t* scan_bits,
             std::span<const std::uint32_t> ends)
      : picture(described), bits(scan_bits), interval_ends(ends) {
    const int components = picture.scan.mcu_blocks == 1 ? 1 : 3;
    lookups_.reserve(math::jpeg::table_count);
    for (int i = 0; i < (components == 1 ? 2 : math::jpeg::table_count); ++i)
      lookups_.emplace_back(picture.tables[i], i % 2 != 0);
    for (int c = 0; c < components; ++c) {
      const kernels::jpeg::Component& own = picture.components[c];
      const CodeLookup* const dc = &lookups_[c == 0 ? 0 : 2];
      for (int i = 0; i < own.across * own.down; ++i)
        blocks.push_back({dc, dc + 1, c, i % own.across, i / own.across});
    }
  }
  ScanLayout(const ScanLayout&) = delete;
  ScanLayout& operator=(const ScanLayout&) = delete;

  [[nodiscard]] std::uint32_t mcu_count() const {
    return picture.block_count / picture.scan.mcu_blocks;
  }

  const kernels::jpeg::DecodedPicture& picture;
  const std::uint8_t* bits;                      ///< Followed by slack for one MCU.
  std::span<const std::uint32_t> interval_ends;  ///< The bit at which each restart interval ends.
  std::vector<Block> blocks;

 private:
  std::vector<CodeLookup> lookups_;
};

/// All that a decoder must know to start at an MCU.
struct McuStart {
  std::uint32_t position = 0;  ///< In bits.
  std::uint32_t mcu = 0;
  /// Each component's last DC coefficient, modulo 2^16.
  std::array<std::uint16_t, 3> predictions = {};
};

}  // namespace pixfuse::detail::io::jpeg
