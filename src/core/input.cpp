#include "core/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace pixfuse::detail {
namespace {

constexpr std::size_t read_ahead_bytes = 1 << 16;
constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();

}  // namespace

Input::Input(const std::filesystem::path& path) {
  std::optional<Descriptor> inherited = Descriptor::inherited(path);
  file_ =
      inherited ? std::move(*inherited) : Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file_.is_open() || ::fstat(file_.get(), &status) != 0) fail_access("open it");
  if (S_ISDIR(status.st_mode)) fail(ErrorCode::file_access, "is a folder; name a file in it");
  // Some file systems give a size of 0 for a file that they make up as it is read.
  is_pipe_ =
      !S_ISREG(status.st_mode) || status.st_size == 0 || ::lseek(file_.get(), 0, SEEK_CUR) != 0;
  if (!is_pipe_) size_ = status.st_size;
}

std::uint64_t Input::size() {
  if (is_pipe_) read_pipe_to(no_end);
  return size_;
}

Bytes Input::at_least(std::uint64_t offset, std::size_t count) {
  if (held_from(offset).size() >= count || !file_.is_open()) return held_from(offset);
  if (is_pipe_) {
    read_pipe_to(offset + std::min<std::uint64_t>(count, no_end - offset));
  } else if (offset < size_) {
    const std::size_t wanted =
        std::min<std::uint64_t>(std::max(count, read_ahead_bytes), size_ - offset);
    reserve(wanted, {});
    held_offset_ = offset;
    held_ = {buffer_.data<std::uint8_t>(),
             read_file(offset, {buffer_.data<std::uint8_t>(), wanted})};
  }
  return held_from(offset);
}

std::size_t Input::copy(std::uint64_t offset, std::span<std::uint8_t> to) {
  if (file_.is_open() && !is_pipe_ && held_from(offset).size() < to.size())
    return offset < size_ ? read_file(offset, to) : 0;
  const Bytes bytes = window(offset, to.size());
  std::copy(bytes.begin(), bytes.end(), to.begin());
  return bytes.size();
}

Bytes Input::held_from(std::uint64_t offset) const {
  const bool is_held = offset >= held_offset_ && offset - held_offset_ <= held_.size();
  return is_held ? held_.subspan(offset - held_offset_) : Bytes();
}

void Input::reserve(std::size_t capacity, Bytes kept) {
  if (capacity > capacity_) {
    Buffer larger(capacity);
    std::copy(kept.begin(), kept.end(), larger.data<std::uint8_t>());
    buffer_ = std::move(larger);
    capacity_ = capacity;
  }
  held_ = {buffer_.data<std::uint8_t>(), kept.size()};
}

void Input::read_pipe_to(std::uint64_t end) {
  while (file_.is_open() && size_ < end) {
    if (size_ == capacity_) reserve(2 * capacity_ + read_ahead_bytes, held_);
    const ssize_t count = ::read(file_.get(), buffer_.data() + size_, capacity_ - size_);
    if (count < 0 && !file_.should_retry(false)) fail_access("read it");
    if (count == 0) file_.close();
    if (count > 0) size_ += count;
    held_ = {buffer_.data<std::uint8_t>(), static_cast<std::size_t>(size_)};
  }
}

std::size_t Input::read_file(std::uint64_t offset, std::span<std::uint8_t> to) {
  std::size_t filled = 0;
  while (filled < to.size()) {
    const ssize_t count =
        ::pread(file_.get(), &to[filled], to.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && !file_.should_retry(false)) fail_access("read it");
    if (count > 0) filled += count;
  }
  return filled;
}

}  // namespace pixfuse::detail
