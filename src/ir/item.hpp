#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "image/view.hpp"
#include "ir/plan.hpp"

namespace pixfuse::detail {

/// One run of a batch.
struct Item {
  std::shared_ptr<const Plan> plan;
  Views views;
  /// If the plan was made for an input of another size, the weights in place of its resizing's.
  std::optional<Resampling> resizing = {};
};

/// Where the caller's views of some items lie.
class OverlapCheck {
 public:
  void add(const Item& item, std::size_t number);
  void add(const OverlapCheck& more);

  /// Whether one item's output may share a byte with a view of another, so that their order
  /// matters.
  bool items_meet();

 private:
  // A plane.
  struct Rows {
    Extent extent;
    std::uintptr_t pitch_bytes;  // 0 unless each row ends before the next begins.
    std::uintptr_t row_bytes;
    std::size_t item;
  };

  static bool may_meet(const Rows& a, const Rows& b);

  std::vector<Rows> written_;
  std::vector<Rows> read_;
};

}  // namespace pixfuse::detail
