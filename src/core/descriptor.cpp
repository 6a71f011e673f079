#include "core/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace pixfuse::detail {
namespace {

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

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

std::optional<Descriptor> Descriptor::inherited(const std::filesystem::path& path) {
  const int number = descriptor_named(path);
  if (number < 0) return std::nullopt;
  return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0));
}

bool Descriptor::close() {
  return number_ < 0 || ::close(std::exchange(number_, -1)) == 0;
}

bool Descriptor::should_retry(bool is_writing) const {
  pollfd wanted{number_, static_cast<short>(is_writing ? POLLOUT : POLLIN), 0};
  return (errno == EAGAIN && ::poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

void fail_access(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorCode::file_access, "can't {}: {}", action, cause);
}

}  // namespace pixfuse::detail
