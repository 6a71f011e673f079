#pragma once

// The data sets that a `Loader` reads. docs/training.md is the manual.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/export.hpp>
#include <pixfuse/targets.hpp>

namespace pixfuse {

/// Where a picture file's bytes are: in a file, in a part of a file, or in memory.
struct EncodedPicture {
  std::filesystem::path path = {};
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> size_bytes = {};  ///< By default, up to the file's end.
  std::span<const std::byte> bytes = {};         ///< The picture, if `path` is empty.
};

/// One item of a data set.
struct Record {
  EncodedPicture picture = {};
  std::int64_t label = -1;
  /// A file of labels that has the picture's size. It is read with `LoadOptions::labels`.
  std::optional<EncodedPicture> mask = {};
  std::vector<Box> boxes = {};
  std::vector<Point> keypoints = {};
  /// What the list of skipped items calls it. By default that is the path, or the index.
  std::string name = {};
  /// If it isn't empty, the item is bad, for this reason.
  std::string failure = {};
};

struct Records {
  std::vector<Record> list = {};
  /// Keeps alive any memory that the records point to. The batch that is made of them has it too.
  std::shared_ptr<void> owner = {};
};

struct Dataset {
  std::size_t size = 0;
  /// Returns a record for each index. A loader's threads call it, one at a time, and what it throws
  /// reaches the caller of `Loader::next`.
  std::function<Records(std::span<const std::size_t> indices)> read = {};
  std::vector<std::string> classes = {};  ///< The name of each label, if they have names.
};

/// Lists a folder that has a folder of pictures for each class. Classes are numbered in the order
/// of their names, and the items are in torchvision's order.
PIXFUSE_API Dataset image_folder(const std::filesystem::path& root);

/// Indexes uncompressed tar files in WebDataset's layout: neighbouring members whose names agree up
/// to the first dot are one item. Its first picture is read, and its label is the number in `.cls`.
PIXFUSE_API Dataset tar_shards(std::span<const std::filesystem::path> shards, int threads = 0);

}  // namespace pixfuse
