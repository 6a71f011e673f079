#pragma once

#include <cstdint>
#include <functional>

namespace pixfuse::detail {

/// The last part of an item's work, which runs once every earlier item has finished.
using LastStep = std::function<void()>;

/// Processes `count` items in three phases, as in reading, computing and writing the strips of a
/// file. `first` runs for one item at a time, in order. `middle` runs for several items in
/// parallel. The `LastStep` that it returns runs for one item at a time, in order.
///
/// One worker, numbered below `workers`, does all three phases of an item, so that the item's data
/// stays in one core's cache. Rethrows the first failure.
void ordered_pipeline(std::int64_t count, int workers,
                      const std::function<void(int worker, std::int64_t item)>& first,
                      const std::function<LastStep(int worker, std::int64_t item)>& middle);

}  // namespace pixfuse::detail
