#pragma once

#include <bit>
#include <cstdint>

#include "codec/jpeg/cpu/block_group.hpp"
#include "codec/jpeg/cpu/code_lookup.hpp"

namespace pixfuse::detail::io::jpeg {

/// Reads the blocks of a scan that has no stuffed zeros.
class BlockReader {
 public:
  /// How far past its position a reader may read within one block.
  static constexpr int slack_bytes = 272;

  BlockReader(const std::uint8_t* scan, std::size_t position)
      : scan_(scan), position_(position), ahead_(window()) {}

  /// The next bit.
  [[nodiscard]] std::size_t position() const { return position_; }
  /// Whether it has met bits that are no code, or a block with too many coefficients.
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

  PIXFUSE_INLINE int read_dc_difference(const CodeLookup& lookup) {
    const CodeMeaning& code = lookup.code_at(ahead_);
    has_met_damage_ |= code.passed != 1;
    return value_of(code, pass(code));
  }

  /// Stores the AC coefficients in a lane of a cleared `BlockGroup`.
  PIXFUSE_INLINE void read_ac(const CodeLookup& lookup, std::int16_t* lane) {
    std::size_t place = 0;
    while (place < last_place) {
      const CodeMeaning& code = lookup.code_at(ahead_);
      place += code.passed;
      const std::uint64_t bits = pass(code);
      if (place > last_place) break;
      lane[place * BlockGroup::blocks] = static_cast<std::int16_t>(value_of(code, bits));
    }
    end_block(place);
  }

  PIXFUSE_INLINE void skip_ac(const CodeLookup& lookup) {
    std::size_t place = 0;
    while (place < last_place - CodeLookup::most_passed_within_run) {
      const CodeMeaning& run = lookup.run_at(ahead_);
      place += run.passed;
      pass(run);
    }
    while (place < last_place) {
      const CodeMeaning& code = lookup.code_at(ahead_);
      place += code.passed;
      pass(code);
    }
    end_block(place);
  }

 private:
  static constexpr std::size_t last_place = math::jpeg::block_coefficients - 1;

  // At least 57 bits from the position on. Compilers make one load and a swap of this.
  [[nodiscard]] PIXFUSE_INLINE std::uint64_t window() const {
    const std::uint8_t* const first = scan_ + position_ / 8;
    const auto byte = [&](int i) { return std::uint64_t{first[i]} << (56 - 8 * i); };
    return (byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7))
           << position_ % 8;
  }

  // Moves past a code and its value, and returns the window that starts with them. That is loaded
  // while the code is looked up, and what is left of it serves to look up the next.
  PIXFUSE_INLINE std::uint64_t pass(const CodeMeaning& code) {
    const std::uint64_t bits = window();
    ahead_ = bits << code.bits;
    position_ += code.bits;
    return bits;
  }

  static PIXFUSE_INLINE int value_of(const CodeMeaning& code, std::uint64_t bits) {
    const int raw = static_cast<int>(std::rotl(bits, code.bits) & code.mask);
    // A value whose first bit is 0 is negative. A branch on that would be mispredicted.
    return raw - (code.mask & ((2 * raw - code.mask) >> 31));
  }

  PIXFUSE_INLINE void end_block(std::size_t place) {
    has_met_damage_ |=
        place - (last_place + 1) < math::jpeg::Symbol::end_of_block - (last_place + 1);
  }

  const std::uint8_t* scan_;
  std::size_t position_;
  std::uint64_t ahead_;  // At least 16 bits from the position on.
  bool has_met_damage_ = false;
};

}  // namespace pixfuse::detail::io::jpeg
