#pragma once

// Warps by a matrix. A block makes a tile of the result, `Spec::span` columns wide. It first loads
// the rectangle of the source that the tile reads, if that fits shared memory, and otherwise
// gathers each pixel's taps. A thread makes some rows of one column.

#include "backend/cuda/kernels/pixel_store.cuh"
#include "backend/cuda/warp/gather_taps.cuh"
#include "backend/cuda/warp/source_box.cuh"

namespace pixfuse::kernels {

/// The block's tile, and the thread's part of it.
template <class Spec>
struct WarpTile {
  static constexpr int warps = Spec::threads / warp_lanes;
  static constexpr int strips = Spec::span / warp_lanes;
  static constexpr int step = warps / strips;  ///< From one of a thread's rows to the next.

  PIXFUSE_INLINE explicit WarpTile(const Arguments& args)
      : left(static_cast<int>(block_index(args) % args.tiles_across) * Spec::span),
        top(static_cast<int>(block_index(args) / args.tiles_across) * args.filter.warp.rows),
        right(lesser(left + Spec::span, args.result_width)),
        bottom(lesser(top + args.filter.warp.rows, args.result_height)),
        strip(left + uniform_warp_index() % strips * warp_lanes),
        x(lesser(strip + lane_index(), right - 1)),
        y(top + uniform_warp_index() / strips) {}

  int left;
  int top;
  int right;
  int bottom;
  int strip;  ///< The column of the warp's first lane.
  int x;      ///< The thread's first pixel.
  int y;
};

/// Finds the places of a thread's pixels in turn, under an affine matrix.
template <class Spec>
class AffineFinder {
 public:
  PIXFUSE_INLINE AffineFinder(const Arguments& args, const WarpTile<Spec>& tile, u8* /*memory*/)
      : matrix_(args.filter.warp.mapping.fixed) {
    const auto find = [&](int axis, u64& own, int& least, int& most) {
      const i64* const m = matrix_ + 3 * axis;
      const auto at = [&](u32 x, u32 y) {
        return u64{x} * m[0] + u64{y} * m[1] + m[2] + (1 << 15);
      };
      own = at(tile.x, tile.y);
      least = static_cast<int>((at(tile.left, tile.top) + args.filter.warp.extents[axis][0]) >> 32);
      most = static_cast<int>((at(tile.left, tile.top) + args.filter.warp.extents[axis][1]) >> 32);
    };
    find(0, x_, bounds.left, bounds.right);
    find(1, y_, bounds.top, bounds.bottom);
  }

  /// From now on, `next_in_box` counts from this column and row.
  PIXFUSE_INLINE void enter_box(u32 left, u32 top) {
    x_ -= u64{left} << 32;
    y_ -= u64{top} << 32;
  }

  PIXFUSE_INLINE Spot next_in_box() { return next(); }

  PIXFUSE_INLINE Spot next() {
    const Spot spot{static_cast<int>(x_ >> 32), static_cast<int>(y_ >> 32),
                    static_cast<int>(static_cast<u32>(x_) >> 16),
                    static_cast<int>(static_cast<u32>(y_) >> 16)};
    x_ += u64{WarpTile<Spec>::step} * matrix_[1];
    y_ += u64{WarpTile<Spec>::step} * matrix_[4];
    return spot;
  }

  Bounds bounds = {};

 private:
  const i64* matrix_;
  // The places, as `math::fine_affine_places` gives them. Past the last row they may wrap.
  u64 x_ = 0;
  u64 y_ = 0;
};

/// Does `AffineFinder`'s job under a projective matrix. The whole block must make one. It keeps the
/// tile's bounds in `memory`, and then the runs that cross the tile.
template <class Spec>
class ProjectiveFinder {
  using Run = math::ProjectiveRun;
  static constexpr int runs_across = ceil_div(Spec::span, Run::length) + 1;

 public:
  PIXFUSE_INLINE ProjectiveFinder(const Arguments& args, const WarpTile<Spec>& tile, u8* memory)
      : matrix_(args.filter.warp.mapping.matrix),
        x_(tile.x + args.filter.warp.mapping.origin_x),
        y_(tile.y + args.filter.warp.mapping.origin_y) {
    const math::Mapping& mapping = args.filter.warp.mapping;
    auto* const shared = reinterpret_cast<Bounds*>(memory);
    auto* const runs = reinterpret_cast<Run*>(shared + 1);
    const int left = tile.left + mapping.origin_x;
    const int last = tile.right - 1 + mapping.origin_x;
    const int origin = left & -Run::length;
    constexpr int far = math::farthest_place + 1;
    if (thread_index() == 0) *shared = {far, far, -far, -far};
    __syncthreads();
    PIXFUSE_NO_UNROLL
    for (int i = thread_index(); i < (tile.bottom - tile.top) * runs_across; i += Spec::threads) {
      const int first = origin + i % runs_across * Run::length;
      const int y = tile.top + mapping.origin_y + i / runs_across;
      if (first > last) continue;
      const Run run = runs[i] = Run(matrix_, Run::middle_of(first), y);
      // A gentle run's places lie between those of its ends, but for their rounding.
      Bounds own{-far, -far, far, far};
      if (run.is_gentle) {
        const Spot a = Spot::at(run.gentle_at(greater(first, left)));
        const Spot b = Spot::at(run.gentle_at(lesser(first + Run::length - 1, last)));
        own = {lesser(a.column, b.column) - 1, lesser(a.row, b.row) - 1,
               greater(a.column, b.column) + 1, greater(a.row, b.row) + 1};
      }
      atomicMin(&shared->left, own.left);
      atomicMin(&shared->top, own.top);
      atomicMax(&shared->right, own.right);
      atomicMax(&shared->bottom, own.bottom);
    }
    __syncthreads();
    bounds = *shared;
    run_ = runs + (tile.y - tile.top) * runs_across + static_cast<u32>(x_ - origin) / Run::length;
  }

  PIXFUSE_INLINE void enter_box(u32 left, u32 top) {
    box_x_ = left << 16;
    box_y_ = top << 16;
  }

  /// In a box, every run is gentle, and 32 bits hold a place.
  PIXFUSE_INLINE Spot next_in_box() {
    const math::Places places = run_->gentle_at(x_);
    run_ += WarpTile<Spec>::step * runs_across;
    return Spot::at({static_cast<u32>(places.x) - box_x_, static_cast<u32>(places.y) - box_y_});
  }

  PIXFUSE_INLINE Spot next() {
    const Spot spot = Spot::at(run_->at(matrix_, x_, y_));
    run_ += WarpTile<Spec>::step * runs_across;
    y_ += WarpTile<Spec>::step;
    return spot;
  }

  Bounds bounds = {};

 private:
  const double* matrix_;
  const Run* run_ = nullptr;
  int x_;
  int y_;
  u32 box_x_ = 0;
  u32 box_y_ = 0;
};

template <class Spec>
PIXFUSE_INLINE void warp(const Arguments& args) {
  constexpr bool is_affine =
      static_cast<math::Mapping::Kind>(Spec::mapping) == math::Mapping::Kind::affine;
  using Finder = typename Choose<is_affine, AffineFinder<Spec>, ProjectiveFinder<Spec>>::Type;
  using Tile = WarpTile<Spec>;
  const Tile tile(args);
  u8* const memory = shared_memory() + Tile::warps * Spec::staging_bytes;
  Finder finder(args, tile, memory + args.filter.warp.box_rows * args.filter.warp.box_pitch);
  const SourceBox<Spec> box(args, finder.bounds, memory);
  const bool is_blank = box.is_blank();
  const bool is_boxed = !is_blank && box.fits();
  if (is_boxed) box.load();
  if (tile.strip >= tile.right) return;

  const PixelStore<Spec> store(args, shared_memory(), tile.strip, tile.right);
  if (is_boxed) {
    finder.enter_box(box.left(), box.top());
    PIXFUSE_UNROLL_BY(Spec::at_once)
    for (int y = tile.y; y < tile.bottom; y += Tile::step)
      store(box.pixel(finder.next_in_box()), y);
    return;
  }
  PIXFUSE_NO_UNROLL
  for (int y = tile.y; y < tile.bottom; y += Tile::step) {
    store(
        is_blank ? Interpolator<Spec>::blank(args) : TapGatherer<Spec>::pixel(args, finder.next()),
        y);
  }
}

}  // namespace pixfuse::kernels
