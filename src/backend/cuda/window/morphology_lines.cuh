#pragma once

// Erosion and dilation with a large rectangle or cross. `morphology_across` finds the extremes
// along the rows, with a block for each stretch of a row. `morphology_down` then finds those down
// the columns, with a lane for each run of a few rows. For tall windows, `morphology_chunks` runs
// between them.
//
// Scratch memory holds up to three pictures: the extremes along the rows; for a cross, the work
// pixels, from which its columns are taken; and the extremes of chunks of rows, if there are any.
// The first two have an extra row, for a constant border.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/window/word_extremes.cuh"

namespace pixfuse::kernels {

PIXFUSE_INLINE u8* line_address(const Arguments& args, int picture, int y) {
  return args.scratch + (picture * (args.height + i64{1}) + y) * args.filter.lines.pitch;
}

/// Finds the extremes along one stretch of a row, in shared memory. Each round turns the extremes
/// of runs of pixels into those of runs up to four times as long, until they span the window.
template <class Spec>
class RowExtremes {
  using Work = typename Spec::Work;
  using Load = RunLoad<typename Spec::Source, Spec::length>;
  using Word = WordExtremes<Spec, 1>;
  static constexpr int pixel_bytes = Work::element_bytes;
  static constexpr int run_bytes = Spec::length * pixel_bytes;

 public:
  PIXFUSE_INLINE explicit RowExtremes(const Arguments& args)
      : args_(args),
        left_(static_cast<int>(block_index(args) % args.tiles_across) * args.filter.lines.span),
        y_(static_cast<int>(block_index(args) / args.tiles_across)),
        pixels_(ceil_div(lesser(args.filter.lines.span, args.width - left_), Spec::length) *
                Spec::length) {}

  PIXFUSE_INLINE void run() const {
    const int halo = args_.filter.lines.halo;
    u8* from = shared_memory();
    u8* to = from + (args_.filter.lines.span + 2 * halo) * pixel_bytes + 16;
    load(from);
    const int side = 2 * args_.radius_x + 1;
    // The first window starts this many bytes into the loaded stretch.
    int skip = (halo - args_.radius_x) * pixel_bytes;
    for (int width = 1;; width *= 4, skip = 0) {
      __syncthreads();
      const int wider = lesser(4 * width, side);
      const bool is_last = wider == side;
      widen(from, skip, width, wider,
            is_last ? line_address(args_, 0, y_) + i64{left_} * pixel_bytes : to);
      if (is_last) return;
      u8* const spent = from;
      from = to;
      to = spent;
    }
  }

 private:
  PIXFUSE_INLINE void load(u8* to) const {
    const int halo = args_.filter.lines.halo;
    const int y = y_ < args_.height ? y_ : math::outside;
    PIXFUSE_NO_UNROLL
    for (int i = thread_index() * Spec::length; i < pixels_ + 2 * halo;
         i += static_cast<int>(blockDim.x) * Spec::length) {
      const int x = left_ - halo + i;
      if (y != math::outside && Load::can_start(x, args_.width)) {
        Load load;
        load.start(args_, x, y);
        write_words<run_bytes>(transform<typename Spec::Load, Work>(args_, load.finish()).word[0],
                               to + i * pixel_bytes);
      }
    }
    // The pixels that can't be read as vectors are loaded singly.
    const int begin = ceil_div(Load::margin, Spec::length) * Spec::length;
    const int end = Spec::Source::dense && y != math::outside
                        ? greater(args_.width - Load::margin, 0) / Spec::length * Spec::length
                        : 0;
    const int first = left_ - halo;
    const int count = pixels_ + 2 * halo;
    const int before = lesser(greater(begin - first, 0), count);
    const int after = greater(count - greater(end - first, before), 0);
    PIXFUSE_NO_UNROLL
    for (int k = thread_index(); k < before + after; k += static_cast<int>(blockDim.x)) {
      const int i = k < before ? k : count - before - after + k;
      const Pixel<Work> pixel =
          load_pixel<Spec>(args_, math::border_index(first + i, args_.width, args_.border), y);
      PIXFUSE_UNROLL
      for (int s = 0; s < Work::slots; ++s) {
        using T = typename Work::Sample;
        reinterpret_cast<T*>(to)[i * Work::slots + s] = static_cast<T>(pixel.slot[s]);
      }
    }
    if constexpr (Spec::is_cross) keep_work_pixels(to + halo * pixel_bytes);
  }

  PIXFUSE_INLINE void keep_work_pixels(const u8* from) const {
    __syncthreads();
    u32* const kept = reinterpret_cast<u32*>(line_address(args_, 1, y_) + i64{left_} * pixel_bytes);
    for (int w = thread_index(); w < pixels_ * pixel_bytes / 4; w += static_cast<int>(blockDim.x))
      kept[w] = reinterpret_cast<const u32*>(from)[w];
  }

  // Makes the extreme of each run of `wider` pixels from four runs of `width`, which may overlap.
  PIXFUSE_INLINE void widen(const u8* from, int skip, int width, int wider, u8* to) const {
    const u32* words[4];
    u32 shifts[4];
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const u32 offset = skip + lesser(i * width, wider - width) * pixel_bytes;
      words[i] = reinterpret_cast<const u32*>(from) + offset / 4;
      shifts[i] = 8 * offset;
    }
    const int count = ceil_div((pixels_ + 2 * args_.radius_x + 1 - wider) * pixel_bytes, 4);
    PIXFUSE_UNROLL_BY(4)
    for (int w = thread_index(); w < count; w += static_cast<int>(blockDim.x)) {
      const auto read = [&](int i) {
        const u32 word = pixel_bytes % 4 == 0
                             ? words[i][w]
                             : __funnelshift_r(words[i][w], words[i][w + 1], shifts[i]);
        return Word(&word);
      };
      Word best = read(0);
      PIXFUSE_UNROLL
      for (int i = 1; i < 4; ++i) best.take(read(i));
      best.write(to + 4 * w);
    }
  }

  const Arguments& args_;
  int left_;
  int y_;
  int pixels_;  // The stretch's pixels, rounded up to whole runs.
};

template <class Spec>
PIXFUSE_INLINE void morphology_across(const Arguments& args) {
  RowExtremes<Spec>(args).run();
}

/// Finds the extremes down the columns. A lane owns a run of columns, and a warp owns a group of
/// `Spec::rows` rows, whose windows have most of their rows in common. Source rows count from the
/// top of the border. Group n's common rows start at row (n + 1) × `rows` - 1, and chunk n is the
/// extreme of the `rows` rows from there on.
template <class Spec>
class ColumnExtremes {
  static constexpr int rows = Spec::rows;
  static constexpr int run_bytes = Spec::length * Spec::Work::element_bytes;
  static constexpr int span = warp_lanes * Spec::length;
  static constexpr int source = Spec::is_cross ? 1 : 0;
  using Best = WordExtremes<Spec, run_bytes / 4>;

 public:
  PIXFUSE_INLINE explicit ColumnExtremes(const Arguments& args)
      : args_(args),
        left_(static_cast<int>(block_index(args) % args.tiles_across) * span),
        group_(static_cast<int>(block_index(args) / args.tiles_across * (blockDim.x / warp_lanes)) +
               warp_index()),
        offset_(i64{lesser(left_ / Spec::length + lane_index(), (args.width - 1) / Spec::length)} *
                run_bytes) {}

  PIXFUSE_INLINE void make_chunk() const {
    if (group_ >= args_.filter.lines.chunks) return;
    Best read[rows];
    read_rows(group_ * rows + rows - 1, rows, read);
    PIXFUSE_UNROLL
    for (int i = 1; i < rows; ++i) read[0].take(read[i]);
    if (left_ + lane_index() * Spec::length < args_.width)
      read[0].write(line_address(args_, source + 1, group_) + offset_);
  }

  PIXFUSE_INLINE void make_results() const {
    const int top = group_ * rows;
    if (top >= args_.height) return;
    Best results[rows];
    read_rows(top, rows, results);
    take_common_rows(results[rows - 1]);
    PIXFUSE_UNROLL
    for (int i = rows - 2; i >= 0; --i) results[i].take(results[i + 1]);
    Best below[rows];
    read_rows(top + 2 * args_.radius_y, rows, below);
    const RowStore<Spec> store(args_, left_, lesser(span, args_.width - left_), lane_index());
    PIXFUSE_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (i > 0) below[i].take(below[i - 1]);
      results[i].take(below[i]);
      if (top + i >= args_.height) break;
      if constexpr (Spec::is_cross)
        results[i].take(Best::at(line_address(args_, 0, top + i) + offset_));
      Run<typename Spec::Work, Spec::length> run;
      results[i].get(run.word[0]);
      store(run, top + i);
    }
  }

 private:
  // Reads `count` rows from `first` on. Further entries of `read` repeat the last of them.
  PIXFUSE_INLINE void read_rows(int first, int count, Best* read) const {
    const int found = math::border_index(first + lesser(lane_index(), count - 1) - args_.radius_y,
                                         args_.height, args_.border);
    const i64 own =
        line_address(args_, source, found == math::outside ? args_.height : found) - args_.scratch;
    PIXFUSE_UNROLL
    for (int i = 0; i < rows; ++i)
      read[i] = Best::at(args_.scratch + __shfl_sync(all_lanes, own, i) + offset_);
  }

  // Takes into `best` the rows that all the group's windows share, which run from the start of its
  // last window to the end of its first.
  PIXFUSE_INLINE void take_common_rows(Best& best) const {
    int first = group_ * rows + rows - 1;
    const int end = group_ * rows + 2 * args_.radius_y;
    const int chunks = args_.filter.lines.chunks > 0 ? (end - first) / rows : 0;
    PIXFUSE_UNROLL_BY(4)
    for (int i = 0; i < chunks; ++i)
      best.take(Best::at(line_address(args_, source + 1, group_ + i) + offset_));
    PIXFUSE_NO_UNROLL
    for (first += greater(chunks * rows, 1); first < end; first += rows) {
      Best read[rows];
      read_rows(first, end - first, read);
      PIXFUSE_UNROLL
      for (int i = 0; i < rows; ++i) best.take(read[i]);
    }
  }

  const Arguments& args_;
  int left_;
  int group_;
  i64 offset_;  // Where the lane's run starts in a row, in bytes.
};

template <class Spec>
PIXFUSE_INLINE void morphology_chunks(const Arguments& args) {
  ColumnExtremes<Spec>(args).make_chunk();
}

template <class Spec>
PIXFUSE_INLINE void morphology_down(const Arguments& args) {
  ColumnExtremes<Spec>(args).make_results();
}

}  // namespace pixfuse::kernels
