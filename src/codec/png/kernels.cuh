#pragma once

// The kernels that turn rows into a PNG's IDAT chunks. In `png_filter`, a block of threads filters
// one row. In the others it has one deflate block, and each thread one segment of that: `png_size`
// finds the Huffman code and the size, `png_encode` writes the chunk, and `png_sum` adds its CRC.
// A deflate block has 2^16 bytes, so its bits fit 32-bit counts.

#include "backend/cuda/runtime/device/block_team.cuh"
#include "codec/png/kernel_records.hpp"

namespace pixfuse::kernels {

using PngTeam = BlockTeam<deflate::block_segments>;

/// The object that lies in shared memory after the team's values.
template <class T>
PIXFUSE_INLINE T& shared_object() {
  return *reinterpret_cast<T*>(all_shared_memory() + 8 * PngTeam::members);
}

/// A byte of a row and its neighbours, in the file's order.
struct Neighbours {
  PIXFUSE_INLINE Neighbours(const PngRows& png, i64 at) {
    const u8* const row = png.first_row + blockIdx.x * png.row_stride;
    const u8* const own = row + (at ^ png.swaps_bytes);
    const bool has_left = at >= png.pixel_bytes;
    const bool has_above = blockIdx.x > 0 || png.has_row_above;
    value = *own;
    left = has_left ? *(own - png.pixel_bytes) : 0;
    above = has_above ? *(own - png.row_stride) : 0;
    corner = has_left && has_above ? *(own - png.row_stride - png.pixel_bytes) : 0;
  }

  [[nodiscard]] PIXFUSE_INLINE int paeth() const {
    const int to_left = math::distance<s16>(above, corner);
    const int to_above = math::distance<s16>(left, corner);
    const int to_corner = math::distance<s16>(left + above, 2 * corner);
    return select(to_left <= lesser(to_above, to_corner), left,
                  select(to_above <= to_corner, above, corner));
  }

  [[nodiscard]] PIXFUSE_INLINE u8 residual(int filter) const {
    switch (filter) {
      case 0: return static_cast<u8>(value);
      case 1: return static_cast<u8>(value - left);
      case 2: return static_cast<u8>(value - above);
      case 3: return static_cast<u8>(value - (left + above) / 2);
      default: return static_cast<u8>(value - paeth());
    }
  }

  int value;
  int left;
  int above;
  int corner;
};

/// Takes the first filter that leaves the smallest sum of differences, as the CPU does.
PIXFUSE_INLINE void png_filter(const PngRows& png) {
  constexpr int filters = 5;
  i64 costs[filters] = {};
  for (i64 at = thread_index(); at < png.row_bytes; at += PngTeam::members) {
    const Neighbours bytes(png, at);
    PIXFUSE_UNROLL
    for (int filter = 0; filter < filters; ++filter)
      costs[filter] += lesser<int>(bytes.residual(filter), 256 - bytes.residual(filter));
  }
  int best = 0;
  i64 least = 0;
  PIXFUSE_UNROLL
  for (int filter = 0; filter < filters; ++filter) {
    const i64 cost = PngTeam::sums(costs[filter]).all;
    if (filter > 0 && cost >= least) continue;
    best = filter;
    least = cost;
  }
  u8* const line = png.filtered +
                   i64{blockIdx.x / png.piece_rows} * png.piece_blocks * deflate::block_bytes +
                   blockIdx.x % png.piece_rows * (png.row_bytes + 1);
  if (thread_index() == 0) line[0] = static_cast<u8>(best);
  for (i64 at = thread_index(); at < png.row_bytes; at += PngTeam::members)
    line[at + 1] = Neighbours(png, at).residual(best);
}

/// The deflate block that this block of threads works on.
struct FilteredBlock {
  PIXFUSE_INLINE explicit FilteredBlock(const PngBlocks& args)
      : bytes(args.filtered + i64{blockIdx.x} * deflate::block_bytes),
        chunk(args.chunks[blockIdx.x]),
        coding(args.codings[blockIdx.x]) {}

  template <class Sink>
  PIXFUSE_INLINE void walk(const Sink& sink) const {
    deflate::walk_segment(bytes, static_cast<int>(chunk.filtered_bytes), thread_index(), sink);
  }

  const u8* bytes;
  PngChunk& chunk;
  PngCoding& coding;
};

PIXFUSE_INLINE u32 adler_of(const FilteredBlock& block) {
  constexpr i64 modulus = 65521;
  const i64 size = block.chunk.filtered_bytes;
  i64 sum = 0;
  i64 weighted = 0;
  for (i64 at = thread_index(); at < size; at += PngTeam::members) {
    sum += block.bytes[at];
    weighted += (size - at) * block.bytes[at];
  }
  const i64 low = (1 + PngTeam::sums(sum).all) % modulus;
  return static_cast<u32>((size + PngTeam::sums(weighted).all) % modulus << 16 | low);
}

/// A sink for `HuffmanWriter` that only counts the bits.
struct BitCount {
  u32 total;

  PIXFUSE_INLINE void put(u32 /*bits*/, int count) { total += count; }
  [[nodiscard]] PIXFUSE_INLINE int spare_bits() const { return static_cast<int>(-total & 7); }
};

PIXFUSE_INLINE void png_size(const PngBlocks& args) {
  const FilteredBlock block(args);
  auto& work = shared_object<PngWork>();
  for (int i = thread_index(); i < deflate::symbols; i += PngTeam::members)
    work.maker.counts[i] = 0;
  __syncthreads();
  const auto count = [&](int symbol) { atomicAdd(&work.maker.counts[symbol], 1U); };
  block.walk(deflate::Counter<decltype(count)>{count});
  __syncthreads();
  if (thread_index() == 0) work.maker.make(work.code);
  __syncthreads();
  for (int i = thread_index(); i < deflate::symbols; i += PngTeam::members)
    block.coding.code.entries[i] = work.code.entries[i];

  BitCount bits{0};
  const deflate::HuffmanWriter<BitCount> writer{work.code, bits};
  block.walk(writer);
  const math::PartSums sums = PngTeam::sums(bits.total);
  block.coding.first_bits[thread_index()] = static_cast<u32>(deflate::header_bits + sums.before);
  const u32 adler = adler_of(block);
  if (thread_index() != 0) return;
  bits.total = static_cast<u32>(deflate::header_bits + sums.all);
  writer.end();
  block.chunk.data_bytes = bits.total / 8;
  block.chunk.adler = adler;
}

/// Adds bits into zeroed words, which neighbouring threads and blocks may share.
class BitAdder {
 public:
  PIXFUSE_INLINE BitAdder(u8* words, i64 first_bit)
      : next_(reinterpret_cast<u32*>(words) + first_bit / 32),
        waiting_bits_(static_cast<int>(first_bit % 32)) {}

  PIXFUSE_INLINE void put(u32 bits, int count) {
    waiting_ |= u64{bits} << waiting_bits_;
    waiting_bits_ += count;
    if (waiting_bits_ < 32) return;
    atomicAdd(next_++, static_cast<u32>(waiting_));
    waiting_ >>= 32;
    waiting_bits_ -= 32;
  }
  [[nodiscard]] PIXFUSE_INLINE int spare_bits() const { return -waiting_bits_ & 7; }
  PIXFUSE_INLINE void flush() const {
    if (waiting_ != 0) atomicAdd(next_, static_cast<u32>(waiting_));
  }

 private:
  u32* next_;
  u64 waiting_ = 0;
  int waiting_bits_;
};

PIXFUSE_INLINE void png_encode(const PngBlocks& args) {
  constexpr u32 idat = 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24;
  const FilteredBlock block(args);
  deflate::Code& code = shared_object<PngWork>().code;
  for (int i = thread_index(); i < deflate::symbols; i += PngTeam::members)
    code.entries[i] = block.coding.code.entries[i];
  __syncthreads();
  const bool is_first = thread_index() == 0;
  BitAdder out(args.encoded, 8 * block.chunk.offset +
                                 (is_first ? 0 : 64 + block.coding.first_bits[thread_index()]));
  const deflate::HuffmanWriter<BitAdder> writer{code, out};
  if (is_first) {
    out.put(__byte_perm(block.chunk.data_bytes, 0, 0x0123), 32);
    out.put(idat, 32);
    writer.header();
  }
  block.walk(writer);
  if (thread_index() == PngTeam::members - 1) writer.end();
  out.flush();
}

// CRC-32 holds a polynomial with its constant in the top bit.
PIXFUSE_INLINE u32 crc_times_x(u32 value) {
  return value >> 1 ^ select((value & 1) != 0, 0xedb88320U, 0U);
}

PIXFUSE_INLINE u32 crc_product(u32 a, u32 b) {
  u32 product = 0;
  for (; a != 0; a <<= 1, b = crc_times_x(b)) product ^= select(a >> 31 != 0, b, 0U);
  return product;
}

/// Appends the chunk's CRC-32. Each thread takes the CRC of a slice and extends it as if the bytes
/// after the slice were zeros, so that the exclusive or of all the threads' results is the chunk's.
PIXFUSE_INLINE void png_sum(const PngBlocks& args) {
  const PngChunk& chunk = FilteredBlock(args).chunk;
  u32* const table = &shared_object<u32>();
  u32 entry = thread_index();
  for (int bit = 0; bit < 8; ++bit) entry = crc_times_x(entry);
  table[thread_index()] = entry;
  __syncthreads();

  u8* const bytes = args.encoded + chunk.offset + 4;
  const int size = static_cast<int>(chunk.data_bytes) + 4;
  const int slice = ceil_div(size, PngTeam::members);
  const int end = lesser((thread_index() + 1) * slice, size);
  u32 sum = thread_index() == 0 ? ~0U : 0U;
  for (int at = thread_index() * slice; at < end; ++at)
    sum = table[(sum ^ bytes[at]) & 0xff] ^ sum >> 8;
  u32 power = 1U << 23;  // x^8.
  for (int rest = size - end; rest > 0; rest /= 2, power = crc_product(power, power)) {
    if (rest % 2 != 0) sum = crc_product(sum, power);
  }
  u32 crc = ~0U;
  PngTeam::for_each_value(sum, [&](int /*owner*/, i64 part) { crc ^= static_cast<u32>(part); });
  if (thread_index() < 4)
    bytes[size + thread_index()] = static_cast<u8>(crc >> (24 - 8 * thread_index()));
}

}  // namespace pixfuse::kernels
