#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace pixfuse::detail {

/// Keeps a few things that were derived from the object that has it as a member. It takes no lock,
/// so it works in a forked child too. A copy starts empty, since the copy's owner may then be
/// changed.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) noexcept {}
  Memo& operator=(const Memo& other) noexcept {
    if (this != &other) clear();
    return *this;
  }
  ~Memo() { clear(); }

  /// Returns the kept `T` that `fits` accepts, or else the `std::shared_ptr` that `make` gives. All
  /// callers must ask for the same type.
  template <class T, class Fits, class Make>
  std::shared_ptr<const T> find(const Fits& fits, const Make& make) const {
    Entry* first = first_.load(std::memory_order_acquire);
    int count = 0;
    for (const Entry* entry = first; entry != nullptr; entry = entry->next.get(), ++count) {
      if (fits(*static_cast<const T*>(entry->value.get())))
        return std::static_pointer_cast<const T>(entry->value);
    }
    std::shared_ptr<const T> made = make();
    if (count >= most_entries) return made;
    auto entry = std::make_unique<Entry>(Entry{made, nullptr});
    entry->next.reset(first);
    // If another thread has added an entry meanwhile, this one is dropped.
    const bool is_added = first_.compare_exchange_strong(first, entry.get());
    [[maybe_unused]] const Entry* const listed = is_added ? entry.release() : entry->next.release();
    return made;
  }

 private:
  struct Entry {
    std::shared_ptr<const void> value;
    std::unique_ptr<Entry> next;
  };
  static constexpr int most_entries = 16;

  void clear() noexcept { const std::unique_ptr<Entry> all(first_.exchange(nullptr)); }

  mutable std::atomic<Entry*> first_ = nullptr;
};

}  // namespace pixfuse::detail
