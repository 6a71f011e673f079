#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cli {

/// Looks up files by their `identity_of`. It stores only a hash of each, since there may be
/// millions. A file whose name is empty is left out. The disk must not change while it is in use.
class FileIndex {
 public:
  using NameOf = std::function<std::string(std::size_t)>;

  FileIndex(std::size_t count, NameOf name_of_file);

  /// Gives what `identity_of` does, with far fewer system calls for names that share a folder.
  std::string identity(const std::string& name);

  /// Returns the index of the first file that has this identity, if that index is below `end`.
  std::optional<std::size_t> find(const std::string& wanted, std::size_t end = SIZE_MAX);
  /// Returns the index of the first file that is the same as file `index`, if that is an earlier
  /// one.
  std::optional<std::size_t> find_earlier(std::size_t index);

 private:
  using Entry = std::pair<std::size_t, std::size_t>;

  struct Folder {
    std::string identity;  ///< It ends with a slash.
    bool is_empty;         ///< A folder that doesn't exist is empty too.
  };

  const Folder& folder_named(const std::string& name);

  NameOf name_of_;
  std::vector<Entry> hashes_;
  std::vector<bool> repeats_hash_;
  std::map<std::string, Folder> recent_folders_;
};

}  // namespace cli
