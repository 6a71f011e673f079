#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "image/view.hpp"

namespace pixfuse::detail {

/// Numbers that a step brings with it, such as a curve or a filter's weights, held as a picture
/// that never changes.
class ConstantTable {
 public:
  /// Makes a picture for programs to fetch from. The format's samples must be f32.
  ConstantTable(std::vector<float> entries, std::int32_t width, Format format)
      : entries_(std::move(entries)),
        view_(packed_view(
            width, static_cast<std::int32_t>(entries_.size() / width / channel_count(format)),
            format, Memory::host)) {
    view_.planes[0].data = entries_.data();
  }

  /// Makes a filter's table, as one row of 1 to `max_side` words.
  explicit ConstantTable(std::vector<std::int32_t> words)
      : words_(std::move(words)),
        view_(packed_view(static_cast<std::int32_t>(words_.size()), 1, gray32f, Memory::host)) {
    view_.planes[0].data = words_.data();
  }

  [[nodiscard]] std::span<const std::int32_t> words() const { return words_; }
  [[nodiscard]] const View& view() const { return view_; }

  /// Returns what `owner` has derived from this table, such as a device copy or the weights in
  /// another layout. The first call for an owner runs `make`, and the table keeps the result.
  void* copy_for(const void* owner, const std::function<std::shared_ptr<void>()>& make) const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& copy = copies_[owner];
    if (!copy) copy = make();
    return copy.get();
  }

  /// The CPU back end's form of `copy_for`. If the lock is held, it returns a fresh result of
  /// `make` rather than wait, because in a forked child the thread that holds the lock may not
  /// exist.
  std::shared_ptr<void> copy_without_waiting(
      const void* owner, const std::function<std::shared_ptr<void>()>& make) const {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return make();
    std::shared_ptr<void>& copy = copies_[owner];
    if (!copy) copy = make();
    return copy;
  }

 private:
  std::vector<float> entries_;
  std::vector<std::int32_t> words_;
  View view_;
  mutable std::mutex mutex_;
  mutable std::map<const void*, std::shared_ptr<void>> copies_;
};

/// Returns a table of these words. Live plans with the same words share one table, and so one
/// device copy, unless the table is very large.
std::shared_ptr<const ConstantTable> shared_words(std::vector<std::int32_t> words);

}  // namespace pixfuse::detail
