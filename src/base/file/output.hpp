#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "base/bytes.hpp"
#include "base/file/descriptor.hpp"

namespace pixfuse::detail {

/// Bytes to write in any order.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// A hint that the file will have at least this size.
  virtual void reserve(std::uint64_t size_bytes) = 0;

  void write(Bytes bytes) { write_at(size_, bytes); }

  void write_at(std::uint64_t offset, Bytes bytes) {
    store(offset, bytes);
    size_ = std::max<std::uint64_t>(size_, offset + bytes.size());
  }

 private:
  virtual void store(std::uint64_t offset, Bytes bytes) = 0;

  std::uint64_t size_ = 0;
};

using Produce = std::function<void(Output&)>;

Blob write_memory(const Produce& produce);

/// Writes to a pipe or a device, and closes it.
void write_stream(Descriptor file, const Blob& bytes);

/// Replaces a file in one step, so that readers, failures and kills see the old bytes or the new;
/// with `sync`, so does a power cut. Keeps its permissions and follows symbolic links. A pipe or a
/// device gets nothing until all is produced. Errors leave it to the caller to name the file.
///
/// With `keeps_attribute`, the new file also gets each of the old one's extended attributes, or on
/// Windows its alternate streams, for whose value that is true. Failing to copy one is an error.
void write_file(const std::filesystem::path& path, bool sync, const Produce& produce,
                const std::function<bool(Bytes value)>& keeps_attribute = {});

}  // namespace pixfuse::detail
