#pragma once

// Walking a JPEG's Huffman-coded scan, for the GPU's kernels and for the host code that corrects
// them. It is C++17 for NVRTC's sake.
//
// The scan, without its stuffed zeros and restart markers, is cut into pieces of a fixed number of
// bits. A piece can be walked alone if the decoder's state at its start is known.

#include "math/sample.hpp"

namespace pixfuse::math::jpeg {

constexpr u32 piece_bits = 1024;
constexpr u32 piece_words = piece_bits / 32;
/// How many words past a piece's end a walk may read.
constexpr u32 spare_words = 2;
constexpr int block_coefficients = 64;

/// A table as a DHT segment gives it.
struct HuffmanTable {
  // NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
  u8 counts[16];  ///< The number of codes of each length, from 1 bit to 16.
  u8 symbols[256];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// A picture's tables are luma's DC and AC tables, and then chroma's.
constexpr int table_count = 4;

/// What a code means, in 16 bits.
struct Symbol {
  /// What `passed` is for the code that ends a block.
  static constexpr int end_of_block = block_coefficients;
  /// Stands for bits that are no code. No real code takes 17 bits and has no value.
  static constexpr u32 invalid = 17 | 1 << 9;

  static PIXFUSE_INLINE u32 packed_from(int code_bits, int value_bits, int coefficients) {
    return (code_bits + value_bits) | value_bits << 5 | coefficients << 9;
  }

  /// The bits of the code and of the value after it.
  [[nodiscard]] PIXFUSE_INLINE u32 bits() const { return packed & 31; }
  [[nodiscard]] PIXFUSE_INLINE u32 value_bits() const { return packed >> 5 & 15; }
  /// The coefficients that it covers, of which the last gets the value.
  [[nodiscard]] PIXFUSE_INLINE int passed() const { return static_cast<int>(packed >> 9); }

  /// The value, given 32 bits of the scan that start with the code.
  [[nodiscard]] PIXFUSE_INLINE int value(u32 window) const {
    const int range = 1 << value_bits();
    const int raw = static_cast<int>(window >> (32 - bits())) & (range - 1);
    return 2 * raw < range ? raw - range + 1 : raw;
  }

  u32 packed;
};

/// Searches a table for the code that starts `window`. Returns 0 if the code is longer than
/// `longest` bits, unless that is 16.
PIXFUSE_INLINE u32 find_symbol(const HuffmanTable& table, bool is_ac, u32 window, int longest) {
  int first_code = 0;
  int first_symbol = 0;
  for (int length = 1; length <= longest; ++length) {
    const int count = table.counts[length - 1];
    const int place = static_cast<int>(window >> (32 - length)) - first_code;
    if (place < count) {
      const int symbol = table.symbols[first_symbol + place];
      const int size = symbol & 15;
      const int run = symbol >> 4;
      const int passed = !is_ac ? 1 : size > 0 || run == 15 ? run + 1 : Symbol::end_of_block;
      return Symbol::packed_from(length, size, passed);
    }
    first_code = 2 * (first_code + count);
    first_symbol += count;
  }
  return longest == 16 ? Symbol::invalid : 0;
}

// A lookup table finds nearly every code in one step. Codes are assigned in order of length, so the
// long ones lie at the top of the range of 16-bit windows. The table has an entry for each 9 bits
// of window up to `middle_window`, for each 12 bits up to `top_window`, and for each window above.
constexpr int middle_window = 0xf000;
constexpr int top_window = 0xfe00;
constexpr int middle_entry = middle_window >> 7;
constexpr int top_entry = middle_entry + ((top_window - middle_window) >> 4);
constexpr int lookup_entries = top_entry + 0x10000 - top_window;

PIXFUSE_INLINE u16 lookup_entry(const HuffmanTable& table, bool is_ac, int entry) {
  const u32 window = entry < middle_entry ? entry << 7
                     : entry < top_entry  ? middle_window + ((entry - middle_entry) << 4)
                                          : top_window + entry - top_entry;
  const int longest = entry < middle_entry ? 9 : entry < top_entry ? 12 : 16;
  return static_cast<u16>(find_symbol(table, is_ac, window << 16, longest));
}

/// The symbol that starts `window`, from a table and its lookup table.
PIXFUSE_INLINE Symbol symbol_at(const u16* lookup, const HuffmanTable& table, bool is_ac,
                                u32 window) {
  // Each of the three numberings is the largest in its own part of the range.
  const int coarse = static_cast<int>(window >> 23);
  const int middle = static_cast<int>(window >> 20) - ((middle_window >> 4) - middle_entry);
  const int fine = static_cast<int>(window >> 16) - (top_window - top_entry);
  const int larger = coarse > middle ? coarse : middle;
  const u32 packed = lookup[larger > fine ? larger : fine];
  return {packed != 0 ? packed : find_symbol(table, is_ac, window, 16)};
}

/// The 32 bits that start `position` % 32 bits into two words.
PIXFUSE_INLINE u32 window_at(u32 high, u32 low, u32 position) {
#if defined(__CUDA_ARCH__)
  return __funnelshift_l(low, high, position);
#else
  return static_cast<u32>((u64{high} << 32 | low) << (position % 32) >> 32);
#endif
}

/// What walking a scan needs to know of it.
struct Scan {
  const HuffmanTable* tables;
  const u16* lookups;  ///< A lookup table for each of `tables`.
  /// The bit at which each restart interval ends. A scan without restart markers is one interval.
  const u32* interval_ends;
  u32 intervals;
  int mcu_blocks;
  int luma_blocks;  ///< How many of an MCU's blocks, the first ones, use luma's tables.
};

/// Where a decoder is, between two symbols.
struct Cursor {
  /// The cursor for a state that `state_past` gave for the piece before. State 0 is the start of an
  /// MCU at the piece's first bit.
  static PIXFUSE_INLINE Cursor entering(u32 piece, u32 state) {
    return {piece * piece_bits + (state & 63), static_cast<int>(state >> 6 & 63),
            static_cast<int>(state >> 12), 0};
  }

  [[nodiscard]] PIXFUSE_INLINE u16 state_past(u32 end) const {
    return static_cast<u16>(position < end ? 0 : (position - end) | coefficient << 6 | block << 12);
  }

  u32 position;     ///< The next bit.
  int coefficient;  ///< The next coefficient, in zigzag order.
  int block;        ///< The block's place in its MCU.
  u32 finished;     ///< The blocks that have ended in this piece.
};

/// A visitor for a walk that only counts blocks.
struct NoVisitor {
  PIXFUSE_INLINE void symbol(const Cursor& /*before*/, Symbol /*symbol*/, u32 /*window*/,
                             u32 /*interval_end*/) {}
  PIXFUSE_INLINE void end_interval(const Cursor& /*cursor*/, u32 /*interval*/, u32 /*end*/) {}
};

/// The first restart interval that ends after a bit.
PIXFUSE_INLINE u32 interval_at(const Scan& scan, u32 position) {
  u32 first = 0;
  for (u32 end = scan.intervals; first < end;) {
    const u32 middle = (first + end) / 2;
    if (scan.interval_ends[middle] > position) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

/// Visits the symbols that start in a piece, and returns the cursor after the last. `word(i)` gives
/// the scan's bits from 32 × i on, first bit highest. Any bits and any state are safe.
///
/// The ones that pad an interval are no code, so they read as a DC symbol that passes the
/// interval's end. That ends no block, and the cursor then moves back to the next interval's start.
template <class Words, class Visitor>
PIXFUSE_INLINE Cursor walk_piece(const Scan& scan, const Words& word, u32 piece, u32 state,
                                 Visitor& visitor) {
  Cursor at = Cursor::entering(piece, state);
  const u32 piece_end = (piece + 1) * piece_bits;
  for (u32 interval = interval_at(scan, at.position);
       at.position < piece_end && interval < scan.intervals; ++interval) {
    const u32 interval_end = scan.interval_ends[interval];
    const u32 end = interval_end < piece_end ? interval_end : piece_end;
    u32 high = word(at.position / 32);
    u32 low = word(at.position / 32 + 1);
    while (at.position < end) {
      const u32 window = window_at(high, low, at.position);
      const bool is_ac = at.coefficient != 0;
      const int table = (at.block < scan.luma_blocks ? 0 : 2) + (is_ac ? 1 : 0);
      const Symbol symbol =
          symbol_at(scan.lookups + table * lookup_entries, scan.tables[table], is_ac, window);
      visitor.symbol(at, symbol, window, interval_end);
      const u32 next = at.position + symbol.bits();
      if (((next ^ at.position) & 32) != 0) {
        high = low;
        low = word(next / 32 + 1);
      }
      at.position = next;
      at.coefficient += symbol.passed();
      if (at.coefficient >= block_coefficients) {
        at.coefficient = 0;
        at.block = at.block + 1 == scan.mcu_blocks ? 0 : at.block + 1;
        ++at.finished;
      }
    }
    if (at.position < interval_end) break;
    visitor.end_interval(at, interval, interval_end);
    at = {interval_end, 0, 0, at.finished};
  }
  return at;
}

}  // namespace pixfuse::math::jpeg
