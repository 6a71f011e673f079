#pragma once

// Narrow weighted sums for a batch. Its pictures differ in size, taps, alignment and direction, so
// none of those is compiled in. The source must be interleaved bytes, with no load program. The
// sums are the narrow ones of `math::Weighing`, which fit 32 bits.
//
// A block owns a few whole rows of the result. Each warp sums down for one of them, taking the
// source's bytes as they lie in memory, at two taps to an instruction. It leaves the 16-bit terms
// in shared memory. Then each thread sums those across for one column of the result at a time.

#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

template <class Spec>
class RowResampler {
  using Sums = Resampler<Spec>;
  static constexpr int slots = Spec::Work::slots;

 public:
  PIXFUSE_INLINE explicit RowResampler(const Arguments& args)
      : args_(args),
        is_mirrored_(args.source[0].pixel_stride < 0),
        width_(args.width),
        span_(args.filter.resample.span),
        rows_(args.filter.resample.rows),
        top_(static_cast<int>(block_index(args)) * rows_) {}

  // The number of rows is a power of two, and the warps of one row divide its words among them.
  PIXFUSE_INLINE void sum_down() const {
    const int shift = __ffs(rows_) - 1;
    const int row = warp_index() & (rows_ - 1);
    const AxisLine line(args_, 0, lesser(top_ + row, args_.result_height - 1));
    constexpr int stretch = warp_lanes * Spec::words;
    // Aligned loads of the first and the last word could leave the row, so the bytes at both ends
    // are summed singly.
    const int end = width_ * slots / 4 - 1;
    PIXFUSE_NO_UNROLL
    for (int word = 1 + (warp_index() >> shift) * stretch; word < end;
         word += (Spec::threads / warp_lanes >> shift) * stretch)
      sum_words(line, word + lane_index(), end, terms_of(row));
    const int loose = lane_index() < 4 ? lane_index() : 4 * greater(end, 1) + lane_index() - 4;
    if (warp_index() < rows_ && loose < width_ * slots) sum_byte(line, loose, terms_of(row));
  }

  PIXFUSE_INLINE void sum_across() const {
    for (int x = thread_index(); x < args_.result_width; x += Spec::threads) {
      if (rows_ >= Spec::together) {
        sum_column<Spec::together>(x);
      } else {
        sum_column<1>(x);
      }
    }
  }

 private:
  [[nodiscard]] PIXFUSE_INLINE s16* terms_of(int row) const {
    return reinterpret_cast<s16*>(shared_memory()) + row * span_;
  }

  // The lowest address in source row `y`, which in a mirrored view is that of its last pixel.
  [[nodiscard]] PIXFUSE_INLINE const u8* source_row(int y) const {
    return args_.source[0].data - (is_mirrored_ ? (width_ - 1) * slots : 0) +
           math::border_index(y, args_.height, args_.border) * args_.source[0].row_stride;
  }

  [[nodiscard]] PIXFUSE_INLINE int term_of(int sum) const {
    return Sums::How::column_term(sum, args_.scaling, true);
  }

  static PIXFUSE_INLINE u32 word_of(const u8* row, int word) {
    const auto skip = static_cast<u32>(reinterpret_cast<u64>(row) % 4);
    const u32* const aligned = reinterpret_cast<const u32*>(row - skip) + word;
    return __funnelshift_r(__ldg(aligned), __ldg(aligned + 1), 8 * skip);
  }

  PIXFUSE_INLINE void sum_words(const AxisLine& line, int first, int end, s16* terms) const {
    const int taps = args_.filter.resample.taps[0];
    int sums[Spec::words][4] = {};
    PIXFUSE_NO_UNROLL
    for (int tap = 0; tap < taps; tap += 2) {
      const int next = lesser(tap + 1, taps - 1);
      const u32 weights = __byte_perm(line.weight(tap), next > tap ? line.weight(next) : 0, 0x5410);
      const u8* const upper = source_row(line.first + tap);
      const u8* const lower = source_row(line.first + next);
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::words; ++k) {
        const int word = lesser(first + k * warp_lanes, end - 1);
        const u32 one = word_of(upper, word);
        const u32 two = word_of(lower, word);
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; i += 2) {
          const u32 bytes = __byte_perm(one, two, i == 0 ? 0x5140 : 0x7362);
          sums[k][i] = weigh_bytes<false>(weights, bytes, sums[k][i]);
          sums[k][i + 1] = weigh_bytes<true>(weights, bytes, sums[k][i + 1]);
        }
      }
    }
    PIXFUSE_UNROLL
    for (int k = 0; k < Spec::words; ++k) {
      const u32 pairs[2] = {__byte_perm(term_of(sums[k][0]), term_of(sums[k][1]), 0x5410),
                            __byte_perm(term_of(sums[k][2]), term_of(sums[k][3]), 0x5410)};
      const int word = first + k * warp_lanes;
      if (word < end) write_words<8>(pairs, reinterpret_cast<u8*>(terms + 4 * word));
    }
  }

  PIXFUSE_INLINE void sum_byte(const AxisLine& line, int byte, s16* terms) const {
    int sum = 0;
    PIXFUSE_UNROLL_BY(4)
    for (int tap = 0; tap < args_.filter.resample.taps[0]; ++tap)
      sum += line.weight(tap) * __ldg(source_row(line.first + tap) + byte);
    terms[byte] = static_cast<s16>(term_of(sum));
  }

  template <int Count>
  PIXFUSE_INLINE void sum_column(int x) const {
    const math::Edge border = args_.border;
    PIXFUSE_NO_UNROLL
    for (int row = 0; row < rows_; row += Count) {
      Sums::template sum_across<Count>(args_, x, top_ + row, [&](int i, int column) {
        column = math::border_index(column, width_, border);
        const s16* const pixel =
            terms_of(row + i) + (is_mirrored_ ? width_ - 1 - column : column) * slots;
        typename Sums::Terms terms;
        PIXFUSE_UNROLL
        for (int s = 0; s < slots; ++s) terms.slot[s] = pixel[s];
        return terms;
      });
    }
  }

  const Arguments& args_;
  bool is_mirrored_;
  int width_;
  int span_;
  int rows_;
  int top_;
};

template <class Spec>
PIXFUSE_INLINE void resample_rows(const Arguments& __restrict__ args) {
  const RowResampler<Spec> block(args);
  block.sum_down();
  __syncthreads();
  block.sum_across();
}

}  // namespace pixfuse::kernels
