#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "base/bytes.hpp"
#include "base/file/descriptor.hpp"

namespace pixfuse::detail {

/// Where an encoder writes: a file or a block of memory, whose bytes may be written in any order.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// A hint that the file will have at least this size.
  virtual void reserve(std::uint64_t size_bytes) = 0;

  /// A hint that the file will have about this size, though it may have less.
  virtual void expect(std::uint64_t /*size_bytes*/) {}

  void write(Bytes bytes) { write_at(size_, bytes); }

  void write_at(std::uint64_t offset, Bytes bytes) {
    store(offset, bytes);
    size_ = std::max<std::uint64_t>(size_, offset + bytes.size());
  }

 private:
  virtual void store(std::uint64_t offset, Bytes bytes) = 0;

  std::uint64_t size_ = 0;
};

class MemoryOutput : public Output {
 public:
  void reserve(std::uint64_t size_bytes) override;
  void expect(std::uint64_t size_bytes) override { reserve(size_bytes); }

  Blob blob;

 private:
  void store(std::uint64_t offset, Bytes bytes) override;
};

/// A function that writes a file's whole content.
using Produce = std::function<void(Output&)>;

/// Calls `produce`, and returns the bytes that it wrote.
Blob write_memory(const Produce& produce);

/// Writes to a pipe or a device, and closes it.
void write_stream(Descriptor file, const Blob& bytes);

/// Writes a file, replacing any old one atomically: a reader, a failure or a killed process finds
/// either the old bytes or the new. With `sync`, that holds after a power cut too. The file keeps
/// its permissions, and symbolic links are followed. A pipe or a device gets nothing until
/// `produce` has finished. Error messages don't include the file's name; the caller adds it.
///
/// If `keeps_attribute` is given, each of the old file's extended attributes (on Windows, its
/// alternate streams) is copied if the function returns true for its value. Failing to copy one is
/// an error.
void write_file(const std::filesystem::path& path, bool sync, const Produce& produce,
                const std::function<bool(Bytes value)>& keeps_attribute = {});

}  // namespace pixfuse::detail
