#include <pixfuse/listing.hpp>

#include <algorithm>

#include "base/file/folder.hpp"
#include "base/file/paths.hpp"
#include "base/file/text.hpp"
#include "job/naming.hpp"

namespace pixfuse {
namespace {

// Appends the files in `folder`, and if asked, those below it. Returns whether it has folders.
bool add_folder_to(FolderListing& listing, const std::filesystem::path& folder,
                   const ListOptions& options) {
  namespace fs = std::filesystem;
  const auto first = std::ssize(listing.files);
  std::vector<fs::path> folders;
  std::error_code error;
  for (const detail::FolderEntry& entry : detail::entries_in(folder, error)) {
    if (entry.name.starts_with('.')) continue;
    const fs::path path = folder / entry.name;
    std::error_code ignored;
    const fs::file_type own_type =
        entry.type != fs::file_type::unknown ? entry.type : symlink_status(path, ignored).type();
    const bool is_link = own_type == fs::file_type::symlink;
    const fs::file_status target = is_link ? status(path, ignored) : fs::file_status(own_type);
    if (is_directory(target)) {
      if (!is_link && !equivalent(path, options.skipped_folder, ignored))
        folders.push_back(path / "");
    } else if (!is_other(target)) {
      // A broken link is listed, so that the attempt to read it reports the missing picture.
      listing.files.push_back({detail::path_text(path), file_kind(path)});
    }
  }
  if (error) listing.failures.push_back({detail::path_text(folder), error});
  std::ranges::sort(listing.files.begin() + first, listing.files.end(), {},
                    &FolderListing::File::name);
  if (options.recursive) {
    std::ranges::sort(folders, {}, detail::path_text);
    for (const fs::path& inner : folders) add_folder_to(listing, inner, options);
  }
  return !folders.empty();
}

}  // namespace

FolderListing list_folder(const std::filesystem::path& folder, const ListOptions& options) {
  return detail::reporting_allocation_failure([&] {
    FolderListing listing;
    listing.has_folders = add_folder_to(listing, folder / "", options);
    return listing;
  });
}

std::vector<std::string> read_file_list(const std::filesystem::path& list) {
  using namespace std::string_view_literals;
  return detail::io::naming_file(list, [&] {
    detail::Input input(list);
    std::string text;
    detail::read_text(input, [&](std::string_view piece) { text += piece; });
    const std::string_view ends = text.find('\0') != std::string::npos ? "\0"sv : "\r\n"sv;
    std::vector<std::string> names;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find_first_of(ends, start), text.size());
      if (end > start) names.push_back(text.substr(start, end - start));
    }
    return names;
  });
}

}  // namespace pixfuse
