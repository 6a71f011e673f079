#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/bytes.hpp"

namespace pixfuse::detail {

/// Owns an open file. Error messages don't include the file's name; the caller adds it.
class Descriptor {
 public:
#if defined(_WIN32)
  using Native = std::intptr_t;
#else
  using Native = int;
#endif

  explicit Descriptor(Native native = -1) : native_(native) {}
  Descriptor(Descriptor&& other) noexcept : native_(std::exchange(other.native_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(native_, other.native_);
    return *this;
  }
  ~Descriptor() {
    close();
  }

  /// If `path` names an inherited stream, such as /dev/stdout, returns a duplicate of its
  /// descriptor, on Windows too. Opening that name again would lose the position in a file, and
  /// would fail for a socket. A regular file that is named by its number, as in /dev/fd/3, doesn't
  /// count: it is opened like any other.
  static std::optional<Descriptor> inherited(const std::filesystem::path& path);
  static Descriptor open_to_read(const std::filesystem::path& path);

  [[nodiscard]] Native get() const {
    return native_;
  }
  [[nodiscard]] bool is_open() const {
    return native_ != -1;
  }
  /// Returns whether closing succeeded. Network file systems may report a failed write only here.
  bool close();

  /// Returns the file's size, or nothing if it can only be read in order, as a pipe can.
  [[nodiscard]] std::optional<std::uint64_t> size() const;

  // Without an offset, `read_some` and `write_all` continue from the current position.
  /// Returns how many bytes it read, which is 0 only at the end.
  [[nodiscard]] std::size_t read_some(std::span<std::uint8_t> to,
                                      std::optional<std::uint64_t> offset) const;
  void write_all(Bytes bytes, std::optional<std::uint64_t> offset) const;

 private:
  Native native_;
};

/// Throws an `Error` for the system's latest failure, as in "can't open it: No such file or
/// directory".
[[noreturn]] void fail_access(std::string_view action);

}  // namespace pixfuse::detail
