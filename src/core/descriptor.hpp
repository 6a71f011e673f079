#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace pixfuse::detail {

/// An open file.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  /// A copy of the descriptor that a name such as /dev/stdout stands for. Opening that name again
  /// would lose the position in a file, and fails for a socket. A file that is named by its number,
  /// as in /dev/fd/3, is an ordinary one.
  static std::optional<Descriptor> inherited(const std::filesystem::path& path);

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  /// Network file systems report a failed write only here.
  bool close();

  /// After a read or a write that failed: whether to try again. Waits for a pipe that doesn't
  /// block.
  [[nodiscard]] bool should_retry(bool is_writing) const;

 private:
  int number_;
};

/// Reports errno, as in "can't open it: No such file or directory".
[[noreturn]] void fail_access(std::string_view action);

}  // namespace pixfuse::detail
