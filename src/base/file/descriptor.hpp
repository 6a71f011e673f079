#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/bytes.hpp"

namespace pixfuse::detail {

/// An open file. Errors leave it to the caller to name the file.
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

  /// A copy of the descriptor that a name such as /dev/stdout stands for, on Windows too. Opening
  /// that name again would lose the position in a file, and fails for a socket. A file that is
  /// named by its number, as in /dev/fd/3, is an ordinary one.
  static std::optional<Descriptor> inherited(const std::filesystem::path& path);
  static Descriptor open_to_read(const std::filesystem::path& path);

  [[nodiscard]] Native get() const {
    return native_;
  }
  [[nodiscard]] bool is_open() const {
    return native_ != -1;
  }
  /// Network file systems report a failed write only here.
  bool close();

  /// Nothing for what must be read in order, as a pipe is.
  [[nodiscard]] std::optional<std::uint64_t> size() const;

  // Without an offset, these go on from wherever the file or pipe has got to.
  /// Returns how many bytes it read, which is 0 only at the end.
  [[nodiscard]] std::size_t read_some(std::span<std::uint8_t> to,
                                      std::optional<std::uint64_t> offset) const;
  void write_all(Bytes bytes, std::optional<std::uint64_t> offset) const;

 private:
  Native native_;
};

/// Reports the system's latest error, as in "can't open it: No such file or directory".
[[noreturn]] void fail_access(std::string_view action);

}  // namespace pixfuse::detail
