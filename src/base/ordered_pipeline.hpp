#pragma once

#include <cstdint>
#include <functional>

namespace pixfuse::detail {

/// What is left to do for an item, once those before it are done.
using LastStep = std::function<void()>;

/// Takes `count` items through three steps, of which only the middle one overlaps itself. Each item
/// stays with one worker, numbered below `workers`, so that its data stays in one cache. Rethrows
/// the first failure.
void ordered_pipeline(std::int64_t count, int workers,
                      const std::function<void(int worker, std::int64_t item)>& first,
                      const std::function<LastStep(int worker, std::int64_t item)>& middle);

}  // namespace pixfuse::detail
