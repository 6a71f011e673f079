#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace pixfuse::detail {

/// A cache of recent values that doesn't keep them alive: a value is found only while something
/// else still holds it. If another thread has the lock, the cache is bypassed. Waiting could hang a
/// forked child, in which that thread no longer exists.
template <class Key, class Value>
class WeakCache {
 public:
  /// Returns the cached value for `key`, or else calls `make()` and remembers its result.
  template <class Make>
  std::shared_ptr<const Value> find(const Key& key, const Make& make) {
    if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
      for (const auto& [known, weak] : entries_) {
        if (auto value = known == key ? weak.lock() : nullptr) return value;
      }
    }
    std::shared_ptr<const Value> value = make();
    if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      if (entries_.size() == most_entries) entries_.erase(entries_.begin());
      entries_.emplace_back(key, value);
    }
    return value;
  }

 private:
  static constexpr std::size_t most_entries = 64;

  std::mutex mutex_;
  std::vector<std::pair<Key, std::weak_ptr<const Value>>> entries_;
};

}  // namespace pixfuse::detail
