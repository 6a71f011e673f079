#pragma once

// The box filter of floats, for windows that outgrow shared memory, in a number of passes that
// grows with the logarithm of the radius. It sums down a group of columns at a time, and then along
// a group of rows at a time. In every launch a thread makes the sums of one pixel.
//
// Level 0, in scratch memory, holds a group's lines with their borders. Each value of level k + 1
// is the sum of 16 values of level k, and so covers 16 times as many pixels. A window takes up to
// 15 values from each level.

#include "backend/cuda/box/sums.cuh"
#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

PIXFUSE_INLINE u32 tree_item(const Arguments& args) {
  return block_index(args) * blockDim.x + threadIdx.x;
}

/// The start of a level. The levels follow the column sums in scratch memory.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>* tree_level(const Arguments& args, int level) {
  return &column_sums<Spec>(args, 0, args.height) + i64{level} * args.filter.passes.level_size;
}

/// Sums a window in the order that `BoxFilter` fixes. get(level, position) gives the sum of the
/// 16^level values from that position of the window on.
template <class Get>
PIXFUSE_INLINE auto tree_window(int radius, const Get& get) {
  const int window = 2 * radius + 1;
  auto sum = get(0, 0);
  for (int level = 0, unit = 1; unit <= window; ++level, unit *= 16) {
    const int digit = window / unit % 16;
    const auto value = [&](int i) { return get(level, window % unit + i * unit); };
    if ((digit & 1) != 0 && level > 0) sum = sum + value(0);
    if ((digit & 2) != 0) sum = sum + tree_sum<2>(value, digit % 2);
    if ((digit & 4) != 0) sum = sum + tree_sum<4>(value, digit % 4);
    if ((digit & 8) != 0) sum = sum + tree_sum<8>(value, digit % 8);
  }
  return sum;
}

template <class Spec>
PIXFUSE_INLINE Sums<Spec> tree_window_at(const Arguments& args, int radius, u32 first) {
  return tree_window(radius, [&](int level, int position) {
    return tree_level<Spec>(args, level)[first + position * args.filter.passes.step];
  });
}

template <class Spec>
PIXFUSE_INLINE void box_tree_load_columns(const Arguments& args) {
  const u32 item = tree_item(args);
  if (item >= args.filter.passes.count) return;
  const int x = args.filter.passes.first_line + static_cast<int>(item % args.filter.passes.step);
  const int y = static_cast<int>(item / args.filter.passes.step) - args.radius_y;
  tree_level<Spec>(args, 0)[item] =
      Sums<Spec>::terms(load_pixel<Spec>(args, x, math::border_index(y, args.height, args.border)));
}

/// Makes one level from the level below it.
template <class Spec>
PIXFUSE_INLINE void box_tree_grow(const Arguments& args) {
  const u32 item = tree_item(args);
  if (item >= args.filter.passes.count) return;
  const Sums<Spec>* const below = tree_level<Spec>(args, args.filter.passes.level - 1) + item;
  const u32 gap = args.filter.passes.step << (4 * (args.filter.passes.level - 1));
  tree_level<Spec>(args, args.filter.passes.level)[item] =
      tree_sum<16>([&](int i) { return below[i * gap]; }, 0);
}

template <class Spec>
PIXFUSE_INLINE void box_tree_sum_columns(const Arguments& args) {
  const u32 item = tree_item(args);
  if (item >= args.filter.passes.count) return;
  const int x = args.filter.passes.first_line + static_cast<int>(item % args.filter.passes.step);
  column_sums<Spec>(args, x, static_cast<int>(item / args.filter.passes.step)) =
      tree_window_at<Spec>(args, args.radius_y, item);
}

template <class Spec>
PIXFUSE_INLINE void box_tree_load_rows(const Arguments& args) {
  const u32 item = tree_item(args);
  if (item >= args.filter.passes.count) return;
  const u32 padded_width = args.width + 2 * args.radius_x;
  const int x = math::border_index(static_cast<int>(item % padded_width) - args.radius_x,
                                   args.width, args.border);
  const int y = args.filter.passes.first_line + static_cast<int>(item / padded_width);
  tree_level<Spec>(args, 0)[item] =
      x == math::outside ? border_column_sums<Spec>(args) : column_sums<Spec>(args, x, y);
}

template <class Spec>
PIXFUSE_INLINE void box_tree_sum_rows(const Arguments& args) {
  const u32 item = tree_item(args);
  if (item >= args.filter.passes.count) return;
  const u32 row = item / args.width;
  const Sums<Spec> sums = tree_window_at<Spec>(args, args.radius_x, item + row * 2 * args.radius_x);
  store_pixel<Spec>(args, sums.means(args), static_cast<int>(item % args.width),
                    args.filter.passes.first_line + static_cast<int>(row));
}

}  // namespace pixfuse::kernels
