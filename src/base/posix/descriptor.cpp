#include "base/file/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>

#include "base/fail.hpp"

namespace pixfuse::detail {
namespace {

// Returns the descriptor that a name such as /dev/stdin or /dev/fd/3 stands for, or -1 for an
// ordinary file.
int descriptor_named(const std::filesystem::path& path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return -1;
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) return -1;
  const std::string name = path.filename();
  const char* const end = name.data() + name.size();
  int number = -1;
  return std::from_chars(name.data(), end, number).ptr == end ? number : -1;
}

// Returns whether a read or write that just failed should be tried again. For a non-blocking pipe,
// it first waits until the pipe is ready.
bool should_retry(int number, short event) {
  pollfd wanted{number, event, 0};
  return (errno == EAGAIN && ::poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

}  // namespace

std::optional<Descriptor> Descriptor::inherited(const std::filesystem::path& path) {
  const int number = descriptor_named(path);
  if (number < 0) return std::nullopt;
  return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0));
}

Descriptor Descriptor::open_to_read(const std::filesystem::path& path) {
  std::optional<Descriptor> standard = inherited(path);
  Descriptor file =
      standard ? std::move(*standard) : Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) fail_access("open it");
  if (S_ISDIR(status.st_mode)) fail(ErrorCode::file_access, "is a folder; name a file in it");
  return file;
}

bool Descriptor::close() {
  return !is_open() || ::close(std::exchange(native_, -1)) == 0;
}

std::optional<std::uint64_t> Descriptor::size() const {
  struct stat status {};
  // Some file systems give a size of 0 for a file that they make up as it is read.
  if (::fstat(native_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
      ::lseek(native_, 0, SEEK_CUR) != 0)
    return std::nullopt;
  return status.st_size;
}

std::size_t Descriptor::read_some(std::span<std::uint8_t> to,
                                  std::optional<std::uint64_t> offset) const {
  while (true) {
    const ssize_t count = offset
                              ? ::pread(native_, to.data(), to.size(), static_cast<off_t>(*offset))
                              : ::read(native_, to.data(), to.size());
    if (count >= 0) return count;
    if (!should_retry(native_, POLLIN)) fail_access("read it");
  }
}

void Descriptor::write_all(Bytes bytes, std::optional<std::uint64_t> offset) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const Bytes rest = bytes.subspan(done);
    const ssize_t count =
        offset ? ::pwrite(native_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
               : ::write(native_, rest.data(), rest.size());
    if (count < 0 && !should_retry(native_, POLLOUT)) fail_access("write it");
    if (count > 0) done += count;
  }
}

void fail_access(std::string_view action) {
  const std::error_code cause(errno, std::generic_category());
  throw Error(ErrorCode::file_access, fmt::format("can't {}: {}", action, cause.message()), cause);
}

}  // namespace pixfuse::detail
