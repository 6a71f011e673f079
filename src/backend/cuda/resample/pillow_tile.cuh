#pragma once

// Both passes of a resize that matches Pillow's, in one launch. A block makes a tile of results.
// The tile's size is not compiled in, so that one kernel serves a batch of any sizes.
//
// A quad is four neighbouring samples of one channel, in a word. The source goes to shared memory
// as quads along its rows, a chunk of rows at a time. A thread sums one column of results across
// for four rows, and so makes the quads that the sums down take. A result's taps may start
// anywhere in a quad, so each four are shifted out of two quads.

#include "backend/cuda/resample/pillow_sums.cuh"

namespace pixfuse::kernels {

template <class Spec>
class PillowTile {
  using Work = typename Spec::Work;
  static constexpr int slots = Work::slots;
  static constexpr int staging_bytes = Spec::threads / Spec::lanes * Spec::staging_bytes;

  struct alignas(16) QuadWeights {
    PillowWeights weights;
    int first;  // The result's first tap, counted from the tile's first source pixel.
  };

 public:
  PIXFUSE_INLINE explicit PillowTile(const Arguments& args)
      : args_(args),
        span_(args.filter.resample.span),
        rows_(args.filter.resample.rows),
        left_(static_cast<int>(block_index(args) % args.tiles_across) * span_),
        top_(static_cast<int>(block_index(args) / args.tiles_across) * rows_),
        width_(lesser(span_, args.result_width - left_)),
        height_(lesser(rows_, args.result_height - top_)),
        first_column_(AxisLine(args, 1, left_).first & -4),
        first_row_(AxisLine(args, 0, top_).first),
        quads_across_(quads_to(1, left_ + width_ - 1, first_column_)),
        quads_down_(quads_to(0, top_ + height_ - 1, first_row_)) {}

  PIXFUSE_INLINE void run() const {
    const int chunk = args_.filter.resample.chunk_quads;
    PIXFUSE_NO_UNROLL
    for (int first = 0; first < quads_down_; first += chunk) {
      const int count = lesser(chunk, quads_down_ - first);
      load_chunk(first, count);
      if (first == 0) {
        spread_weights(1, left_, width_, span_, first_column_, weights_across());
        spread_weights(0, top_, height_, rows_, first_row_, weights_down());
      }
      __syncthreads();
      sum_across(first, count);
      __syncthreads();
    }
    sum_down();
  }

 private:
  // The quads from source pixel `origin` up to the last tap of a result.
  [[nodiscard]] PIXFUSE_INLINE int quads_to(int axis, int result, int origin) const {
    return (AxisLine(args_, axis, result).first + args_.filter.resample.taps[axis] - origin + 3) >>
           2;
  }

  // The quads of weights that one result has.
  [[nodiscard]] PIXFUSE_INLINE int reach(int axis) const {
    return (args_.filter.resample.taps[axis] + 3) >> 2;
  }

  [[nodiscard]] PIXFUSE_INLINE int pitch() const { return args_.filter.resample.chunk_pitch; }

  // The parts of shared memory, in their order. Each of a chunk's vectors has a quad from each of
  // four rows. The weights that reach past the tile's quads are 0, so what they read is of no
  // account.
  static PIXFUSE_INLINE QuadWeights* weights_across() {
    return reinterpret_cast<QuadWeights*>(shared_memory() + staging_bytes);
  }
  [[nodiscard]] PIXFUSE_INLINE QuadWeights* weights_down() const {
    return weights_across() + reach(1) * span_;
  }
  [[nodiscard]] PIXFUSE_INLINE Vector<16>* chunk() const {
    return reinterpret_cast<Vector<16>*>(weights_down() + reach(0) * rows_);
  }
  [[nodiscard]] PIXFUSE_INLINE u32* sums() const {
    return reinterpret_cast<u32*>(chunk() + args_.filter.resample.chunk_quads * slots * pitch());
  }

  // Lays out the weights of `count` results, with `stride` results in each of the table's rows.
  // That is a power of two.
  PIXFUSE_INLINE void spread_weights(int axis, int first, int count, int stride, int origin,
                                     QuadWeights* table) const {
    const int shift = __ffs(stride) - 1;
    PIXFUSE_NO_UNROLL
    for (int item = thread_index(); item < reach(axis) * stride; item += Spec::threads) {
      const AxisLine line(args_, axis, first + lesser(item & (stride - 1), count - 1));
      table[item] = {PillowWeights(line, 4 * (item >> shift), args_.filter.resample.taps[axis]),
                     line.first - origin};
    }
  }

  // Pixels past the picture's edges have no weight, so they may get any value.
  PIXFUSE_INLINE void load_chunk(int first, int count) const {
    using Load = RunLoad<typename Spec::Source, 4>;
    const int rows_a_round = Spec::threads / quads_across_;
    const int quads_a_round = Spec::threads % quads_across_;
    int row = thread_index() / quads_across_;
    int quad = thread_index() % quads_across_;
    PIXFUSE_NO_UNROLL
    while (row < count) {
      const int x = first_column_ + 4 * quad;
      const auto y = [&](int i) {
        return lesser(greater(first_row_ + 4 * (first + row) + i, 0), args_.height - 1);
      };
      Load loads[4];
      if (Load::can_start(x, args_.width)) {
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i) loads[i].start(args_, x, y(i));
      } else if (x >= 0 && x < args_.width) {
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i)
          loads[i].gather(
              args_, [&](int p) { return lesser(x + p, args_.width - 1); }, y(i));
      }
      Vector<16> quads[slots];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Run<Work, 4> run = transform<typename Spec::Load, Work>(args_, loads[i].finish());
        PIXFUSE_UNROLL
        for (int s = 0; s < slots; ++s) quads[s].word[i] = gather_slot<slots>(run.word[0], s);
      }
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s) chunk()[(row * pitch() + quad) * slots + s] = quads[s];

      quad += quads_a_round;
      const bool wraps = quad >= quads_across_;
      quad -= wraps ? quads_across_ : 0;
      row += rows_a_round + (wraps ? 1 : 0);
    }
  }

  PIXFUSE_INLINE void sum_across(int first, int count) const {
    const int shift = __ffs(span_) - 1;
    const int x = thread_index() & (span_ - 1);
    if (x >= width_) return;
    PIXFUSE_NO_UNROLL
    for (int row = thread_index() >> shift; row < count; row += Spec::threads >> shift) {
      const Vector<16>* const source = chunk() + row * pitch() * slots;
      int levels[slots][4];
      weigh(weights_across() + x, span_, reach(1), levels,
            [&](int quad, int s) { return source[quad * slots + s]; });
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s) {
        sums()[((first + row) * slots + s) * span_ + x] =
            saturated_bytes(levels[s][0], levels[s][1], levels[s][2], levels[s][3]);
      }
    }
  }

  // Each group of `Spec::lanes` lanes makes a row of the tile, and each lane four pixels of it.
  PIXFUSE_INLINE void sum_down() const {
    const int run = thread_index() % Spec::lanes;
    const auto* const source =
        reinterpret_cast<const Vector<16>*>(sums()) + lesser(run, (span_ >> 2) - 1);
    constexpr int rows_a_warp = warp_lanes / Spec::lanes;
    PIXFUSE_NO_UNROLL
    for (int first = warp_index() * rows_a_warp; first < height_;
         first += Spec::threads / Spec::lanes) {
      const int y = first + lane_index() / Spec::lanes;
      int levels[slots][4];
      weigh(weights_down() + lesser(y, height_ - 1), rows_, reach(0), levels,
            [&](int quad, int s) { return source[(quad * slots + s) * (span_ >> 2)]; });
      RowStore<Spec, Spec::lanes>(args_, left_, width_, run, 0, y < height_)(
          Run<typename Spec::Result, 4>::of_samples(
              [&](int i) { return levels[i % slots][i / slots]; }),
          top_ + lesser(y, height_ - 1));
    }
  }

  // Makes four levels for each slot with one result's `count` quads of weights. at(quad, slot)
  // gives a quad for each of the four.
  template <class At>
  static PIXFUSE_INLINE void weigh(const QuadWeights* weights, int stride, int count,
                                   int (&levels)[slots][4], const At& at) {
    PillowSum totals[slots][4];
    PIXFUSE_UNROLL
    for (int i = 0; i < 4 * slots; ++i) totals[i / 4][i % 4].low = PillowSum::half;
    const QuadWeights first = weights[0];
    const int quad = first.first >> 2;
    Vector<16> earlier[slots];
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) earlier[s] = at(quad, s);
    const auto add = [&](const PillowWeights own, int k) {
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s) {
        const Vector<16> later = at(quad + k + 1, s);
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i)
          own.add(__funnelshift_r(earlier[s].word[i], later.word[i], 8 * first.first),
                  totals[s][i]);
        earlier[s] = later;
      }
    };
    // The first quad stands apart, so that the sums need no instructions to start them.
    add(first.weights, 0);
    PIXFUSE_NO_UNROLL
    for (int k = 1; k < count; ++k) add(QuadWeights(weights[k * stride]).weights, k);
    PIXFUSE_UNROLL
    for (int i = 0; i < 4 * slots; ++i)
      levels[i / 4][i % 4] = PillowSum::level_of(totals[i / 4][i % 4].total());
  }

  const Arguments& args_;
  int span_;
  int rows_;
  int left_;
  int top_;
  int width_;
  int height_;
  int first_column_;
  int first_row_;
  int quads_across_;
  int quads_down_;
};

template <class Spec>
PIXFUSE_INLINE void pillow_tile(const Arguments& __restrict__ args) {
  PillowTile<Spec>(args).run();
}

}  // namespace pixfuse::kernels
