#pragma once

// Finds a block's item in the launch of a batch. The grid has all the blocks of the first item,
// then those of the second, and so on. Each item's arguments lie in global memory.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

/// The arguments of the item that this block works on.
PIXFUSE_INLINE const Arguments& own_item(const Arguments& all) {
  const Arguments::Filter::Batch& batch = all.filter.batch;
  // The first guess is right if every item has the same number of blocks. Otherwise a binary search
  // of the items' first blocks follows.
  u32 item = lesser(blockIdx.x / (gridDim.x / batch.count), batch.count - 1);
  if (blockIdx.x < __ldg(batch.starts + item) || blockIdx.x >= __ldg(batch.starts + item + 1)) {
    item = 0;
    for (u32 end = batch.count; end - item > 1;) {
      const u32 middle = (item + end) / 2;
      const bool is_later = __ldg(batch.starts + middle) <= blockIdx.x;
      item = select(is_later, middle, item);
      end = select(is_later, end, middle);
    }
  }
  return *reinterpret_cast<const Arguments*>(batch.items + u64{item} * batch.item_bytes);
}

}  // namespace pixfuse::kernels
