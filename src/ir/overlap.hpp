#pragma once

#include <cstdint>
#include <vector>

#include "image/view.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail {

/// Whether writing the output could destroy pixels of an input that are still to be read.
/// `in_strips` says that stages which follow on from each other run at the same time.
bool needs_copy(const Binding& binding, PictureId input, bool in_strips);

/// Finds out whether the items of a batch may run in any order, from where their views lie.
class OverlapCheck {
 public:
  void add(const Binding& item, std::size_t number);
  void add(const OverlapCheck& more);

  /// Whether one item's output may share a byte with a view of another, so that their order
  /// matters.
  bool items_meet();

 private:
  // The memory of one plane of an item's view.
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
