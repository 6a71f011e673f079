#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::detail::cuda {

/// Compiled kernels, kept between runs. It only saves time, so it reports no failure: an entry that
/// can't be read or trusted is a miss, and one that can't be written is dropped.
class DiskCache {
 public:
  static constexpr std::uintmax_t default_limit_bytes = 256 << 20;

  /// An empty path turns the cache off.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t limit_bytes = default_limit_bytes)
      : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

  /// The cache in PIXFUSE_CACHE_DIR, or else in `pixfuse` in the user's cache folder.
  static DiskCache for_user();

  /// `key` is everything that the entry was made from.
  [[nodiscard]] std::optional<std::vector<std::byte>> find(std::string_view key) const;
  /// Adds an entry, and removes the least recently used ones if the cache passes its limit.
  void store(std::string_view key, std::span<const std::byte> value) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Makes the folder if need be, and says why it can't be used, or nothing if it can.
  [[nodiscard]] std::string problem() const;

  struct Entry {
    std::filesystem::file_time_type last_used;
    std::uintmax_t size_bytes;
    std::filesystem::path path;
  };
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  [[nodiscard]] bool is_trusted() const;
  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t limit_bytes_;
};

}  // namespace pixfuse::detail::cuda
