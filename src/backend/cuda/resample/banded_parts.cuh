#pragma once

// What the banded kernels share. They compute weighted sums as products with banded matrices, on
// the tensor cores. Weights and narrow terms have 16 bits, so each is split into a signed high byte
// and an unsigned low byte. The parts of a sum may wrap, but a whole narrow sum fits 32 bits.
//
// A chunk is 16 source pixels along an axis, and a result block is 16 results along an axis. A
// result block's window is the source pixels that its taps reach, and its weights are a dense
// matrix over the chunks that hold that window. A strip is 16 rows of results, and a unit is two
// chunks of source columns.
//
// A warp sums a strip down, one unit at a time. The sums come out in the lanes where the product
// across needs them as terms, so they needn't leave registers.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "backend/cuda/resample/tensor.cuh"

namespace pixfuse::kernels {

constexpr int unit_columns = 2 * chunk_length;

/// A lane's share of one chunk of weights or of terms: their high bytes and their low bytes, for
/// two rows or two columns.
struct alignas(16) Fragment {
  u32 high[2];
  u32 low[2];
};

/// Reads one axis's table of window starts and weights. `Index` is 0 down and 1 across. If `Step`
/// isn't 0, all result blocks have the same weights, and their windows lie `Step` chunks apart.
template <int Index, int Step>
struct BandedAxis {
  /// The source pixel where a result block's window starts.
  static PIXFUSE_INLINE int start(const Arguments& args, int block) {
    return Step > 0 ? args.filter.banded.origins[Index] + Step * chunk_length * block
                    : __ldg(args.tables[Index] + block);
  }

  /// Counts the source pixels from the start of result block `first`'s window to the end of
  /// `last`'s.
  static PIXFUSE_INLINE int reach(const Arguments& args, int first, int last) {
    return start(args, last) - start(args, first) + args.filter.banded.windows[Index];
  }

  template <int Count>
  static PIXFUSE_INLINE void read(const Arguments& args, int block, int chunk, Fragment* weights) {
    const Fragment* const first =
        reinterpret_cast<const Fragment*>(args.tables[Index] +
                                          args.filter.banded.fragments[Index]) +
        ((Step > 0 ? 0 : block * args.filter.banded.chunks[Index]) + chunk) * warp_lanes +
        lane_index();
    PIXFUSE_UNROLL
    for (int k = 0; k < Count; ++k) weights[k] = first[k * warp_lanes];
  }
};

/// The address in the tile of the first of the lane's four pixels, for the unit at (x, y). The lane
/// reads those columns from every fourth row. Even lane groups take the unit's first chunk of
/// columns, and odd ones its second.
template <class Spec>
PIXFUSE_INLINE const u8* unit_address(int x, int y) {
  return Tile<Spec>::at(x + lane_group() % 2 * chunk_length + lane_group() / 2 * 4,
                        y + lane_part());
}

/// Transposes 4×4 bytes: word `i` of `turned` gets byte `i` of `a`, `b`, `c` and `d`.
PIXFUSE_INLINE void turn_bytes(u32 a, u32 b, u32 c, u32 d, u32* turned) {
  PIXFUSE_UNROLL
  for (int byte = 0; byte < 4; byte += 2) {
    const u32 pick = byte == 0 ? 0x5140 : 0x7362;
    const u32 first_two = __byte_perm(a, b, pick);
    const u32 last_two = __byte_perm(c, d, pick);
    turned[byte] = __byte_perm(first_two, last_two, 0x5410);
    turned[byte + 1] = __byte_perm(first_two, last_two, 0x7632);
  }
}

/// A lane's source bytes in `Count` chunks of a unit's rows. They are transposed, so that each word
/// has the same sample from four rows.
template <class Spec, int Count>
class UnitBytes {
  static constexpr int slots = Spec::Work::slots;

 public:
  PIXFUSE_INLINE explicit UnitBytes(const u8* first) {
    PIXFUSE_UNROLL
    for (int k = 0; k < Count; ++k) {
      u32 rows[4][slots];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i)
        read_words<4 * slots>(first + (k * chunk_length + 4 * i) * Tile<Spec>::pitch, rows[i]);
      PIXFUSE_UNROLL
      for (int w = 0; w < slots; ++w)
        turn_bytes(rows[0][w], rows[1][w], rows[2][w], rows[3][w], word_[k] + 4 * w);
    }
  }

  /// Adds the product of the weights' high or low bytes with one of the lane's columns of bytes.
  template <bool IsHigh>
  PIXFUSE_INLINE void weigh(const Fragment* weights, int byte, u32* sums) const {
    add_product<IsHigh, false, Count>(
        [&](int k) { return IsHigh ? weights[k].high : weights[k].low; },
        [&](int k) { return word_[k][byte]; }, sums);
  }

 private:
  u32 word_[Count][4 * slots];
};

/// Packs one slot's terms, for one of a unit's two chunks. Each term is bytes `First` and `First +
/// 1` of a sum down.
template <int First, int Slots>
PIXFUSE_INLINE Fragment terms_of(const u32 (&sums)[4 * Slots][4], int slot, int chunk) {
  Fragment terms;
  PIXFUSE_UNROLL
  for (int row = 0; row < 2; ++row) {
    const auto two = [&](int p) {
      return __byte_perm(sums[p * Slots + slot][2 * row + chunk],
                         sums[(p + 1) * Slots + slot][2 * row + chunk], 0x5140 + 0x1111 * First);
    };
    terms.low[row] = __byte_perm(two(0), two(2), 0x5410);
    terms.high[row] = __byte_perm(two(0), two(2), 0x7632);
  }
  return terms;
}

/// Adds the product of the terms' high or low bytes with the weights' high or low bytes, for one
/// half of a result block's columns.
template <bool IsTermHigh, bool IsWeightHigh, int Count>
PIXFUSE_INLINE void weigh_terms(const Fragment* terms, const Fragment* weights, int half,
                                u32* sums) {
  add_product<IsTermHigh, IsWeightHigh, Count>(
      [&](int k) { return IsTermHigh ? terms[k].high : terms[k].low; },
      [&](int k) { return IsWeightHigh ? weights[k].high[half] : weights[k].low[half]; }, sums);
}

/// Shifts four sums up by a byte and adds `addend`, so that products of lower bytes can be added.
PIXFUSE_INLINE void raise_sums(u32* sums, u32 addend = 0) {
  PIXFUSE_UNROLL
  for (int i = 0; i < 4; ++i) sums[i] = sums[i] * 256 + addend;
}

/// Holds `Spec::patch` columns of a strip's results in shared memory, on their way to the target.
/// `Warps` warps share one patch.
template <class Spec, int Warps>
class ResultPatch {
  using Result = typename Spec::Result;
  static constexpr int lanes = Spec::patch / Spec::length;
  static constexpr int rows_at_once = warp_lanes / lanes;

 public:
  /// The padding keeps neighbouring rows in different banks.
  static constexpr int pitch = Spec::patch * Result::element_bytes + Spec::patch_pad;
  static constexpr int bytes = chunk_length * pitch;

  PIXFUSE_INLINE ResultPatch(const Arguments& args, int offset, int staging_offset)
      : args_(args),
        first_(shared_memory() + offset),
        staging_offset_(staging_offset),
        bits_(args.scaling.fraction_bits + args.scaling.last_bits) {}

  /// What must be added to each sum before it is shifted: the filter's offset, and a half to round.
  [[nodiscard]] PIXFUSE_INLINE u32 bias() const {
    return static_cast<u32>(args_.scaling.offset) + (1U << bits_ >> 1);
  }

  /// Turns a result block's sums into samples, and writes them to the patch from `column` on. The
  /// weights are ordered so that a lane has four neighbouring pixels in each of two rows.
  PIXFUSE_INLINE void put(int column, const u32 (&sums)[Result::slots][2][4]) const {
    PIXFUSE_UNROLL
    for (int row = 0; row < 2; ++row) {
      const auto run = Run<Result, 4>::of_samples([&](int i) {
        const int p = i / Result::slots;
        return static_cast<int>(sums[i % Result::slots][p / 2][2 * row + p % 2]) >> bits_;
      });
      put(column, row, run);
    }
  }

  PIXFUSE_INLINE void put(int column, int row, const Run<Result, 4>& run) const {
    write_words<4 * Result::element_bytes>(run.word[0],
                                           first_ + (lane_group() + 8 * row) * pitch +
                                               (column + 4 * lane_part()) * Result::element_bytes);
  }

  PIXFUSE_INLINE void store(int left, int top) const {
    const int rows = lesser(chunk_length, args_.result_height - top);
    const int pixels = lesser(Spec::patch, args_.result_width - left);
    if (Spec::copies_patch) return copy(left, top, pixels, rows);
    const int index = lane_index() % lanes;
    PIXFUSE_NO_UNROLL
    for (int first_row = warp_index() % Warps * rows_at_once; first_row < rows;
         first_row += Warps * rows_at_once) {
      const int row = first_row + lane_index() / lanes;
      Run<Result, Spec::length> run;
      read_words<run.plane_bytes>(first_ + row * pitch + index * run.plane_bytes, run.word[0]);
      RowStore<Spec, lanes>(args_, left, pixels, index, staging_offset_, row < rows)(run,
                                                                                     top + row);
    }
  }

 private:
  using Target = typename Spec::Target;

  // Copies the patch to the target as whole vectors, with four lanes to a row.
  PIXFUSE_INLINE void copy(int left, int top, int pixels, int rows) const {
    const int offset = 16 * lane_part();
    const u8* const from = first_ + lane_group() * pitch + offset;
    PIXFUSE_UNROLL
    for (int row = 0; row < chunk_length; row += 8) {
      u8* const to = Target::address(args_.target, 0, left, top + row + lane_group()) + offset;
      const int end = row + lane_group() < rows ? pixels * Result::element_bytes - offset : 0;
      PIXFUSE_UNROLL
      for (int byte = 0; byte < Spec::patch * Result::element_bytes; byte += 64) {
        if (byte < end)
          *reinterpret_cast<Vector<16>*>(to + byte) =
              *reinterpret_cast<const Vector<16>*>(from + row * pitch + byte);
      }
    }
  }

  const Arguments& args_;
  u8* first_;
  int staging_offset_;
  int bits_;
};

}  // namespace pixfuse::kernels
