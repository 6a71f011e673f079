#include "files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

namespace viewer {

namespace fs = std::filesystem;

std::vector<Path> list_pictures(const std::vector<Path>& files_and_folders) {
  std::vector<Path> pictures;
  for (const Path& path : files_and_folders) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw std::system_error(error, path.string());
    if (!is_directory(status)) {
      pictures.push_back(path);
      continue;
    }
    const auto first = std::ssize(pictures);
    const pf::FolderListing listing = pf::list_folder(path);
    if (!listing.failures.empty())
      throw std::system_error(listing.failures[0].error, path.string());
    for (const pf::FolderListing::File& file : listing.files) {
      if (file.kind == pf::FileKind::picture) pictures.emplace_back(file.name);
    }
    if (std::ssize(pictures) == first)
      throw std::runtime_error(fmt::format("{}: the folder has no pictures", path.string()));
  }
  return pictures;
}

Stamp stamp_of(const Path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

Path claim_output(const std::optional<Path>& input, pf::Format format) {
  const bool is_beside = input && stamp_of(*input) != Stamp{} && *input != "/dev/stdin";
  const std::string stem =
      is_beside ? (input->parent_path() / input->stem()).string() + "-pixfuse" : "pixfuse";
  const bool fits_png =
      !is_data(format) && (format.sample == pf::Sample::u8 || format.sample == pf::Sample::u16);
  for (int number = 1;; ++number) {
    Path path = fmt::format("{}{}.{}", stem, number > 1 ? fmt::format("-{}", number) : "",
                            fits_png ? "png" : "tiff");
    if (const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666); file >= 0) {
      close(file);
      return path;
    }
    if (errno != EEXIST) throw std::system_error(errno, std::generic_category(), path.string());
  }
}

}  // namespace viewer
