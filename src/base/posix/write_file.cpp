#include "base/file/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "base/file/descriptor.hpp"

namespace pixfuse::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* access_list = "system.posix_acl_access";

// Unlike fs::canonical, this also follows a link whose target doesn't exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links && fs::is_symlink(path, error); ++link) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// A new file beside its target, which is removed unless it takes the target's place. Where the
/// file system allows, it has no name until then, so that not even a kill leaves it behind.
class TemporaryFile : public Output {
 public:
  explicit TemporaryFile(fs::path target)
      : target_(std::move(target)), folder_(target_.parent_path() / ".") {
    file_ = Descriptor(::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (file_.is_open() && ::access(link_to_file().c_str(), F_OK) == 0) return;
    const bool is_made = take_name([&](const char* name) {
      const int number = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (number >= 0) file_ = Descriptor(number);
      return number >= 0;
    });
    if (!is_made) fail_access("write in its folder");
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override {
    if (!path_.empty()) ::unlink(path_.c_str());
  }

  // The file system allocates blocks faster all at once than one write at a time.
  void reserve(std::uint64_t size_bytes) override {
    if (size_bytes >= 1 << 20)
      ::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size_bytes));
  }

  // Copies the old file's owner, group, permissions and access list. Failures are ignored, because
  // only root may give a file away, and some file systems have no permissions.
  void take_after(const struct stat& old) {
    replaces_ = true;
    [[maybe_unused]] const bool has_group = ::fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                                            ::fchown(file_.get(), -1, old.st_gid) == 0;
    ::fchmod(file_.get(), old.st_mode & 0777);
    Blob list(1 << 16);
    const ssize_t size = ::getxattr(target_.c_str(), access_list, list.data(), list.size());
    if (size > 0) {
      ::fsetxattr(file_.get(), access_list, list.data(), size, 0);
    } else {
      ::fremovexattr(file_.get(), access_list);
    }
  }

  // Copies the target's extended attributes whose values `keeps` accepts.
  void copy_attributes(const std::function<bool(Bytes)>& keeps) {
    constexpr std::size_t most_bytes = 1 << 16;
    std::string names(most_bytes, '\0');
    const ssize_t names_size = ::listxattr(target_.c_str(), names.data(), names.size());
    if (names_size < 0 && errno != ENOTSUP) fail_access("read its extended attributes");
    Blob value(names_size > 0 ? most_bytes : 0);
    for (const char* name = names.data(); name < names.data() + names_size;
         name += std::strlen(name) + 1) {
      const std::string_view text = name;
      // The access list is copied with the permissions. The other three vouch for the old file's
      // contents, and would be wrong for the new.
      if (text == access_list || text == "security.ima" || text == "security.evm" ||
          text == "security.capability")
        continue;
      const ssize_t size = ::getxattr(target_.c_str(), name, value.data(), value.size());
      const bool is_done =
          size >= 0 && (!keeps(bytes_of(value).first(size)) ||
                        ::fsetxattr(file_.get(), name, value.data(), size, 0) == 0);
      // The security policy gives a new file its own labels, which a user may not change, so
      // failing to copy those isn't an error.
      if (!is_done && !text.starts_with("security.") && !text.starts_with("system."))
        fail_access(fmt::format("keep its extended attribute {}", printable(text)));
    }
  }

  // Puts the finished file in the target's place, in one step.
  void publish(bool sync) {
    const auto link = [&](const char* name) {
      return ::linkat(AT_FDCWD, link_to_file().c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (sync && ::fsync(file_.get()) != 0) fail_access("write it");
    // A new file takes its own name at once, which locks the folder half as often. If closing it
    // fails, the destructor removes it.
    if (path_.empty() && !replaces_ && link(target_.c_str())) path_ = target_;
    if ((path_.empty() && !take_name(link)) || !file_.close()) fail_access("write it");
    if (path_ == target_) return path_.clear();
    // ext4 starts writing a file to disk when it is renamed over another, which is slow, but not
    // when the two are exchanged. The old file then has the temporary name, and the destructor
    // removes it.
    if (replaces_ &&
        ::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
      return;
    if (::rename(path_.c_str(), target_.c_str()) != 0) fail_access("write it");
    path_.clear();
  }

 private:
  void store(std::uint64_t offset, Bytes bytes) override { file_.write_all(bytes, offset); }

  [[nodiscard]] std::string link_to_file() const {
    return fmt::format("/proc/self/fd/{}", file_.get());
  }

  // Calls `make` with temporary names until it finds one that is free. Returns false on any other
  // failure.
  template <class Make>
  bool take_name(const Make& make) {
    static std::atomic<unsigned> serial{0};
    while (true) {
      fs::path path = folder_ / fmt::format(".pixfuse-{}-{}", ::getpid(), serial++);
      if (make(path.c_str())) {
        path_ = std::move(path);
        return true;
      }
      if (errno != EEXIST) return false;
    }
  }

  fs::path target_;
  fs::path folder_;
  fs::path path_;
  Descriptor file_;
  bool replaces_ = false;
};

}  // namespace

void write_file(const fs::path& path, bool sync, const Produce& produce,
                const std::function<bool(Bytes)>& keeps_attribute) {
  std::optional<Descriptor> inherited = Descriptor::inherited(path);
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // A file with no name, such as a memfd, can't be replaced.
  if (inherited || (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0))) {
    // The bytes are produced before the pipe is opened. Opening it waits for its reader, which may
    // first want to finish writing our input.
    const Blob bytes = write_memory(produce);
    return write_stream(inherited
                            ? std::move(*inherited)
                            : Descriptor(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC)),
                        bytes);
  }
  if (!exists && errno != ENOENT) fail_access("write it");
  // A rename would succeed even over a write-protected file, so the permission is checked first.
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_access("write it");

  TemporaryFile temporary(follow_links(path));
  // Attributes come first, since the permissions may not let their owner set them.
  if (exists && keeps_attribute) temporary.copy_attributes(keeps_attribute);
  if (exists) temporary.take_after(old);
  produce(temporary);
  temporary.publish(exists && sync);
}

}  // namespace pixfuse::detail
