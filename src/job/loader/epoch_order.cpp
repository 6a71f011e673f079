#include "job/loader/epoch_order.hpp"

#include <numeric>
#include <utility>

#include "ir/values.hpp"
#include "plan/random_stream.hpp"

namespace pixfuse::detail::io {

EpochOrder::EpochOrder(std::size_t item_count, const LoaderOptions& options, std::uint64_t epoch)
    : item_count_(item_count),
      dealt_together_(mixes_items(options) ? 2 : 1),
      rank_(options.rank),
      world_size_(options.world_size),
      length_(length_for(item_count, options)) {
  if (!options.shuffle) return;
  shuffled_.resize(item_count);
  std::iota(shuffled_.begin(), shuffled_.end(), 0);
  RandomStream random(draw_key_of(options.seed, epoch, UINT64_MAX));
  for (std::size_t i = 1; i < item_count; ++i)
    std::swap(shuffled_[i], shuffled_[random.below(static_cast<std::int64_t>(i) + 1)]);
}

std::size_t EpochOrder::length_for(std::size_t item_count, const LoaderOptions& options) {
  const std::size_t together = mixes_items(options) && options.world_size > 1 ? 2 : 1;
  const std::size_t round = together * options.world_size;
  if (!options.drop_last) return (item_count + round - 1) / round * together;
  return item_count / round * together / options.batch_size * options.batch_size;
}

std::size_t EpochOrder::index_at(std::size_t position) const {
  const std::size_t turn = position / dealt_together_ * world_size_ + rank_;
  const std::size_t place = (turn * dealt_together_ + position % dealt_together_) % item_count_;
  return shuffled_.empty() ? place : shuffled_[place];
}

}  // namespace pixfuse::detail::io
