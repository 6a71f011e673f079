#include "backend/cuda/runtime/compiler/disk_cache.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/fail.hpp"
#include "base/file/folder.hpp"
#include "base/file/input.hpp"
#include "base/file/output.hpp"
#include "base/file/paths.hpp"
#include "base/process.hpp"

namespace pixfuse::detail::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".kernel";

// An entry's file holds its value and then this checksum. Seeding it with the key catches a file
// under the wrong name.
XXH64_hash_t checksum(std::string_view key, std::span<const std::byte> value) {
  return XXH3_64bits_withSeed(value.data(), value.size(), XXH3_64bits(key.data(), key.size()));
}

// A process that is killed in `write_file` can leave its temporary file behind.
void remove_stale_temporary_files(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code error;
  for (const fs::path& path : paths_in(folder)) {
    if (!path_text(path.filename()).starts_with(".pixfuse-")) continue;
    if (fs::last_write_time(path, error) < long_ago && !error) fs::remove(path, error);
  }
}

}  // namespace

DiskCache DiskCache::for_user() {
  if (const auto chosen = path_in_environment("PIXFUSE_CACHE_DIR")) return DiskCache(*chosen);
  const fs::path root = user_cache_folder();
  return DiskCache(root.empty() ? root : root / "pixfuse");
}

// Whoever can write here can run code on this user's GPU.
bool DiskCache::is_trusted() const {
  return is_private_folder(folder_);
}

std::string DiskCache::problem() const {
  if (folder_.empty()) return "no folder is set";
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (!fs::is_directory(folder_, error)) return "the folder can't be made";
  if (!is_trusted()) return "the folder is another user's, or anyone may write in it";
  return can_write_in(folder_) ? "" : "the folder is read-only";
}

fs::path DiskCache::path_of(std::string_view key) const {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return folder_ / fmt::format("{:016x}{:016x}{}", hash.high64, hash.low64, extension);
}

std::optional<std::vector<std::byte>> DiskCache::find(std::string_view key) const {
  const fs::path path = path_of(key);
  std::error_code error;
  if (!is_trusted() || !fs::is_regular_file(path, error) ||
      fs::file_size(path, error) > limit_bytes_)
    return std::nullopt;
  std::vector<std::byte> bytes;
  try {
    Input input(path);
    bytes = blob_of(input.window(0, input.size()));
  } catch (const Error&) {
    return std::nullopt;
  }
  XXH64_hash_t stored = 0;
  if (bytes.size() <= sizeof stored) return std::nullopt;
  std::memcpy(&stored, &bytes[bytes.size() - sizeof stored], sizeof stored);
  bytes.resize(bytes.size() - sizeof stored);
  if (stored != checksum(key, bytes)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return bytes;
}

void DiskCache::store(std::string_view key, std::span<const std::byte> value) const {
  const XXH64_hash_t sum = checksum(key, value);
  if (value.size() + sizeof sum > allowed_file_bytes() || !problem().empty()) return;
  std::vector<std::byte> bytes(value.size() + sizeof sum);
  std::memcpy(std::ranges::copy(value, bytes.data()).out, &sum, sizeof sum);
  // `write_file` would respect a write-protected file there, follow a link and wait for a pipe.
  const fs::path path = path_of(key);
  std::error_code error;
  fs::remove(path, error);
  try {
    write_file(path, false, [&](Output& output) { output.write(bytes_of(bytes)); });
  } catch (const Error&) {
    return;
  }
  trim();
  remove_stale_temporary_files(folder_);
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> found;
  std::error_code error;
  for (const fs::path& path : paths_in(folder_)) {
    if (path.extension() != extension) continue;
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error) found.push_back({fs::last_write_time(path, error), size, path});
  }
  return found;
}

void DiskCache::trim() const {
  std::vector<Entry> newest_first = entries();
  std::ranges::sort(newest_first, std::greater(), &Entry::last_used);
  std::uintmax_t total_bytes = 0;
  std::error_code error;
  for (const Entry& entry : newest_first) {
    total_bytes += entry.size_bytes;
    if (total_bytes > limit_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace pixfuse::detail::cuda
