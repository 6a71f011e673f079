#pragma once

#include <optional>
#include <span>
#include <vector>

#include <pixfuse/batch.hpp>

#include "ir/binding.hpp"

namespace pixfuse::detail {

struct CheckedBatch {
  enum class Place {
    one_gpu,  ///< Every view is the memory of `gpu`.
    cpu,
    each_its_own,  ///< Each item runs as it would alone.
  };

  std::vector<Binding> items;
  Place place = Place::cpu;
  int gpu = 0;
  bool in_turn = false;  ///< Whether the order of the items matters.
};

/// Checks and plans each item. An error names the first that is wrong.
CheckedBatch check_batch(const Pipeline& pipeline, std::span<const BatchItem> items,
                         const RunOptions& options);

}  // namespace pixfuse::detail
