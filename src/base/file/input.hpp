#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "base/buffer.hpp"
#include "base/bytes.hpp"
#include "base/file/descriptor.hpp"

namespace pixfuse::detail {

/// Bytes to read in any order. A file is read as they are asked for. A pipe is read only as far as
/// they are asked for, and kept. Errors leave it to the caller to name the file.
class Input {
 public:
  explicit Input(Bytes memory) : held_(memory), size_(memory.size()) {}
  explicit Input(const std::filesystem::path& path);

  /// Nothing more may be read.
  void close() { file_.close(); }

  /// Reads a pipe to its end.
  std::uint64_t size();

  /// At least `count` bytes from `offset`, unless the input ends sooner, and any more that are at
  /// hand. They last until the next call.
  Bytes at_least(std::uint64_t offset, std::size_t count);

  /// The same, without the more.
  Bytes window(std::uint64_t offset, std::size_t count) {
    const Bytes bytes = at_least(offset, count);
    return bytes.size() > count ? bytes.first(count) : bytes;
  }

  /// Fills `to`, unless the input ends sooner, and returns the count. Reads nothing ahead.
  std::size_t copy(std::uint64_t offset, std::span<std::uint8_t> to);

 private:
  [[nodiscard]] Bytes held_from(std::uint64_t offset) const;
  void reserve(std::size_t capacity, Bytes kept);
  void read_pipe_to(std::uint64_t end);
  std::size_t read_file(std::uint64_t offset, std::span<std::uint8_t> to);

  Descriptor file_;  // Closed once every byte is held.
  bool is_pipe_ = false;
  Buffer buffer_;
  std::size_t capacity_ = 0;
  Bytes held_;
  std::uint64_t held_offset_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace pixfuse::detail
