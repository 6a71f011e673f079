#pragma once

// Narrow weighted sums with few taps, at two taps to an instruction. The sums are the narrow ones
// of `math::Weighing`, which fit 32 bits. Along each axis, results go in twos that share one range
// of the source. A table gives that range's start, and both results' weights for each pair of
// pixels in it.
//
// A block loads the tile that its results need, and a warp takes two rows of results at a time.
// Each lane sums `Spec::unit` columns down for both rows, and leaves the 16-bit terms in the warp's
// own planes of shared memory. Then it sums those across for a run of `Spec::length` results, with
// each weight split into its two bytes.
//
// `Spec::down_mask_N` and `Spec::across_mask_N` have a bit for each pair of taps that has a weight
// in the first (N = 0) or the second (N = 1) of any two results. Other pairs are skipped. If
// `Spec::folds`, the weights across are symmetric, and terms that share a weight are added first.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"

namespace pixfuse::kernels {

/// The weights of two neighbouring results, read from a `PairedAxis`; `two` is the first one's
/// index halved. The table has word 0 for every two results, then word 1 for every two, and so on.
/// If `Step` isn't 0, all results have the same weights and lie `Step` pixels apart, and the table
/// has only the first two.
template <int Axis, int Pairs, int Step>
struct PairedWeights {
  static constexpr bool is_uniform = Step > 0;

  static PIXFUSE_INLINE int start(const Arguments& args, int two) {
    return is_uniform ? args.filter.resample.starts[Axis] + 2 * Step * two
                      : __ldg(args.tables[Axis] + two);
  }

  PIXFUSE_INLINE void read(const Arguments& args, int two) {
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * Pairs; ++i)
      word[i % 2][i / 2] =
          __ldg(args.tables[Axis] +
                (is_uniform ? 1 + i : (1 + i) * args.filter.resample.lines[Axis] + two));
  }

  u32 word[2][Pairs];
};

template <class Spec>
class ByteResampler {
  static constexpr int slots = Spec::Work::slots;
  static constexpr bool is_uniform = Spec::step > 0;
  static constexpr int twos = Spec::length / 2;
  static constexpr int plane_bytes = 2 * warp_lanes * Spec::unit;
  // With uniform weights a lane reads whole vectors, which may pass the end of the last plane.
  static constexpr int warp_bytes = 2 * slots * plane_bytes + 32;
  static constexpr int warps = Spec::threads / warp_lanes;
  using Down = PairedWeights<0, Spec::down_pairs, Spec::step>;
  using Across = PairedWeights<1, Spec::across_pairs, Spec::step>;

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const int left =
        static_cast<int>(block_index(args) % args.tiles_across) * args.filter.resample.span;
    const int top =
        static_cast<int>(block_index(args) / args.tiles_across) * args.filter.resample.rows;
    const int right = lesser(left + args.filter.resample.span, args.result_width);
    const int bottom = lesser(top + args.filter.resample.rows, args.result_height);
    const int last_two = (right - 1) / 2;
    const int origin = Across::start(args, left / 2) & -Spec::unit;
    const int first_row = Down::start(args, top / 2);
    const Tile<Spec> tile(args, origin & -16, first_row,
                          Across::start(args, last_two) + 2 * Spec::across_pairs - (origin & -16),
                          Down::start(args, (bottom - 1) / 2) + 2 * Spec::down_pairs - first_row);

    ByteResampler lane(args);
    PIXFUSE_UNROLL
    for (int t = 0; t < (is_uniform ? 1 : twos); ++t) {
      const int two = lesser(left / 2 + lane_index() * twos + t,
                             is_uniform ? last_two / twos * twos : last_two);
      lane.read_across(t, two, Across::start(args, two) - origin);
    }
    tile.load();

    const RowStore<Spec> store(args, left, right - left, lane_index(),
                               Tile<Spec>::bytes + warps * warp_bytes);
    const u8* const column = Tile<Spec>::at((origin & 15) + lane_index() * Spec::unit, 0);
    PIXFUSE_NO_UNROLL
    for (int y = top + 2 * uniform_warp_index(); y < bottom; y += 2 * warps) {
      lane.sum_down(y / 2, column + (Down::start(args, y / 2) - first_row) * Tile<Spec>::pitch);
      __syncwarp();
      PIXFUSE_UNROLL_BY(Spec::unrolled_rows)
      for (int row = 0; row < 2; ++row) {
        if (y + row < bottom) store(lane.sum_across(row), y + row);
      }
      __syncwarp();
    }
  }

 private:
  PIXFUSE_INLINE explicit ByteResampler(const Arguments& args)
      : args_(args), planes_(shared_memory() + Tile<Spec>::bytes + warp_index() * warp_bytes) {}

  static constexpr int middle = Spec::across_pairs / 2;

  static constexpr bool has_bit(int mask, int bit) {
    return (static_cast<u32>(mask) >> bit & 1) != 0;
  }

  // Whether pair `k` is multiplied for the first or the second of two results. With folding, the
  // first keeps only the pairs up to its centre, and the second only those from its centre on.
  static constexpr bool weighs(int second, int k) {
    return has_bit(second == 0 ? Spec::across_mask_0 : Spec::across_mask_1, k) &&
           (!Spec::folds || (second == 0 ? k <= middle : k >= middle));
  }

  // Pair `k` of the terms. With folding, the two terms that mirror them are added in.
  static PIXFUSE_INLINE u32 pair_of(const u32* terms, int second, int k) {
    if (!Spec::folds || k == middle) return terms[k];
    const int mirror = 2 * middle + second - k;
    return terms[k] + __byte_perm(terms[mirror], terms[mirror - 1], 0x7610);
  }

  // Reads two results' weights across, and puts each pair's low bytes before its high bytes.
  PIXFUSE_INLINE void read_across(int t, int two, int column) {
    offsets_[t] = 2 * column - (is_uniform ? 4 * Spec::phase : 0);
    across_[t].read(args_, two);
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * Spec::across_pairs; ++i) {
      u32& word = across_[t].word[i % 2][i / 2];
      word = __byte_perm(word, 0,
                         !Spec::folds || i / 2 != middle ? 0x3120
                         : i % 2 == 0                    ? 0x4140
                                                         : 0x3424);
    }
  }

  PIXFUSE_INLINE void sum_down(int two, const u8* column) const {
    constexpr int words = Spec::unit * slots / 4;
    Down weights;
    weights.read(args_, two);
    int sums[2][4 * words];
    PIXFUSE_UNROLL
    for (int i = 0; i < 8 * words; ++i) sums[i % 2][i / 2] = 128;
    PIXFUSE_UNROLL
    for (int k = 0; k < Spec::down_pairs; ++k) {
      u32 rows[2][words];
      read_words<4 * words>(column + 2 * k * Tile<Spec>::pitch, rows[0]);
      read_words<4 * words>(column + (2 * k + 1) * Tile<Spec>::pitch, rows[1]);
      PIXFUSE_UNROLL
      for (int i = 0; i < 4 * words; i += 2) {
        const u32 bytes = __byte_perm(rows[0][i / 4], rows[1][i / 4], i % 4 == 0 ? 0x5140 : 0x7362);
        PIXFUSE_UNROLL
        for (int row = 0; row < 2; ++row) {
          if (!has_bit(row == 0 ? Spec::down_mask_0 : Spec::down_mask_1, k)) continue;
          sums[row][i] = weigh_bytes<false>(weights.word[row][k], bytes, sums[row][i]);
          sums[row][i + 1] = weigh_bytes<true>(weights.word[row][k], bytes, sums[row][i + 1]);
        }
      }
    }
    // A term is a sum without its low byte. The sums started at 128, which rounds them.
    PIXFUSE_UNROLL
    for (int plane = 0; plane < 2 * slots; ++plane) {
      const int* const own = sums[plane / slots] + plane % slots;
      u32 terms[Spec::unit / 2];
      PIXFUSE_UNROLL
      for (int p = 0; p < Spec::unit; p += 2)
        terms[p / 2] = __byte_perm(own[p * slots], own[(p + 1) * slots], 0x6521);
      write_words<2 * Spec::unit>(terms,
                                  planes_ + plane * plane_bytes + lane_index() * 2 * Spec::unit);
    }
  }

  [[nodiscard]] PIXFUSE_INLINE Run<typename Spec::Result, Spec::length> sum_across(int row) const {
    constexpr int run_words =
        ceil_div(Spec::phase + Spec::across_pairs + (twos - 1) * Spec::step, 4) * 4;
    const int bits = args_.scaling.fraction_bits + args_.scaling.last_bits;
    const int bias = static_cast<int>(args_.scaling.offset) + (1 << bits >> 1);
    int samples[Spec::length * slots];
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      const u8* const plane = planes_ + (row * slots + s) * plane_bytes;
      u32 run[run_words];
      if constexpr (is_uniform) read_words<4 * run_words, 2 * Spec::unit>(plane + offsets_[0], run);
      PIXFUSE_UNROLL
      for (int p = 0; p < Spec::length; ++p) {
        const int t = is_uniform ? 0 : p / 2;
        const u32* const terms = is_uniform ? run + Spec::phase + p / 2 * Spec::step
                                            : reinterpret_cast<const u32*>(plane + offsets_[t]);
        int high = 0;
        PIXFUSE_UNROLL
        for (int k = 0; k < Spec::across_pairs; ++k) {
          if (weighs(p % 2, k))
            high = weigh_signed_bytes(pair_of(terms, p % 2, k), across_[t].word[p % 2][k], high);
        }
        int sum = high * 256 + bias;
        PIXFUSE_UNROLL
        for (int k = 0; k < Spec::across_pairs; ++k) {
          if (weighs(p % 2, k))
            sum = weigh_bytes<false>(pair_of(terms, p % 2, k), across_[t].word[p % 2][k], sum);
        }
        samples[p * slots + s] = sum >> bits;
      }
    }
    return Run<typename Spec::Result, Spec::length>::of_samples([&](int i) { return samples[i]; });
  }

  const Arguments& args_;
  u8* planes_;
  Across across_[is_uniform ? 1 : twos];
  int offsets_[is_uniform ? 1 : twos];
};

template <class Spec>
PIXFUSE_INLINE void resample_bytes(const Arguments& args) {
  ByteResampler<Spec>::run(args);
}

}  // namespace pixfuse::kernels
