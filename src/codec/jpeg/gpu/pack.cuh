#pragma once

// The JPEG encoder's second half: from quantised blocks to the bytes of the scan. A thread codes
// one DCT block, and a block of threads joins a run of them in shared memory. The runs are then
// joined in turn, and a zero is stuffed after each byte of all ones.

#include "backend/cuda/runtime/device/block_scan.cuh"
#include "codec/jpeg/gpu/quantize.cuh"

namespace pixfuse::kernels::jpeg {

PIXFUSE_INLINE RunMemory& run_memory() {
  return *reinterpret_cast<RunMemory*>(all_shared_memory());
}

/// The symbols that code this thread's block. A thread past the picture's last block has none.
class BlockSymbols {
 public:
  PIXFUSE_INLINE BlockSymbols(const Encoding& args, const EncodedPicture& picture) {
    const u32 number = own_block(picture);
    exists_ = number < picture.block_count;
    if (!exists_) return;
    const ScanBlock place(picture, number);
    first_symbol_ = place.component == 0 ? 0 : SymbolWords::class_symbols;
    if (place.is_filler) return;
    vectors_ = coefficients_of(args, picture, number);
    dc_difference_ = static_cast<s16>(vectors_->word[0]);
    if (number < static_cast<u32>(place.blocks_back)) return;
    // An MCU's first block is never a filler.
    u32 before = number - place.blocks_back;
    while (ScanBlock(picture, before).is_filler) --before;
    dc_difference_ -= static_cast<s16>(coefficients_of(args, picture, before)->word[0]);
  }

  /// Calls visit(symbol, value, value's bits) for each in order. A symbol is an index into
  /// `SymbolWords`.
  template <class Visit>
  PIXFUSE_INLINE void for_each(const Visit& visit) const {
    constexpr int sixteen_zeros = 0xf0;
    if (!exists_) return;
    const auto visit_value = [&](int symbol, int value) {
      const int bits = 32 - __clz(value < 0 ? -value : value);
      visit(symbol + bits, static_cast<u32>(value < 0 ? value - 1 : value) & ((1U << bits) - 1),
            bits);
    };
    visit_value(first_symbol_, dc_difference_);
    const int first_ac = first_symbol_ + SymbolWords::dc_symbols;
    int next = 1;  // The coefficient after the last one that was coded.
    PIXFUSE_NO_UNROLL
    for (int v = 0; v < 8 && vectors_ != nullptr; ++v) {
      Vector<16> vector = vectors_[v * run_blocks];
      if (v == 0) vector.word[0] &= 0xffff0000;
      if ((vector.word[0] | vector.word[1] | vector.word[2] | vector.word[3]) == 0) continue;
      PIXFUSE_UNROLL
      for (int k = 0; k < 8; ++k) {
        const int value = static_cast<s16>(vector.word[k / 2] >> 16 * (k % 2));
        if (value == 0) continue;
        int zeros = 8 * v + k - next;
        PIXFUSE_NO_UNROLL
        for (; zeros >= 16; zeros -= 16) visit(first_ac + sixteen_zeros, 0, 0);
        visit_value(first_ac + 16 * zeros, value);
        next = 8 * v + k + 1;
      }
    }
    if (next < 64) visit(first_ac, 0, 0);
  }

 private:
  bool exists_;
  int first_symbol_ = 0;
  int dc_difference_ = 0;
  const Vector<16>* vectors_ = nullptr;
};

/// Adds a run's symbols to its picture's counts, from which the host makes optimal tables.
PIXFUSE_INLINE void count_symbols(const Encoding& args) {
  const u32 owner = args.owners[blockIdx.x];
  u32* const counts = run_memory().symbols.words;
  for (int i = thread_index(); i < 2 * SymbolWords::class_symbols; i += run_blocks) counts[i] = 0;
  __syncthreads();
  BlockSymbols(args, args.pictures[owner]).for_each([&](int symbol, u32 /*value*/, int /*bits*/) {
    atomicAdd(&counts[symbol], 1U);
  });
  __syncthreads();
  for (int i = thread_index(); i < 2 * SymbolWords::class_symbols; i += run_blocks) {
    if (counts[i] != 0) atomicAdd(&args.counts[owner].words[i], counts[i]);
  }
}

/// Codes a run into words of its own. Each thread measures its block, and then writes it.
PIXFUSE_INLINE void code_runs(const Encoding& args) {
  const u32 owner = args.owners[blockIdx.x];
  RunMemory& memory = run_memory();
  u32* const codes = memory.symbols.words;
  for (int i = thread_index(); i < 2 * SymbolWords::class_symbols; i += run_blocks)
    codes[i] = args.codes[owner].words[i];
  __syncthreads();
  const BlockSymbols symbols(args, args.pictures[owner]);
  u32 own_bits = 0;
  symbols.for_each(
      [&](int symbol, u32 /*value*/, int bits) { own_bits += (codes[symbol] & 255) + bits; });
  const BlockSums<u32> place = scan_block(own_bits, reinterpret_cast<u32*>(memory.warp_sums));
  const u32 word_count = place.all / 32 + 1;
  for (u32 i = threadIdx.x; i < word_count; i += run_blocks) memory.words[i] = 0;
  __syncthreads();

  // Neighbouring blocks share a word, so words are added rather than stored.
  u32* word = memory.words + place.before / 32;
  u64 pending = 0;
  u32 pending_bits = place.before % 32;
  symbols.for_each([&](int symbol, u32 value, int bits) {
    const u32 code = codes[symbol];
    const u32 length = (code & 255) + bits;
    pending = pending << length | (code >> 8 << bits | value);
    pending_bits += length;
    if (pending_bits < 32) return;
    pending_bits -= 32;
    atomicAdd(word++, static_cast<u32>(pending >> pending_bits));
  });
  if (pending_bits > 0) atomicAdd(word, static_cast<u32>(pending << (32 - pending_bits)));
  __syncthreads();
  u32* const words = args.run_words + u64{blockIdx.x} * most_run_words;
  for (u32 i = threadIdx.x; i < word_count; i += run_blocks) words[i] = memory.words[i];
  if (thread_index() == 0) args.runs[blockIdx.x].bits = place.all;
}

/// The bytes of a scan that start in this block's run, before any stuffing.
class RunBytes {
 public:
  PIXFUSE_INLINE RunBytes(const Encoding& args, const EncodedPicture& picture, u64 first_bit)
      : words_(args.run_words + u64{blockIdx.x} * most_run_words),
        bits_(args.runs[blockIdx.x].bits),
        skipped_bits_(static_cast<u32>((8 - first_bit % 8) % 8)) {
    count = (bits_ + 7 - skipped_bits_) / 8;
    // The last byte is filled from the next run. Ones follow the last run, which may be short.
    if (blockIdx.x + 1 == picture.first_run + picture.run_count) return;
    const u32 next_bits = args.runs[blockIdx.x + 1].bits;
    following_ = words_[most_run_words] | (next_bits < 32 ? ~0U >> next_bits : 0);
  }

  /// Four bytes from byte 4 × `index` on, the first of them highest. Any past `count` are 0.
  [[nodiscard]] PIXFUSE_INLINE u32 four(u32 index) const {
    if (4 * index >= count) return 0;
    const u32 left_bits = bits_ - skipped_bits_ - 32 * index;
    const u32 low = 32 * (index + 1) < bits_ ? words_[index + 1] : 0;
    u32 bytes = static_cast<u32>((u64{words_[index]} << 32 | low) << skipped_bits_ >> 32);
    if (left_bits < 32) bytes |= following_ >> left_bits;
    const u32 left_bytes = count - 4 * index;
    return left_bytes < 4 ? bytes & ~(~0U >> 8 * left_bytes) : bytes;
  }

  u32 count;

 private:
  const u32* words_;
  u32 bits_;
  u32 skipped_bits_;  // The run's first bits, which end the last byte of the run before.
  u32 following_ = ~0U;
};

PIXFUSE_INLINE u32 count_full_bytes(u32 bytes) {
  u32 count = 0;
  PIXFUSE_UNROLL
  for (int shift = 0; shift < 32; shift += 8) count += (bytes >> shift & 255) == 255 ? 1 : 0;
  return count;
}

/// The sum of value(i) for each i from `first` up to `end`. All of a block's threads must call it.
template <class Value>
PIXFUSE_INLINE u64 sum_over(u32 first, u32 end, const Value& value) {
  u64 sum = 0;
  for (u32 i = first + threadIdx.x; i < end; i += run_blocks) sum += value(i);
  return scan_block(sum, run_memory().warp_sums).all;
}

/// Finds where each run starts, and how many bytes it will have once it is stuffed.
PIXFUSE_INLINE void measure_runs(const Encoding& args) {
  const u32 owner = args.owners[blockIdx.x];
  const EncodedPicture& picture = args.pictures[owner];
  const u64 first_bit =
      sum_over(picture.first_run, blockIdx.x, [&](u32 run) { return args.runs[run].bits; });
  const RunBytes bytes(args, picture, first_bit);
  const u64 size = bytes.count + sum_over(0, (bytes.count + 3) / 4, [&](u32 index) {
                     return count_full_bytes(bytes.four(index));
                   });
  if (thread_index() != 0) return;
  args.runs[blockIdx.x].first_bit = first_bit;
  args.runs[blockIdx.x].stuffed_bytes = static_cast<u32>(size);
  atomicAdd(&args.scan_bytes[owner], size);
}

/// Writes each run's stuffed bytes to their place among the batch's scans.
PIXFUSE_INLINE void write_scans(const Encoding& args) {
  const u32 owner = args.owners[blockIdx.x];
  const EncodedPicture& picture = args.pictures[owner];
  u8* to = args.scans + sum_over(0, owner, [&](u32 other) { return args.scan_bytes[other]; }) +
           sum_over(picture.first_run, blockIdx.x,
                    [&](u32 run) { return args.runs[run].stuffed_bytes; });
  const RunBytes bytes(args, picture, args.runs[blockIdx.x].first_bit);
  for (u32 first = 0; 4 * first < bytes.count; first += run_blocks) {
    const u32 index = first + threadIdx.x;
    const u32 four = bytes.four(index);
    const u32 count = lesser(bytes.count - lesser(4 * index, bytes.count), 4U);
    const BlockSums<u32> place =
        scan_block(count + count_full_bytes(four), reinterpret_cast<u32*>(run_memory().warp_sums));
    u8* own = to + place.before;
    for (u32 k = 0; k < count; ++k) {
      const auto byte = static_cast<u8>(four >> (24 - 8 * k));
      *own++ = byte;
      if (byte == 255) *own++ = 0;
    }
    to += place.all;
  }
}

}  // namespace pixfuse::kernels::jpeg
