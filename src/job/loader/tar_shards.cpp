#include <algorithm>
#include <array>
#include <charconv>

#include <pixfuse/dataset.hpp>
#include <pixfuse/io.hpp>

#include "base/thread_pool.hpp"
#include "job/loader/tar.hpp"
#include "job/naming.hpp"

namespace pixfuse {
namespace detail::io {
namespace {

struct ShardItem {
  std::string key;
  std::optional<TarMember> picture = {};  // Its name is only what follows the key.
  std::int64_t label = -1;
  std::string failure = {};
};

struct Shard {
  std::filesystem::path path;
  std::vector<ShardItem> items = {};
  std::size_t first_index = 0;
};

void read_label(Input& archive, const TarMember& member, ShardItem& item) {
  std::array<std::uint8_t, 32> bytes{};
  const std::size_t count = archive.copy(
      member.offset,
      std::span(bytes).first(std::min<std::uint64_t>(member.size_bytes, bytes.size())));
  std::string_view text = text_of(Bytes(bytes).first(count));
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), item.label);
  if (error != std::errc() || end != text.data() + text.size() || member.size_bytes > bytes.size())
    item.failure = fmt::format("its label is '{}'; it must be a whole number", printable(text));
}

void add_member(Input& archive, TarMember member, std::vector<ShardItem>& items) {
  const std::size_t own_name = member.name.find_last_of('/') + 1;
  const std::size_t dot = member.name.find('.', own_name);
  // A name that starts with a dot is hidden, as the resource forks that macOS adds are.
  if (dot == std::string::npos || dot == own_name) return;
  if (items.empty() || items.back().key != member.name.substr(0, dot))
    items.push_back({member.name.substr(0, dot)});
  ShardItem& item = items.back();
  member.name = member.name.substr(dot);
  if (member.name == ".cls") return read_label(archive, member, item);
  // A second extension, as in .mask.png, marks a picture that only goes with the item's own.
  const auto dots = [](const TarMember& one) { return std::ranges::count(one.name, '.'); };
  const bool is_ascii =
      std::ranges::all_of(member.name, [](char c) { return c > ' ' && c <= '~'; });
  if (is_ascii && member.name != ".npy" &&
      file_kind_by_name("name" + member.name) != FileKind::other &&
      (!item.picture || dots(member) < dots(*item.picture)))
    item.picture = std::move(member);
}

void index_shard(Shard& shard) {
  Input archive(shard.path);
  try {
    for_each_tar_member(
        archive, [&](TarMember member) { add_member(archive, std::move(member), shard.items); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt_file) throw;
    if (shard.items.empty())
      fail(ErrorCode::unsupported_format,
           "it isn't a tar file; a compressed shard must be unpacked first");
    // The last item may lack members, and it stands for all that is lost.
    shard.items.back().failure = error.what();
  }
}

Record record_of(const Shard& shard, const ShardItem& item) {
  Record record{.label = item.label,
                .name = fmt::format("{}: {}", path_text(shard.path), item.key),
                .failure = item.failure};
  if (item.picture) {
    record.picture = {shard.path, item.picture->offset, item.picture->size_bytes};
    record.name += item.picture->name;
  } else if (record.failure.empty()) {
    record.failure = "it has no picture";
  }
  return record;
}

Dataset index_shards(std::span<const std::filesystem::path> paths, int threads) {
  check_threads(threads);
  const auto shards = std::make_shared<std::vector<Shard>>();
  for (const std::filesystem::path& path : paths) shards->push_back({path});
  parallel_ranges(shards->size(), 1, thread_count(threads),
                  [&](std::size_t i, std::size_t /*end*/) {
                    naming_file(paths[i], [&] { index_shard((*shards)[i]); });
                  });
  Dataset dataset;
  for (Shard& shard : *shards)
    shard.first_index = std::exchange(dataset.size, dataset.size + shard.items.size());
  dataset.read = [shards](std::span<const std::size_t> indices) {
    Records records;
    records.list.reserve(indices.size());
    for (const std::size_t index : indices) {
      const Shard& shard =
          *std::prev(std::ranges::upper_bound(*shards, index, {}, &Shard::first_index));
      records.list.push_back(record_of(shard, shard.items.at(index - shard.first_index)));
    }
    return records;
  };
  if (dataset.size == 0)
    fail(ErrorCode::invalid_argument, "the {} shards have no items", paths.size());
  return dataset;
}

}  // namespace
}  // namespace detail::io

Dataset tar_shards(std::span<const std::filesystem::path> shards, int threads) {
  return detail::reporting_allocation_failure(
      [&] { return detail::io::index_shards(shards, threads); });
}

}  // namespace pixfuse
