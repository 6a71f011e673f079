#pragma once

// The column sums of `box_scan`. A thread owns a run of columns, and both those and the rows that
// it sums may lie past the picture's edges.
//
// A lane that read columns past an edge pixel by pixel would hold up its whole block on every row.
// So `box_scan_copy_edges` first copies them to scratch memory, with the few columns beside them
// that can't be read as vectors. Every lane then runs the same code, from an address of its own.

#include "backend/cuda/box/byte_sums.cuh"
#include "backend/cuda/box/sums.cuh"
#include "backend/cuda/kernels/load.cuh"

namespace pixfuse::kernels {

/// The address of a column in the first row of the copied edges. Each plane has its own copy.
template <class Source>
PIXFUSE_INLINE u8* edge_address(const Arguments& args, int plane, int column) {
  return args.scratch + (plane + i64{blockIdx.y}) * args.height * args.filter.scan.edge_pitch +
         i64{column} * Source::element_bytes;
}

/// Copies the edge columns to scratch memory, a pixel to a thread. A constant border gets arbitrary
/// pixels here, which `ColumnSums` replaces.
template <class Spec>
PIXFUSE_INLINE void box_scan_copy_edges(const Arguments& args) {
  using Source = typename Spec::Source;
  using T = typename Source::Sample;
  const i64 item = grid_index(args);
  const int y = static_cast<int>(item / args.filter.scan.edge_columns);
  const int column = static_cast<int>(item % args.filter.scan.edge_columns);
  if (y >= args.height) return;
  int x = column - args.filter.scan.halo;
  if (x >= args.filter.scan.inside_begin)
    x += args.filter.scan.inside_end - args.filter.scan.inside_begin;
  const Pixel<Source> pixel =
      read_pixel<Source>(args, greater(math::border_index(x, args.width, args.border), 0), y);
  PIXFUSE_UNROLL
  for (int s = 0; s < Source::slots; ++s) {
    u8* const to = edge_address<Source>(args, s / Source::plane_slots, column) +
                   y * args.filter.scan.edge_pitch;
    reinterpret_cast<T*>(to)[s % Source::plane_slots] = static_cast<T>(pixel.slot[s]);
  }
  // An unaligned load reads past the row's last pixel, so the bytes there are cleared.
  if (Source::alignment == 16 || column > 0) return;
  const i64 row_bytes = i64{args.filter.scan.edge_columns} * Source::element_bytes;
  for (int plane = 0; plane < Source::planes; ++plane) {
    PIXFUSE_NO_UNROLL
    for (i64 byte = row_bytes; byte < args.filter.scan.edge_pitch; ++byte)
      edge_address<Source>(args, plane, 0)[y * args.filter.scan.edge_pitch + byte] = 0;
  }
}

template <class Spec>
class ColumnSums {
  static constexpr int length = Spec::length;
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using Load = RunLoad<Source, length>;
  using Terms = Sums<Spec>;

 public:
  struct Row {
    Load load;
    bool is_constant;
  };

  /// `run` counts from the start of the left halo. A run past the right halo repeats the last one,
  /// and nothing reads its sums.
  PIXFUSE_INLINE ColumnSums(const Arguments& args, int run)
      : args_(args), x_(lesser(run, args.filter.scan.runs - 1) * length - args.filter.scan.halo) {
    const bool is_inside = x_ >= args.filter.scan.inside_begin && x_ < args.filter.scan.inside_end;
    const int skipped = x_ < args.filter.scan.inside_begin
                            ? 0
                            : args.filter.scan.inside_end - args.filter.scan.inside_begin;
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Source::planes; ++plane) {
      first_[plane] = is_inside
                          ? Source::address(args.source, plane, x_, 0)
                          : edge_address<Source>(args, plane, x_ + args.filter.scan.halo - skipped);
      stride_[plane] = is_inside ? Source::plane(args.source, plane).row_stride
                                 : i64{args.filter.scan.edge_pitch};
    }
  }

  /// Starts loading the thread's run in row `y`, which may lie past an edge.
  [[nodiscard]] PIXFUSE_INLINE Row start(int y) const {
    return start_source_row(math::border_index(y, args_.height, args_.border));
  }

  PIXFUSE_INLINE void slide(Row& entering, Row& leaving) {
    const Run<Work, length> plus = finish(entering);
    const Run<Work, length> minus = finish(leaving);
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p)
      sums[p] = sums[p] + Terms::terms(plus.pixel(p)) - Terms::terms(minus.pixel(p));
  }

  /// The rows that enter and leave the window as it moves down twice: to a row, and to the next.
  struct TwoSteps {
    Row entering[2];
    Row leaving[2];
  };

  [[nodiscard]] PIXFUSE_INLINE TwoSteps start_two_steps(int y) const {
    const int lane = lane_index();
    const int row = y + lane % 2 + (lane < 2 ? args_.radius_y : -args_.radius_y - 1);
    const int found = math::border_index(row, args_.height, args_.border);
    const auto start_found = [&](int finder) {
      return start_source_row(__shfl_sync(all_lanes, found, finder));
    };
    return {{start_found(0), start_found(1)}, {start_found(2), start_found(3)}};
  }

  /// Sets `pairs` to each column's change in the first move, plus 2^16 times its change in the
  /// second. Samples must have 8 bits.
  PIXFUSE_INLINE void changes(TwoSteps& steps, Terms* pairs) const {
    const Run<Work, length> plus[] = {finish(steps.entering[0]), finish(steps.entering[1])};
    const Run<Work, length> minus[] = {finish(steps.leaving[0]), finish(steps.leaving[1])};
    PIXFUSE_UNROLL
    for (int i = 0; i < length * Work::slots; ++i) {
      const auto pair = [&](const Run<Work, length>* rows) {
        const u32 halves = __byte_perm(rows[0].word[0][i / 4], rows[1].word[0][i / 4],
                                       i % 4 < 2 ? 0x5410 : 0x7632);
        return i % 2 == 0 ? halves & 0x00ff00ff : __byte_perm(halves, 0, 0x4341);
      };
      pairs[i / Work::slots].slot[i % Work::slots] = pair(plus) - pair(minus);
    }
  }

  /// Adds the rows from `begin` up to `end` to `sums`. The whole warp must call this.
  PIXFUSE_INLINE void add_rows(int begin, int end) {
    if constexpr (Work::sample_bytes == 1 && !Terms::weighted) {
      for (; begin < end; begin += 256) {
        ByteSums<Run<Work, length>::plane_words> bytes;
        for_each_row(begin, lesser(begin + 256, end),
                     [&](const Run<Work, length>& run) { bytes.template add<1>(run.word[0]); });
        PIXFUSE_UNROLL
        for (int i = 0; i < length * Work::slots; ++i) {
          sums[i / Work::slots].slot[i % Work::slots] += unpack<u16>(bytes.holding(i), i % 4 / 2);
        }
      }
    } else {
      for_each_row(begin, end, [&](const Run<Work, length>& run) {
        PIXFUSE_UNROLL
        for (int p = 0; p < length; ++p) sums[p] = sums[p] + Terms::terms(run.pixel(p));
      });
    }
  }

  Terms sums[length] = {};

 private:
  [[nodiscard]] PIXFUSE_INLINE Row start_source_row(int y) const {
    Row row{{}, y == math::outside};
    row.load.start([&](int plane) { return first_[plane] + greater(y, 0) * stride_[plane]; });
    return row;
  }

  // Calls use(run) for each row. The whole warp must call this. Each group of loads is free of
  // branches, since the compiler would move the loads into them. So each lane works out the border
  // for one of the group's rows, and rows past `end` repeat the last and are zeroed.
  template <class Use>
  PIXFUSE_INLINE void for_each_row(int begin, int end, const Use& use) const {
    constexpr int batch = greater(Spec::load_registers / Load::registers, 1);
    PIXFUSE_NO_UNROLL
    for (int y = begin; y < end; y += batch) {
      const int found =
          math::border_index(lesser(y + lane_index(), end - 1), args_.height, args_.border);
      Row rows[batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) rows[i] = start_source_row(__shfl_sync(all_lanes, found, i));
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) {
        Run<Work, length> run = finish(rows[i]);
        PIXFUSE_UNROLL
        for (u32& word : run.word[0]) word = select(y + i < end, word, 0U);
        use(run);
      }
    }
  }

  PIXFUSE_INLINE Run<Work, length> finish(Row& row) const {
    const Run<Work, length> run = transform<typename Spec::Load, Work>(args_, row.load.finish());
    if (!Spec::has_constant_border || (!row.is_constant && x_ >= 0 && x_ + length <= args_.width))
      return run;
    return Run<Work, length>::of([&](int p) {
      const bool is_constant = row.is_constant || x_ + p < 0 || x_ + p >= args_.width;
      return is_constant ? flat_pixel<Work>(args_.border_value) : run.pixel(p);
    });
  }

  const Arguments& args_;
  int x_;
  const u8* first_[Source::planes];
  i64 stride_[Source::planes];
};

}  // namespace pixfuse::kernels
