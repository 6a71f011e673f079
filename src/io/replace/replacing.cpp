#include "io/replace/replacing.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/ranges.h>

#include "core/fail.hpp"

namespace pixfuse::detail::io {
namespace {

namespace fs = std::filesystem;

// The hashes of those files' names. They need no lock, so a forked child can use them too.
std::array<std::atomic<std::size_t>, 1024> partly_read;
std::atomic<std::size_t> partly_read_count;

// 0 if there is no such file.
std::size_t hash_of_file(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? 0 : fs::hash_value(real) | 1;
}

bool is_partly_read(std::size_t hash) {
  return std::ranges::any_of(partly_read, [&](const auto& known) { return known == hash; });
}

}  // namespace

bool takes_place_of(const fs::path& target, const fs::path& path) {
  std::error_code error;
  if (path.empty() || !fs::is_regular_file(target, error) || !fs::equivalent(target, path, error))
    return false;
  return fs::hard_link_count(target, error) == 1 ||
         fs::canonical(target, error) == fs::canonical(path, error);
}

std::shared_ptr<const Origin> origin_replaced_by(const fs::path& target, const Metadata& metadata) {
  return metadata.origin && takes_place_of(target, metadata.origin->file->path) ? metadata.origin
                                                                                : nullptr;
}

void refuse_losses(const SourceFile& file, Change change, bool is_stripped) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string_view> lost;
  for (const Loss& loss : file.losses) {
    if (change >= loss.from && !(loss.is_metadata && is_stripped)) lost.push_back(loss.what);
  }
  if (lost.size() > most_named) {
    lost.resize(most_named);
    lost.emplace_back("more");
  }
  if (!lost.empty()) refuse_to_lose(fmt::to_string(fmt::join(lost, " and ")));
}

void refuse_to_lose(std::string_view what) {
  fail(ErrorCode::unsupported_format,
       "replacing the file would lose {}; write the result to another file (in the command, "
       "use -o)",
       what);
}

void remember_if_partly_read(const SourceFile& file) {
  if (file.path.empty() || std::ranges::all_of(file.losses, &Loss::is_metadata)) return;
  const std::size_t hash = hash_of_file(file.path);
  if (!is_partly_read(hash)) partly_read.at(partly_read_count++ % partly_read.size()) = hash;
}

void refuse_if_partly_read(const fs::path& target) {
  const std::size_t hash = partly_read_count == 0 ? 0 : hash_of_file(target);
  if (hash == 0 || !is_partly_read(hash)) return;
  Image again;
  try {
    again = load(target, {.lenient = true});
  } catch (const Error& error) {
    // Something that isn't a picture has taken the file's place since.
    if (error.code() == ErrorCode::out_of_memory) throw;
    return;
  }
  refuse_losses(*again.metadata().origin->file, Change::none, true);
}

}  // namespace pixfuse::detail::io
