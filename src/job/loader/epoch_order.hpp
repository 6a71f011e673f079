#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <pixfuse/loader.hpp>

namespace pixfuse::detail::io {

/// The items that one rank takes in one epoch. A position counts that rank's items.
///
/// All ranks shuffle alike, and deal the items out in turn. If items are mixed, they are dealt in
/// pairs, so an item's partner depends neither on the batch size nor on the number of ranks.
class EpochOrder {
 public:
  EpochOrder(std::size_t item_count, const LoaderOptions& options, std::uint64_t epoch);

  /// How many positions an epoch has.
  static std::size_t length_for(std::size_t item_count, const LoaderOptions& options);

  [[nodiscard]] std::size_t length() const { return length_; }
  /// The index in the data set of the item at a position. Positions past the end start again.
  [[nodiscard]] std::size_t index_at(std::size_t position) const;
  static std::size_t partner_of(std::size_t position) { return position ^ 1; }

 private:
  std::vector<std::size_t> shuffled_;  // Empty if the items keep their order.
  std::size_t item_count_;
  std::size_t dealt_together_;
  std::size_t rank_;
  std::size_t world_size_;
  std::size_t length_;
};

inline bool mixes_items(const LoaderOptions& options) {
  return options.mixup > 0 || options.cutmix > 0;
}

}  // namespace pixfuse::detail::io
