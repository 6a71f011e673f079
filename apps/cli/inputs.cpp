#include "inputs.hpp"

#include <algorithm>
#include <span>
#include <system_error>

#include <fmt/format.h>

#include "bindings.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "system.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& name) {
  std::error_code error;
  return name != "-" && fs::is_directory(path_of(name), error);
}

// Whether a file is one of the ._NAME files in which macOS keeps attributes on other systems'
// disks. They have a picture's extension, but no picture.
bool is_apple_sidecar(const std::string& name) {
  if (!name_of(path_of(name).filename()).starts_with("._")) return false;
  try {
    pf::load(path_of(name), {.max_pixels = 0});
  } catch (const pf::Error& error) {
    // With a limit of 0 pixels, a real picture is refused as soon as its header has been read.
    return error.code() != pf::ErrorCode::limit_exceeded;
  }
  return false;
}

// Removes the spaces and quotes around a listed name, unless a file with exactly that name exists.
std::string tidied(const std::string& line) {
  std::error_code error;
  if (fs::exists(path_of(line), error)) return line;
  const std::size_t first = line.find_first_not_of(" \t\"");
  if (first == std::string::npos) return {};
  return line.substr(first, line.find_last_not_of(" \t\"") + 1 - first);
}

class Finder {
 public:
  Finder(const RunArguments& arguments, const std::string& output_folder)
      : listing_{arguments.recursive, path_of(output_folder)} {
    found_.are_many = names_many(arguments);
  }

  void add(const std::string& name) {
    if (is_folder(name)) return add_folder(name);
    const fs::path path = path_of(name);
    const std::size_t kept_from = name.size() - name_of(path.filename()).size();
    std::error_code error;
    if (found_.are_many && name != "-" && !is_stream(name) && fs::is_regular_file(path, error)) {
      const pf::FileKind kind = is_apple_sidecar(name) ? pf::FileKind::other : pf::file_kind(path);
      return add_if_picture(name, kind, kept_from);
    }
    found_.files.push_back({name, kept_from});
  }

  void add_list(const std::string& list) {
    const std::size_t first = found_.files.size();
    for (const std::string& line : pf::read_file_list(input_path(list))) {
      const std::string name = tidied(line);
      if (!name.empty()) add(name == "-" ? "./-" : name);
    }
    for (InputFile& file : std::span(found_.files).subspan(first)) file.is_listed = true;
  }

  Inputs finish() {
    // A folder without pictures is an error only if no input has any, since a pattern such as
    // photos/* matches unrelated folders too.
    if (found_.files.empty())
      found_.errors.insert(found_.errors.end(), empty_folders_.begin(), empty_folders_.end());
    return std::move(found_);
  }

 private:
  // A file that isn't a picture is only counted. One that is damaged still has a picture's kind, so
  // its job fails and reports it.
  void add_if_picture(std::string name, pf::FileKind kind, std::size_t kept_from) {
    if (kind != pf::FileKind::other) {
      return found_.files.push_back(
          {std::move(name), kept_from, false, kind == pf::FileKind::unreadable_picture});
    }
    constexpr std::size_t most_named = 3;
    if (++found_.other_count <= most_named) found_.other_names.push_back(name);
  }

  void add_folder(const std::string& name) {
    const std::size_t before = found_.files.size() + found_.errors.size();
    const std::size_t kept_from = name_of(path_of(name) / "").size();
    pf::FolderListing listing = pf::list_folder(path_of(name), listing_);
    for (pf::FolderListing::File& file : listing.files)
      add_if_picture(std::move(file.name), file.kind, kept_from);
    for (const auto& [folder, error] : listing.failures)
      found_.errors.push_back(
          {folder, fmt::format("{}: can't read it: {}", folder, error.message())});
    if (found_.files.size() + found_.errors.size() > before) return;
    const bool could_recurse = listing.has_folders && !listing_.recursive;
    empty_folders_.push_back(
        {name, fmt::format("{}: the folder has no pictures{}", name,
                           could_recurse ? "; --recursive looks in its folders" : "")});
  }

  pf::ListOptions listing_;
  Inputs found_;
  std::vector<FolderError> empty_folders_;
};

}  // namespace

bool names_many(const RunArguments& arguments) {
  return arguments.files_from || arguments.inputs.size() > 1 ||
         std::ranges::any_of(arguments.inputs, is_folder);
}

Inputs find_inputs(const RunArguments& arguments, const std::string& output_folder) {
  if (std::ranges::count(arguments.inputs, "-") + (arguments.files_from == "-" ? 1 : 0) > 1)
    throw UsageError("standard input is named twice, and can be read only once");
  Finder finder(arguments, output_folder);
  for (const std::string& name : arguments.inputs) finder.add(name);
  if (arguments.files_from) finder.add_list(*arguments.files_from);
  Inputs inputs = finder.finish();
  if (!inputs.are_many && inputs.files.empty()) inputs.files.emplace_back();
  return inputs;
}

std::vector<std::string> other_inputs(const RunArguments& arguments, const pf::Pipeline& pipeline) {
  std::vector<std::string> names;
  for (const std::string& setting : arguments.pipeline.pictures)
    names.push_back(split_picture(setting).second);
  if (arguments.files_from) names.push_back(*arguments.files_from);
  for (const fs::path& file : pipeline.files()) names.push_back(name_of(file));
  return names;
}

void refuse_unreadable(const InputFile& input) {
  try {
    pf::load(path_of(input.name), {.max_pixels = 0});
  } catch (const pf::Error& error) {
    if (error.code() != pf::ErrorCode::limit_exceeded) throw;
  }
  // The header could be read, though the extension is that of an unreadable format. Only a camera's
  // raw file is like that.
  throw std::runtime_error(input.name +
                           ": the file is a camera's raw file, which pixfuse doesn't read");
}

}  // namespace cli
