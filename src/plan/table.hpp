#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/view.hpp"

namespace pixfuse::detail {

/// Floats that a step brings with it, as a picture that never changes.
class Table {
 public:
  /// The format's samples are f32.
  Table(std::vector<float> entries, std::int32_t width, Format format)
      : entries_(std::move(entries)),
        view_(packed_view(
            width, static_cast<std::int32_t>(entries_.size() / width / channel_count(format)),
            format, Memory::host)) {
    view_.planes[0].data = entries_.data();
  }

  [[nodiscard]] const View& view() const { return view_; }

  /// The copy that `owner` has of it, which `make` makes the first time.
  void* copy_for(const void* owner, const std::function<std::shared_ptr<void>()>& make) const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& copy = copies_[owner];
    if (!copy) copy = make();
    return copy.get();
  }

 private:
  std::vector<float> entries_;
  View view_;
  mutable std::mutex mutex_;
  mutable std::map<const void*, std::shared_ptr<void>> copies_;
};

}  // namespace pixfuse::detail
