#include <algorithm>
#include <utility>

#include <pixfuse/dataset.hpp>
#include <pixfuse/io.hpp>

#include "base/file/folder.hpp"
#include "base/file/paths.hpp"
#include "job/naming.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

namespace fs = std::filesystem;

// A folder's entries that aren't hidden, each list in the order of the names. Links are followed.
struct FolderContents {
  explicit FolderContents(const fs::path& folder) {
    std::error_code error;
    for (const FolderEntry& entry : entries_in(folder, error)) {
      if (entry.name.starts_with('.')) continue;
      std::error_code ignored;
      const bool is_folder =
          entry.type == fs::file_type::directory ||
          (entry.type != fs::file_type::regular && is_directory(folder / entry.name, ignored));
      (is_folder ? folders : files).push_back(path_text(entry.name));
    }
    if (error)
      throw Error(ErrorCode::file_access,
                  fmt::format("{}: can't list it: {}", path_text(folder), error.message()), error);
    std::ranges::sort(folders);
    std::ranges::sort(files);
  }

  std::vector<std::string> folders;
  std::vector<std::string> files;
};

// The pictures of one folder.
struct Shelf {
  fs::path folder;
  std::int64_t label;
  std::vector<std::string> names;
  std::size_t first_index = 0;
};

// An array beside the pictures is more likely their features than a picture.
bool is_picture_name(const std::string& name) {
  return file_kind_by_name(path_from_text(name)) != FileKind::other && !name.ends_with(".npy");
}

// `above` lists the folders that lead here, so that a link back to one of them isn't followed.
void add_shelves(const fs::path& folder, std::int64_t label, std::vector<fs::path> above,
                 std::vector<Shelf>& shelves) {
  std::error_code ignored;
  if (std::ranges::any_of(
          above, [&](const fs::path& outer) { return equivalent(outer, folder, ignored); }))
    return;
  FolderContents contents(folder);
  std::erase_if(contents.files, std::not_fn(is_picture_name));
  if (!contents.files.empty()) shelves.push_back({folder, label, std::move(contents.files)});
  above.push_back(folder);
  for (const std::string& inner : contents.folders)
    add_shelves(folder / path_from_text(inner), label, above, shelves);
}

Dataset list_classes(const fs::path& root) {
  Dataset dataset{.classes = FolderContents(root).folders};
  const auto shelves = std::make_shared<std::vector<Shelf>>();
  for (std::size_t label = 0; label < dataset.classes.size(); ++label)
    add_shelves(root / path_from_text(dataset.classes[label]), static_cast<std::int64_t>(label),
                {root}, *shelves);
  std::ranges::sort(*shelves, {}, [](const Shelf& shelf) {
    return std::pair(shelf.label, path_text(shelf.folder));
  });
  for (Shelf& shelf : *shelves)
    shelf.first_index = std::exchange(dataset.size, dataset.size + shelf.names.size());
  if (dataset.size == 0) {
    fail(ErrorCode::invalid_argument,
         "{}: it must have a folder of pictures for each class, and has {}", path_text(root),
         dataset.classes.empty() ? "no folders" : "no pictures in its folders");
  }
  dataset.read = [shelves](std::span<const std::size_t> indices) {
    Records records;
    records.list.reserve(indices.size());
    for (const std::size_t index : indices) {
      const Shelf& shelf =
          *std::prev(std::ranges::upper_bound(*shelves, index, {}, &Shelf::first_index));
      records.list.push_back(
          {{shelf.folder / path_from_text(shelf.names.at(index - shelf.first_index))},
           shelf.label});
    }
    return records;
  };
  return dataset;
}

}  // namespace
}  // namespace detail::io

Dataset image_folder(const std::filesystem::path& root) {
  return detail::reporting_allocation_failure([&] { return detail::io::list_classes(root); });
}

}  // namespace pixfuse
