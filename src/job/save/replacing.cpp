#include "job/save/replacing.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/ranges.h>

#include "base/fail.hpp"

namespace pixfuse::detail::io {
namespace {

namespace fs = std::filesystem;

// The hashes of the remembered files' paths. They need no lock, so a forked child can use them too.
std::array<std::atomic<std::size_t>, 1024> remembered;
std::atomic<std::size_t> remembered_count;

// The hash of a file's canonical path, or 0 if there is no such file.
std::size_t hash_of_file(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? 0 : fs::hash_value(real) | 1;
}

bool is_remembered(std::size_t hash) {
  return std::ranges::any_of(remembered, [&](const auto& known) { return known == hash; });
}

// Whether the file says more of its picture than a resolution.
bool has_description(const Metadata& loaded) {
  const SourceFile& file = *loaded.origin->file;
  const bool has_own_maximum = file.coding.max_value > 1 && file.coding.max_value != UINT8_MAX &&
                               file.coding.max_value != UINT16_MAX;
  return !loaded.icc_profile.empty() || !loaded.exif.empty() || !loaded.xmp.empty() ||
         !NativeBlocks::iptc_of(loaded).empty() || has_own_maximum ||
         std::ranges::any_of(file.losses, &Loss::is_metadata) ||
         (file.format == FileFormat::tiff && !file.blocks.empty()) ||
         (loaded.native && !loaded.native->credits.empty());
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

void remember_unless_bare(const Metadata& loaded) {
  const SourceFile& file = *loaded.origin->file;
  if (file.path.empty() || (file.losses.empty() && !has_description(loaded))) return;
  const std::size_t hash = hash_of_file(file.path);
  if (!is_remembered(hash)) remembered.at(remembered_count++ % remembered.size()) = hash;
}

void refuse_if_remembered(const fs::path& target, bool minds_metadata) {
  const std::size_t hash = remembered_count == 0 ? 0 : hash_of_file(target);
  if (hash == 0 || !is_remembered(hash)) return;
  Image again;
  try {
    again = load(target, {.lenient = true});
  } catch (const Error& error) {
    // Something that isn't a picture has taken the file's place since.
    if (error.code() == ErrorCode::out_of_memory) throw;
    return;
  }
  refuse_losses(*again.metadata().origin->file, Change::none, true);
  if (minds_metadata && has_description(again.metadata())) {
    fail(
        ErrorCode::unsupported_format,
        "replacing the file would lose its metadata, which these pixels don't have; save the image "
        "that was loaded, or a result of it, or else strip the metadata on purpose");
  }
}

}  // namespace pixfuse::detail::io
