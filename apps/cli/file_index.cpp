#include "file_index.hpp"

#include <algorithm>
#include <filesystem>

#include "system.hpp"

namespace cli {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

std::size_t hash_of(const std::string& identity) {
  return std::hash<std::string>()(lower_case(identity));
}

}  // namespace

FileIndex::FileIndex(std::size_t count, NameOf name_of_file)
    : name_of_(std::move(name_of_file)), repeats_hash_(count) {
  hashes_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::string name = name_of_(i); !name.empty())
      hashes_.emplace_back(hash_of(identity(name)), i);
  }
  std::ranges::sort(hashes_);
  for (std::size_t i = 1; i < hashes_.size(); ++i)
    repeats_hash_[hashes_[i].second] = hashes_[i].first == hashes_[i - 1].first;
}

std::string FileIndex::identity(const std::string& name) {
  namespace fs = std::filesystem;
  // On Windows, the last part of a name may be a short form of another, or differ from it in case.
  constexpr bool keeps_last_part = fs::path::preferred_separator == '/';
  const std::size_t start = name.rfind('/') + 1;
  const std::string last = name.substr(start);
  if (!keeps_last_part || last.empty() || last == "." || last == "..") return identity_of(name);
  const Folder& folder = folder_named(name.substr(0, start));
  std::error_code error;
  if (!folder.is_empty && fs::is_symlink(path_of(name), error)) return identity_of(name);
  return folder.identity + last;
}

const FileIndex::Folder& FileIndex::folder_named(const std::string& name) {
  constexpr std::size_t most_folders = 256;
  if (const auto known = recent_folders_.find(name); known != recent_folders_.end())
    return known->second;
  if (recent_folders_.size() == most_folders) recent_folders_.clear();
  std::string own = identity_of(name + ".");
  if (!own.ends_with('/')) own += '/';
  std::error_code error;
  const bool is_empty = std::filesystem::is_empty(path_of(own), error) ||
                        error == std::errc::no_such_file_or_directory;
  return recent_folders_.emplace(name, Folder{own, is_empty}).first->second;
}

std::optional<std::size_t> FileIndex::find(const std::string& wanted, std::size_t end) {
  for (const auto& [hash, i] :
       std::ranges::equal_range(hashes_, hash_of(wanted), {}, &Entry::first)) {
    if (i >= end) continue;
    const std::string name = name_of_(i);
    const std::string own = identity(name);
    if (own == wanted || (lower_case(own) == lower_case(wanted) && disk_ignores_case(name)))
      return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> FileIndex::find_earlier(std::size_t index) {
  if (!repeats_hash_[index]) return std::nullopt;
  return find(identity(name_of_(index)), index);
}

}  // namespace cli
