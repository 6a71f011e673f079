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
  /// What `passed` is for the code that ends a block. Any other symbol that goes past a block's
  /// last coefficient, from wherever it starts, stops short of where this one does.
  static constexpr int end_of_block = 127;
  /// These stand for bits that are no code. No real code takes 17 bits and has no value.
  static constexpr u32 invalid_dc = 17 | 1 << 9;
  static constexpr u32 invalid_ac = 17 | block_coefficients << 9;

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

/// Searches a table for the code that starts 16 bits.
PIXFUSE_INLINE u32 find_symbol(const HuffmanTable& table, bool is_ac, int bits) {
  int first_code = 0;
  int first_symbol = 0;
  for (int length = 1; length <= 16; ++length) {
    const int count = table.counts[length - 1];
    const int place = (bits >> (16 - length)) - first_code;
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
  return is_ac ? Symbol::invalid_ac : Symbol::invalid_dc;
}

/// A lookup table finds any code in one step. Codes are assigned in order of length, so the long
/// ones lie at the top of the range of 16 bits, and the table has tiers that grow finer towards the
/// top. The tiers suit any table of up to 162 symbols that leaves few codes unused.
struct LookupTier {
  int first_bits;    ///< The lowest 16 bits that the tier has.
  int longest_code;  ///< The tier has an entry for each value of so many bits.
  int first_entry;
};

constexpr int lookup_tiers = 4;

// It is a loop because NVRTC 11 can't evaluate a recursion that returns a struct.
constexpr LookupTier lookup_tier(int number) {
  int first_bits = 0;
  int longest_code = 9;
  int first_entry = 0;
  for (int tier = 1; tier <= number; ++tier) {
    const int next_bits = tier == 1 ? 0xd700 : tier == 2 ? 0xf5c0 : tier == 3 ? 0xfd60 : 0x10000;
    first_entry += (next_bits - first_bits) >> (16 - longest_code);
    first_bits = next_bits;
    longest_code = tier < 3 ? 9 + 2 * tier : 16;
  }
  return {first_bits, longest_code, first_entry};
}

constexpr int lookup_entries = lookup_tier(lookup_tiers).first_entry;
static_assert(lookup_entries % 8 == 0, "a lookup table is copied as vectors");

template <int Tier = lookup_tiers - 1>
PIXFUSE_INLINE u16 lookup_entry(const HuffmanTable& table, bool is_ac, int entry) {
  constexpr LookupTier tier = lookup_tier(Tier);
  if constexpr (Tier > 0) {
    if (entry < tier.first_entry) return lookup_entry<Tier - 1>(table, is_ac, entry);
  }
  const int bits = tier.first_bits + ((entry - tier.first_entry) << (16 - tier.longest_code));
  return static_cast<u16>(find_symbol(table, is_ac, bits));
}

/// The entry for the code that starts `window`. Each tier's numbering is the largest of them all
/// within its own part of the range.
template <int Tier = lookup_tiers - 1>
PIXFUSE_INLINE int entry_for(u32 window) {
  constexpr LookupTier tier = lookup_tier(Tier);
  const int own = static_cast<int>(window >> (32 - tier.longest_code)) +
                  (tier.first_entry - (tier.first_bits >> (16 - tier.longest_code)));
  if constexpr (Tier > 0) {
    const int below = entry_for<Tier - 1>(window);
    return own > below ? own : below;
  } else {
    return own;
  }
}

/// The 32 bits that start `position` % 32 bits into two words.
PIXFUSE_INLINE u32 window_at(u32 high, u32 low, u32 position) {
#if defined(__CUDA_ARCH__)
  return __funnelshift_l(low, high, position);
#else
  return static_cast<u32>((u64{high} << 32 | low) << (position % 32) >> 32);
#endif
}

/// `word` if `bits` is 0, and `next` if it is 32. A conditional would let a GPU's compiler put off
/// the reading of `next` until it is needed, and then wait for it.
PIXFUSE_INLINE u32 word_after(u32 word, u32 next, u32 bits) {
#if defined(__CUDA_ARCH__)
  return __funnelshift_lc(next, word, bits);
#else
  return bits == 0 ? word : next;
#endif
}

/// What walking a scan needs to know of it.
struct Scan {
  const u16* lookups;  ///< A lookup table for each of the Huffman tables.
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
/// the 32 bits from bit 32 × i of the piece on, first bit highest. It is also called for the two
/// words after the piece, of which only the first matters. Any bits and any state are safe.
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
    const u32 first_word = piece * piece_words;
    const auto dc_lookup = [&](int block) {
      return scan.lookups + (block < scan.luma_blocks ? 0 : 2 * lookup_entries);
    };
    const u16* lookup = dc_lookup(at.block) + (at.coefficient != 0 ? lookup_entries : 0);
    u32 high = word(at.position / 32 - first_word);
    u32 low = word(at.position / 32 - first_word + 1);
    // Each symbol waits for the one before, so this loop has no branch, and works out beforehand
    // whatever doesn't depend on the symbol.
    while (at.position < end) {
      const u32 ahead = word(at.position / 32 - first_word + 2);
      const int next_block = at.block + 1 == scan.mcu_blocks ? 0 : at.block + 1;
      const u32 window = window_at(high, low, at.position);
      const Symbol symbol{lookup[entry_for(window)]};
      visitor.symbol(at, symbol, window, interval_end);
      const u32 moved_bits = (at.position % 32 + symbol.bits()) & 32;
      high = word_after(high, low, moved_bits);
      low = word_after(low, ahead, moved_bits);
      const bool ends_block = at.coefficient + symbol.passed() >= block_coefficients;
      lookup = ends_block ? dc_lookup(next_block) : dc_lookup(at.block) + lookup_entries;
      at = {at.position + symbol.bits(), ends_block ? 0 : at.coefficient + symbol.passed(),
            ends_block ? next_block : at.block, at.finished + (ends_block ? 1 : 0)};
    }
    if (at.position < interval_end) break;
    visitor.end_interval(at, interval, interval_end);
    at = {interval_end, 0, 0, at.finished};
  }
  return at;
}

}  // namespace pixfuse::math::jpeg
