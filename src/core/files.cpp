#include "core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace pixfuse::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_access(const fs::path& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorCode::file_access, "{}: can't {}: {}", path.string(), action, cause);
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  /// Network file systems report a failed write only here.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

bool write_all(const Descriptor& file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

// Unlike fs::canonical, this also follows a link whose target doesn't exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links && fs::is_symlink(path, error); ++link) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// A new file beside its target, which is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(fs::path target) : target_(std::move(target)), file_(create()) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!path_.empty()) ::unlink(path_.c_str());
  }

  [[nodiscard]] const Descriptor& file() const { return file_; }

  bool publish() {
    if (!file_.close() || ::rename(path_.c_str(), target_.c_str()) != 0) return false;
    path_.clear();
    return true;
  }

 private:
  int create() {
    static std::atomic<unsigned> serial{0};
    while (true) {
      fs::path path = target_.parent_path() / fmt::format(".pixfuse-{}-{}", ::getpid(), serial++);
      const int number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (number >= 0) path_ = std::move(path);
      if (number >= 0 || errno != EEXIST) return number;
    }
  }

  fs::path target_;
  fs::path path_;
  Descriptor file_;
};

}  // namespace

std::vector<std::byte> read_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) fail_access(path, "open it");
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorCode::file_access, "{}: is a folder; name a file in it", path.string());
  }
  constexpr std::size_t spare_bytes = 1 << 16;
  std::vector<std::byte> bytes(static_cast<std::size_t>(status.st_size) + spare_bytes);
  std::size_t size = 0;
  while (true) {
    if (size == bytes.size()) bytes.resize(2 * size);
    const ssize_t count = ::read(file.get(), bytes.data() + size, bytes.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_access(path, "read it");
    if (count > 0) size += count;
  }
  bytes.resize(size);
  return bytes;
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_access(path, "write it");
  if (exists && !S_ISREG(old.st_mode)) {
    Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file.is_open() || !write_all(file, bytes) || !file.close()) fail_access(path, "write it");
    return;
  }
  // Renaming would get past a write-protected file's permissions.
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_access(path, "write it");

  Draft draft(follow_links(path));
  const Descriptor& file = draft.file();
  if (!file.is_open()) fail_access(path, "write in its folder");
  if (exists) {
    // Only root may give a file away, and some file systems have no permissions to keep.
    [[maybe_unused]] const int kept_owner = ::fchown(file.get(), old.st_uid, old.st_gid);
    ::fchmod(file.get(), old.st_mode & 0777);
  }
  // The new bytes must be on the disk before the old ones go, or a power cut could lose both.
  if (!write_all(file, bytes) || (exists && ::fsync(file.get()) != 0) || !draft.publish()) {
    fail_access(path, "write it");
  }
}

}  // namespace pixfuse::detail
