#pragma once

// The JPEG decoder's first half: finding where each DCT block starts in the scan, and its DC value.
//
// A thread owns one piece of the scan. It walks the piece from a guessed state, and then again from
// its neighbour's exit state, until no state changes. That ends soon for most pictures, because a
// Huffman decoder that starts in the wrong place falls into step. The states are then checked to
// form an unbroken chain from the scan's start, so a wrong guess can cost time but never a pixel.

#include "backend/cuda/runtime/device/block_scan.cuh"
#include "codec/jpeg/gpu/decode_kernel_records.hpp"

namespace pixfuse::kernels::jpeg {

using math::jpeg::Cursor;
using math::jpeg::lookup_entries;
using math::jpeg::piece_bits;
using math::jpeg::piece_words;
using math::jpeg::Symbol;
using math::jpeg::table_count;

PIXFUSE_INLINE u32 big_endian(u32 word) {
  return __byte_perm(word, 0, 0x0123);
}

PIXFUSE_INLINE bool has_failed(const Verdict& verdict) {
  return (verdict.is_unsettled | verdict.is_damaged) != 0;
}

/// Copies lookup tables to shared memory, with all of a block's threads.
PIXFUSE_INLINE void copy_lookups(const u16* from, int tables, u16* to) {
  for (int i = thread_index(); i < tables * lookup_entries / 8; i += static_cast<int>(blockDim.x))
    reinterpret_cast<Vector<16>*>(to)[i] = reinterpret_cast<const Vector<16>*>(from)[i];
}

/// Fills each picture's lookup tables. Each block has one table.
PIXFUSE_INLINE void make_lookups(const Decoding& args) {
  const DecodedPicture& picture = args.pictures[blockIdx.x / table_count];
  const int table = static_cast<int>(blockIdx.x % table_count);
  u16* const lookup = const_cast<u16*>(picture.scan.lookups) + table * lookup_entries;
  for (int i = thread_index(); i < lookup_entries; i += static_cast<int>(blockDim.x))
    lookup[i] = math::jpeg::lookup_entry(picture.tables[table], table % 2 != 0, i);
}

/// The pieces that a block works on, each in a numbered slot. The lead-in has the first slots.
class Chunk {
 public:
  PIXFUSE_INLINE explicit Chunk(const Decoding& args)
      : owner(args.owners[blockIdx.x] / 4),
        picture(args.pictures[owner]),
        memory(*reinterpret_cast<ChunkMemory*>(all_shared_memory())),
        first_(static_cast<int>(blockIdx.x - picture.first_chunk) * chunk_pieces - lead_in_pieces),
        count_(static_cast<int>(picture.piece_count)),
        scan_(picture.scan) {
    scan_.lookups = memory.lookups;
  }

  [[nodiscard]] PIXFUSE_INLINE int piece_in(int slot) const { return first_ + slot; }
  [[nodiscard]] PIXFUSE_INLINE bool has_piece_in(int slot) const {
    return piece_in(slot) >= 0 && piece_in(slot) < count_;
  }
  [[nodiscard]] PIXFUSE_INLINE bool owns(int slot) const {
    return slot >= lead_in_pieces && has_piece_in(slot);
  }

  /// Loads the pieces' bits and the lookup tables into shared memory. All threads must call it.
  PIXFUSE_INLINE void load() const {
    copy_lookups(picture.scan.lookups, table_count, memory.lookups);
    const int slot = thread_index();
    if (has_piece_in(slot)) {
      const u32* const from = picture.words + piece_in(slot) * piece_words;
      u32 words[piece_words + 1];  // NOLINT(modernize-avoid-c-arrays)
      read_words<4 * piece_words>(reinterpret_cast<const u8*>(from), words);
      words[piece_words] = from[piece_words];
      PIXFUSE_UNROLL
      for (u32 i = 0; i <= piece_words; ++i) memory.words[i][slot] = big_endian(words[i]);
    }
    __syncthreads();
  }

  template <class Visitor>
  PIXFUSE_INLINE Cursor walk(int slot, u32 state, Visitor& visitor) const {
    const u32* const words = reinterpret_cast<const u32*>(&memory) + slot;
    const auto word = [&](u32 index) { return words[index * chunk_threads]; };
    return math::jpeg::walk_piece(scan_, word, piece_in(slot), state, visitor);
  }

  /// Walks the queued slots, and then any whose entry state has changed, until none has. It gives
  /// up after some rounds, and leaves the rest to the host. `first_free` is the first slot whose
  /// entry state may change. The queue packs the walking threads into few warps.
  PIXFUSE_INLINE void settle(int first_free) const {
    const int most_rounds = picture.most_rounds;
    const int own = thread_index();
    for (int round = 0; memory.queued[round % 2] > 0; ++round) {
      if (own < memory.queued[round % 2]) {
        const int slot = memory.queue[own];
        math::jpeg::NoVisitor visitor;
        const Cursor end = walk(slot, memory.entries[slot], visitor);
        memory.exits[slot] = end.state_past((piece_in(slot) + 1) * piece_bits);
        memory.blocks[slot] = static_cast<u16>(end.finished);
      }
      if (own == 0) memory.queued[(round + 1) % 2] = 0;
      __syncthreads();
      if (round < most_rounds && own >= first_free && has_piece_in(own) &&
          memory.entries[own] != memory.exits[own - 1])
        enqueue(own, memory.exits[own - 1], (round + 1) % 2);
      __syncthreads();
    }
    if (!owns(own)) return;
    Piece& piece = picture.pieces[piece_in(own)];
    piece.entry = memory.entries[own];
    piece.exit = memory.exits[own];
    piece.blocks = memory.blocks[own];
  }

  PIXFUSE_INLINE void enqueue(int slot, u16 entry, int queue) const {
    memory.entries[slot] = entry;
    memory.queue[atomicAdd(&memory.queued[queue], 1)] = static_cast<u16>(slot);
  }

  u32 owner;
  const DecodedPicture& picture;
  ChunkMemory& memory;

 private:
  int first_;  // The piece in slot 0, which is negative in a picture's first chunk.
  int count_;
  math::jpeg::Scan scan_;
};

/// Finds each piece's states from a guess that it starts an MCU.
PIXFUSE_INLINE void guess_states(const Decoding& args) {
  const Chunk chunk(args);
  if (thread_index() == 0) chunk.memory.queued[0] = 0;
  chunk.load();
  if (chunk.has_piece_in(thread_index())) chunk.enqueue(thread_index(), 0, 0);
  __syncthreads();
  chunk.settle(chunk.has_piece_in(0) ? 1 : lead_in_pieces + 1);
}

/// Settles again each chunk whose lead-in didn't reach the exit state of the chunk before. That
/// state may itself change meanwhile, which `place_blocks` then notices.
PIXFUSE_INLINE void mend_seams(const Decoding& args) {
  const Chunk chunk(args);
  const int own = thread_index();
  ChunkMemory& memory = chunk.memory;
  if (!chunk.has_piece_in(0) || !chunk.has_piece_in(lead_in_pieces)) return;
  if (chunk.owns(own)) {
    const Piece& piece = chunk.picture.pieces[chunk.piece_in(own)];
    memory.entries[own] = piece.entry;
    memory.exits[own] = piece.exit;
    memory.blocks[own] = piece.blocks;
  }
  if (own == lead_in_pieces) {
    memory.queued[0] = 0;
    const u16 entry = chunk.picture.pieces[chunk.piece_in(own - 1)].exit;
    if (entry != memory.entries[own]) chunk.enqueue(own, entry, 0);
  }
  __syncthreads();
  if (memory.queued[0] == 0) return;
  chunk.load();
  chunk.settle(lead_in_pieces + 1);
}

/// Calls store(piece, sum) for each of a picture's pieces, with the sum of value(piece) over the
/// pieces before it. One block has the picture, and each of its threads a run of pieces.
template <class Value, class Store>
PIXFUSE_INLINE void sum_pieces(const DecodedPicture& picture, const Value& value,
                               const Store& store) {
  constexpr int together = 8;
  const u32 each = (picture.piece_count + sum_threads - 1) / sum_threads;
  Piece* const first = picture.pieces + lesser(threadIdx.x * each, picture.piece_count);
  const int count = static_cast<int>(picture.pieces +
                                     lesser((threadIdx.x + 1) * each, picture.piece_count) - first);
  u32 sum = 0;
  PIXFUSE_UNROLL_BY(8)
  for (int i = 0; i < count; ++i) sum += value(first + i);
  sum = scan_block(sum, reinterpret_cast<u32*>(all_shared_memory())).before;
  // Several values are read before any sum is stored, so that their loads overlap.
  for (int i = 0; i < count; i += together) {
    u32 values[together];  // NOLINT(modernize-avoid-c-arrays)
    PIXFUSE_UNROLL
    for (int k = 0; k < together; ++k) values[k] = value(first + lesser(i + k, count - 1));
    PIXFUSE_UNROLL
    for (int k = 0; k < together; ++k) {
      if (i + k < count) store(first + i + k, sum);
      sum += values[k];
    }
  }
}

/// Numbers each piece's first block, and checks that each piece follows on from the one before.
PIXFUSE_INLINE void place_blocks(const Decoding& args) {
  const DecodedPicture& picture = args.pictures[blockIdx.x];
  const Piece* const first = picture.pieces;
  bool is_unsettled = false;
  sum_pieces(
      picture,
      [&](const Piece* piece) {
        is_unsettled |= piece->entry != (piece > first ? piece[-1].exit : 0);
        return piece->blocks;
      },
      [](Piece* piece, u32 sum) { piece->first_block = sum; });
  if (is_unsettled) args.verdicts[blockIdx.x].is_unsettled = 1;
}

/// Visits a piece's symbols, to record where its blocks start and to look for damage.
class BlockIndexer {
 public:
  PIXFUSE_INLINE BlockIndexer(const DecodedPicture& picture, u32 first_block)
      : starts_(picture.starts),
        first_block_(first_block),
        block_count_(picture.block_count),
        interval_blocks_(picture.interval_mcus * picture.scan.mcu_blocks),
        first_cb_(picture.scan.luma_blocks),
        first_cr_((picture.scan.luma_blocks + picture.scan.mcu_blocks + 1) / 2) {}

  PIXFUSE_INLINE void symbol(const Cursor& at, Symbol symbol, u32 window, u32 interval_end) {
    const u32 overshoot = at.coefficient + symbol.passed() - (math::jpeg::block_coefficients + 1);
    least_overshoot_ = lesser(least_overshoot_, overshoot);
    if (at.coefficient != 0) return;
    const u32 block = first_block_ + at.finished;
    const u32 next = at.position + symbol.bits();
    if (next > interval_end || symbol.packed == Symbol::invalid_dc || block >= block_count_) {
      is_padded_ = next > interval_end && at.block == 0 && interval_end - at.position < 8;
      is_broken_ |= !is_padded_;
      return;
    }
    const int difference = symbol.value(window);
    const bool is_luma = at.block < first_cb_;
    const bool is_cr = at.block >= first_cr_;
    const int sum = select(is_luma, luma_sum, select(is_cr, cr_sum, cb_sum)) + difference;
    luma_sum = is_luma ? sum : luma_sum;
    cb_sum = is_luma || is_cr ? cb_sum : sum;
    cr_sum = is_cr ? sum : cr_sum;
    starts_[block] = {next, symbol.bits() | static_cast<u32>(sum) << 16};
  }

  /// An interval must end with its last MCU, or with less than a byte of padding after that.
  PIXFUSE_INLINE void end_interval(const Cursor& at, u32 interval, u32 end) {
    const bool ends_cleanly = is_padded_ || (at.position == end && at.coefficient == 0);
    const u64 expected = lesser<u64>(u64{interval + 1} * interval_blocks_, block_count_);
    is_broken_ |= !ends_cleanly || first_block_ + at.finished != expected;
    is_padded_ = false;
  }

  [[nodiscard]] PIXFUSE_INLINE bool has_met_damage() const {
    return is_broken_ || least_overshoot_ < Symbol::end_of_block - math::jpeg::block_coefficients;
  }

  int luma_sum = 0;
  int cb_sum = 0;
  int cr_sum = 0;

 private:
  BlockStart* starts_;
  u32 first_block_;
  u32 block_count_;
  u32 interval_blocks_;
  int first_cb_;
  int first_cr_;
  bool is_padded_ = false;
  bool is_broken_ = false;
  // The least that any symbol has gone past its block's end, less 1. It wraps around for the
  // others.
  u32 least_overshoot_ = ~0U;
};

/// Records each block's start, from the settled states.
PIXFUSE_INLINE void index_blocks(const Decoding& args) {
  const Chunk chunk(args);
  Verdict& verdict = args.verdicts[chunk.owner];
  if (verdict.is_unsettled != 0) return;
  chunk.load();
  if (!chunk.owns(thread_index())) return;
  Piece& piece = chunk.picture.pieces[chunk.piece_in(thread_index())];
  BlockIndexer indexer(chunk.picture, piece.first_block);
  chunk.walk(thread_index(), piece.entry, indexer);
  piece.dc_sums[0] = static_cast<u16>(indexer.luma_sum);
  piece.dc_sums[1] = static_cast<u16>(indexer.cb_sum);
  piece.dc_sums[2] = static_cast<u16>(indexer.cr_sum);
  if (indexer.has_met_damage()) verdict.is_damaged = 1;
}

/// Replaces each piece's DC sums with those of all the pieces before it. Each layer of the grid has
/// one component.
PIXFUSE_INLINE void sum_dc(const Decoding& args) {
  if (has_failed(args.verdicts[blockIdx.x])) return;
  sum_pieces(
      args.pictures[blockIdx.x], [](const Piece* piece) { return piece->dc_sums[blockIdx.y]; },
      [](Piece* piece, u32 sum) { piece->dc_sums[blockIdx.y] = static_cast<u16>(sum); });
}

}  // namespace pixfuse::kernels::jpeg
