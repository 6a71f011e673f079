#include "base/file/descriptor.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/file/paths.hpp"
#include "base/windows/system.hpp"

namespace pixfuse::detail {
namespace {

namespace fs = std::filesystem;

// Limits the size of one read or write, since network file systems refuse much larger ones.
DWORD piece_of(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24));
}

// Stores the offset in `place`, and returns its address. Returns null if there is no offset.
OVERLAPPED* place_at(std::optional<std::uint64_t> offset, OVERLAPPED& place) {
  if (!offset) return nullptr;
  place.Offset = static_cast<DWORD>(*offset);
  place.OffsetHigh = static_cast<DWORD>(*offset >> 32);
  return &place;
}

}  // namespace

Descriptor open_shared(const fs::path& path, DWORD access, DWORD disposition,
                       SECURITY_ATTRIBUTES* security) {
  return Descriptor(reinterpret_cast<Descriptor::Native>(CreateFileW(
      system_name(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
      security, disposition, FILE_ATTRIBUTE_NORMAL, nullptr)));
}

std::optional<Descriptor> Descriptor::inherited(const fs::path& path) {
  for (const auto& [name, number] :
       {std::pair{"/dev/stdin", STD_INPUT_HANDLE}, std::pair{"/dev/stdout", STD_OUTPUT_HANDLE},
        std::pair{"/dev/stderr", STD_ERROR_HANDLE}}) {
    if (path != name) continue;
    HANDLE copy = nullptr;
    if (DuplicateHandle(GetCurrentProcess(), GetStdHandle(number), GetCurrentProcess(), &copy, 0,
                        FALSE, DUPLICATE_SAME_ACCESS) == 0)
      return Descriptor();
    return Descriptor(reinterpret_cast<Native>(copy));
  }
  return std::nullopt;
}

Descriptor Descriptor::open_to_read(const fs::path& path) {
  std::optional<Descriptor> standard = inherited(path);
  if (std::error_code error; !standard && fs::is_directory(path, error))
    fail(ErrorCode::file_access, "is a folder; name a file in it");
  Descriptor file =
      standard ? std::move(*standard) : open_shared(path, GENERIC_READ, OPEN_EXISTING);
  if (!file.is_open()) fail_access("open it");
  return file;
}

bool Descriptor::close() {
  const bool is_closed = !is_open() || CloseHandle(handle_of(*this)) != 0;
  native_ = -1;
  return is_closed;
}

std::optional<std::uint64_t> Descriptor::size() const {
  LARGE_INTEGER size{};
  LARGE_INTEGER position{};
  if (GetFileType(handle_of(*this)) != FILE_TYPE_DISK ||
      GetFileSizeEx(handle_of(*this), &size) == 0 ||
      SetFilePointerEx(handle_of(*this), {}, &position, FILE_CURRENT) == 0 ||
      position.QuadPart != 0)
    return std::nullopt;
  return size.QuadPart;
}

std::size_t Descriptor::read_some(std::span<std::uint8_t> to,
                                  std::optional<std::uint64_t> offset) const {
  OVERLAPPED place{};
  DWORD count = 0;
  if (ReadFile(handle_of(*this), to.data(), piece_of(to.size()), &count, place_at(offset, place)) ==
          0 &&
      GetLastError() != ERROR_HANDLE_EOF && GetLastError() != ERROR_BROKEN_PIPE)
    fail_access("read it");
  return count;
}

void Descriptor::write_all(Bytes bytes, std::optional<std::uint64_t> offset) const {
  while (!bytes.empty()) {
    OVERLAPPED place{};
    DWORD count = 0;
    if (WriteFile(handle_of(*this), bytes.data(), piece_of(bytes.size()), &count,
                  place_at(offset, place)) == 0)
      fail_access("write it");
    bytes = bytes.subspan(count);
    if (offset) *offset += count;
  }
}

void fail_access(std::string_view action) {
  const DWORD error = GetLastError();
  std::wstring cause(512, 0);
  cause.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                              error, 0, cause.data(), static_cast<DWORD>(cause.size()), nullptr));
  cause.erase(cause.find_last_not_of(L". \r\n") + 1);
  throw Error(ErrorCode::file_access,
              fmt::format("can't {}: {}", action,
                          cause.empty() ? fmt::format("error {}", error) : path_text(cause)),
              {static_cast<int>(error), std::system_category()});
}

}  // namespace pixfuse::detail
