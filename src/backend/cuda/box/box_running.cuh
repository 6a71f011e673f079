#pragma once

// The box filter of integers, for windows that outgrow shared memory, at a cost that doesn't depend
// on the radius. A window's sum along a line is the difference of two running sums, and one that
// reaches into a border follows from those within the picture. Sums may wrap along the way.
//
// Each line is cut into chunks. A thread makes the running sums of one chunk, and a later launch
// joins the chunks by summing their totals. That is done down the columns, and then across.

#include "backend/cuda/box/sums.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// The running sums of one column (`Axis` is 0) or one row (1), in scratch memory. Neighbouring
/// lines' sums lie side by side.
template <class Spec, int Axis>
class RunningLine {
  using Own = Sums<Spec>;

 public:
  PIXFUSE_INLINE RunningLine(const Arguments& args, i64 line)
      : args_(args),
        length_(Axis == 0 ? args.height : args.width),
        lines_(Axis == 0 ? args.width : args.height),
        shift_(args.filter.running.chunk_shifts[Axis]),
        first_(reinterpret_cast<Own*>(args.scratch + blockIdx.y * args.filter.running.layer_bytes) +
               line) {
    const i64 rows = args.height + 2 + (args.height >> args.filter.running.chunk_shifts[0]);
    first_ += Axis == 1 ? rows * args.width : 0;
  }

  [[nodiscard]] PIXFUSE_INLINE int chunks() const { return (length_ >> shift_) + 1; }

  /// Makes one chunk's running sums and its total. term(i) is the line's value at position `i`.
  template <class Term>
  PIXFUSE_INLINE void sum_chunk(int chunk, const Term& term) const {
    constexpr int batch = Axis == 0 ? 4 : 1;
    const int end = lesser((chunk + 1) << shift_, length_ + 1);
    Own sum{};
    for (int first = chunk << shift_; first < end; first += batch) {
      Own terms[batch];
      PIXFUSE_UNROLL
      for (int k = 0; k < batch; ++k) terms[k] = term(lesser(first + k, length_ - 1));
      PIXFUSE_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k < end) at(first + k) = sum;
        sum = sum + terms[k];
      }
    }
    before_chunk(chunk) = sum;
  }

  /// Replaces each chunk's total with the sum of those before it.
  PIXFUSE_INLINE void join_chunks() const {
    Own sum{};
    for (int chunk = 0; chunk < chunks(); ++chunk) {
      const Own total = before_chunk(chunk);
      before_chunk(chunk) = sum;
      sum = sum + total;
    }
  }

  /// `constant` is the value that a constant border has.
  [[nodiscard]] PIXFUSE_INLINE Own window(int middle, int radius, const Own& constant) const {
    return up_to(middle + radius + 1, constant) - up_to(middle - radius, constant);
  }

 private:
  [[nodiscard]] PIXFUSE_INLINE Own& at(i64 index) const { return first_[index * lines_]; }
  [[nodiscard]] PIXFUSE_INLINE Own& before_chunk(int chunk) const {
    return at(i64{length_} + 1 + chunk);
  }
  [[nodiscard]] PIXFUSE_INLINE Own before(int position) const {
    return at(position) + before_chunk(position >> shift_);
  }

  static PIXFUSE_INLINE Own times(const Own& sums, i64 count) {
    return Own::of([&](int s) { return sums.slot[s] * static_cast<typename Own::Sum>(count); });
  }

  // The sum from the line's start up to a position, which may lie in a border. It is negated for a
  // position before the start.
  [[nodiscard]] PIXFUSE_INLINE Own up_to(int position, const Own& constant) const {
    const int inside = lesser(greater(position, 0), length_);
    if (position == inside) return before(position);
    if (args_.border == math::Edge::constant)
      return before(inside) + times(constant, position - inside);
    if (args_.border == math::Edge::replicate || length_ == 1) {
      const int edge = lesser(inside, length_ - 1);
      return before(inside) + times(before(edge + 1) - before(edge), position - inside);
    }
    // A period is the line, and then for a reflection its values from `turn` back to `skipped`.
    const int skipped = args_.border == math::Edge::reflect101 ? 1 : 0;
    const int turn = length_ - skipped;
    const u32 period = args_.border == math::Edge::wrap ? length_ : 2U * turn;
    const i64 periods = position < 0 ? -i64{(-1U - position) / period} - 1 : i64{position / period};
    const i64 rest = position - periods * period;
    const auto in_period = [&](i64 count) {
      if (count <= length_) return before(static_cast<int>(count));
      return before(length_) + before(turn) - before(static_cast<int>(turn - (count - length_)));
    };
    return times(in_period(period), periods) + in_period(rest);
  }

  const Arguments& args_;
  int length_;
  int lines_;
  int shift_;
  Own* first_;
};

template <class Spec>
PIXFUSE_INLINE void box_running_down(const Arguments& args) {
  const auto x = static_cast<int>(grid_index(args) % args.width);
  const i64 chunk = grid_index(args) / args.width;
  const RunningLine<Spec, 0> column(args, x);
  if (chunk >= column.chunks()) return;
  column.sum_chunk(static_cast<int>(chunk),
                   [&](int y) { return Sums<Spec>::terms(load_pixel<Spec>(args, x, y)); });
}

template <class Spec>
PIXFUSE_INLINE void box_running_join_down(const Arguments& args) {
  if (grid_index(args) < args.width) RunningLine<Spec, 0>(args, grid_index(args)).join_chunks();
}

template <class Spec>
PIXFUSE_INLINE void box_running_across(const Arguments& args) {
  const auto y = static_cast<int>(grid_index(args) % args.height);
  const i64 chunk = grid_index(args) / args.height;
  const RunningLine<Spec, 1> row(args, y);
  if (chunk >= row.chunks()) return;
  const auto constant = Sums<Spec>::terms(flat_pixel<typename Spec::Work>(args.border_value));
  row.sum_chunk(static_cast<int>(chunk), [&](int x) {
    return RunningLine<Spec, 0>(args, x).window(y, args.radius_y, constant);
  });
}

template <class Spec>
PIXFUSE_INLINE void box_running_join_across(const Arguments& args) {
  if (grid_index(args) < args.height) RunningLine<Spec, 1>(args, grid_index(args)).join_chunks();
}

/// A warp makes a patch of eight columns and four rows, since the sums lie down the columns and the
/// target's pixels across the rows.
template <class Spec>
PIXFUSE_INLINE void box_running_store(const Arguments& args) {
  const i64 index = grid_index(args);
  const auto top = static_cast<int>(index / (i64{4} * args.width)) * 4;
  if (index >= i64{args.width} * args.height) return;
  const int rows = lesser(4, args.height - top);
  const auto within = static_cast<u32>(index - i64{top} * args.width);
  const auto x = static_cast<int>(within / rows);
  const int y = top + static_cast<int>(within % rows);
  const Sums<Spec> sums =
      RunningLine<Spec, 1>(args, y).window(x, args.radius_x, border_column_sums<Spec>(args));
  store_pixel<Spec>(args, sums.means(args), x, y);
}

}  // namespace pixfuse::kernels
