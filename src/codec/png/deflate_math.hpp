#pragma once

// The deflate blocks of a PNG that a GPU can write, compiled into both the CPU's writer and the
// CUDA kernels.
//
// A block has a Huffman code of its own, and ends on a byte. Its only matches are runs of whole
// 8-byte words that repeat the byte before them. No run leaves its segment, so each segment can be
// encoded by a thread of its own.

#include "math/sample.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace pixfuse::math::deflate {

constexpr int segment_bytes = 256;
constexpr int block_segments = 256;
constexpr int block_bytes = segment_bytes * block_segments;
constexpr int symbols = 286;
constexpr int end_symbol = 256;
constexpr int longest_code = 15;
constexpr int header_bits = 3 + 14 + 3 * 19 + 4 * (symbols + 2);

/// How deflate encodes a run of 8 to 256 bytes.
struct Run {
  int symbol;
  int extra_bits;
  u32 extra;
};

PIXFUSE_INLINE Run run_of(int length) {
  const int excess = length - 3;
  int bits = 0;
  while (excess >> bits >= 8) ++bits;
  return {257 + 4 * bits + (excess >> bits), bits, static_cast<u32>(excess) & ((1U << bits) - 1)};
}

/// Passes one segment of a block to the sink's `pair` (two literals), `single` and `run`. The block
/// must be aligned to 8 bytes.
template <class Sink>
PIXFUSE_INLINE void walk_segment(const u8* block, int size_bytes, int segment, Sink& sink) {
  int at = segment * segment_bytes;
  if (at >= size_bytes) return;
  const int end = at + segment_bytes < size_bytes ? at + segment_bytes : size_bytes;
  constexpr u64 ones = 0x0101010101010101;
  u64 repeated = at > 0 ? block[at - 1] * ones : 0;
  int run = 0;
  for (; at + 8 <= end; at += 8) {
    const u64 word = *reinterpret_cast<const u64*>(block + at);
    if (word == repeated && at > 0) {
      run += 8;
      continue;
    }
    if (run > 0) sink.run(run_of(run));
    run = 0;
    PIXFUSE_ALWAYS_UNROLL
    for (int shift = 0; shift < 64; shift += 16)
      sink.pair(static_cast<u8>(word >> shift), static_cast<u8>(word >> (shift + 8)));
    repeated = (word >> 56) * ones;
  }
  if (run > 0) sink.run(run_of(run));
  for (; at < end; ++at) sink.single(block[at]);
}

/// A sink that calls `count` with each symbol.
template <class Count>
struct Counter {
  const Count& count;

  PIXFUSE_INLINE void pair(int first, int second) const {
    count(first);
    count(second);
  }
  PIXFUSE_INLINE void single(int symbol) const { count(symbol); }
  PIXFUSE_INLINE void run(Run run) const { count(run.symbol); }
};

/// A Huffman code. Each entry has the symbol's length in its low byte, and its bits above that,
/// with the first bit lowest.
struct Code {
  u32 entries[symbols];

  [[nodiscard]] PIXFUSE_INLINE int length(int symbol) const {
    return static_cast<int>(entries[symbol] & 0xff);
  }
  [[nodiscard]] PIXFUSE_INLINE u32 bits(int symbol) const { return entries[symbol] >> 8; }
};

PIXFUSE_INLINE u32 reversed(u32 bits, int count) {
  u32 result = 0;
  for (int i = 0; i < count; ++i) result = result << 1 | (bits >> i & 1);
  return result;
}

/// Builds a Huffman code from the symbols' counts. It has no constructor, so that it can lie in
/// shared memory.
class CodeMaker {
 public:
  u32 counts[symbols];  ///< The caller fills these in, except for `end_symbol`.

  PIXFUSE_INLINE void make(Code& code) {
    counts[end_symbol] = 1;
    sort_leaves();
    // The counts of rare symbols are raised until no code is too long.
    for (u32 least = 1; grow_tree(least) > longest_code;) least *= 2;
    for (u32& entry : code.entries) entry = 0;
    for (int i = 0; i < leaves_; ++i) code.entries[keys_[i] % key_unit] = links_[i];
    u32 next = 0;
    for (u32 length = 1; length <= longest_code; ++length, next *= 2) {
      for (u32& entry : code.entries) {
        if (entry == length) entry |= (reversed(next++, static_cast<int>(length)) << 8);
      }
    }
  }

 private:
  static constexpr u32 key_unit = 512;

  // Sorts the symbols that occur by count, and then by symbol.
  PIXFUSE_INLINE void sort_leaves() {
    leaves_ = 0;
    for (int symbol = 0; symbol < symbols; ++symbol) {
      if (counts[symbol] > 0) keys_[leaves_++] = counts[symbol] * key_unit + symbol;
    }
    for (int gap = 40; gap > 0; gap /= 3) {
      for (int i = gap; i < leaves_; ++i) {
        const u32 key = keys_[i];
        int place = i;
        for (; place >= gap && keys_[place - gap] > key; place -= gap)
          keys_[place] = keys_[place - gap];
        keys_[place] = key;
      }
    }
  }

  // Builds the Huffman tree, with each count raised to `least`. Nodes are made in order of weight,
  // so the lightest is always the next leaf or the next node. It leaves each one's depth in
  // `links_`, and returns the greatest.
  // NOLINTBEGIN(clang-analyzer-security.ArrayBound): a byte and the end make two leaves at least.
  PIXFUSE_INLINE int grow_tree(u32 least) {
    for (int i = 0; i < leaves_; ++i)
      weights_[i] = keys_[i] / key_unit > least ? keys_[i] / key_unit : least;
    const int root = 2 * leaves_ - 2;
    int leaf = 0;
    int node = leaves_;
    for (int parent = leaves_; parent <= root; ++parent) {
      weights_[parent] = 0;
      for (int side = 0; side < 2; ++side) {
        const bool takes_leaf =
            leaf < leaves_ && (node == parent || weights_[leaf] <= weights_[node]);
        const int child = takes_leaf ? leaf++ : node++;
        weights_[parent] += weights_[child];
        links_[child] = static_cast<u16>(parent);
      }
    }
    links_[root] = 0;
    for (int i = root - 1; i >= 0; --i) links_[i] = links_[links_[i]] + 1;
    return links_[0];
  }
  // NOLINTEND(clang-analyzer-security.ArrayBound)

  int leaves_;
  u32 keys_[symbols];
  u32 weights_[2 * symbols];
  u16 links_[2 * symbols];
};

/// A sink that encodes a block to `out.put(bits, count)`, which takes up to 32 bits.
template <class Out>
struct HuffmanWriter {
  const Code& code;
  Out& out;

  /// Writes the block's header, in which each code length takes four bits. Distance 1 is the first
  /// of two one-bit distance codes.
  PIXFUSE_INLINE void header() const {
    constexpr u32 dynamic_codes = 2;
    out.put(dynamic_codes << 1, 3);
    out.put((symbols - 257) | 1 << 5 | (19 - 4) << 10, 14);
    for (int i = 0; i < 19; ++i) out.put(i < 3 ? 0 : 4, 3);
    for (int i = 0; i < symbols + 2; ++i) out.put(reversed(i < symbols ? code.length(i) : 1, 4), 4);
  }

  PIXFUSE_INLINE void pair(int first, int second) const {
    out.put(code.bits(first) | code.bits(second) << code.length(first),
            code.length(first) + code.length(second));
  }
  PIXFUSE_INLINE void single(int symbol) const { out.put(code.bits(symbol), code.length(symbol)); }
  PIXFUSE_INLINE void run(Run run) const {
    const int length = code.length(run.symbol);
    out.put(code.bits(run.symbol) | run.extra << length, length + run.extra_bits + 1);
  }

  /// Ends the block, and pads it to a whole byte with an empty stored block. `out.spare_bits()`
  /// gives the number of bits to the next byte.
  PIXFUSE_INLINE void end() const {
    single(end_symbol);
    out.put(0, 3);
    out.put(0, out.spare_bits());
    out.put(0xffff0000, 32);
  }
};

}  // namespace pixfuse::math::deflate
// NOLINTEND(modernize-avoid-c-arrays)
