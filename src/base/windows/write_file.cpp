#include "base/file/output.hpp"

#include <atomic>
#include <memory>
#include <utility>

#include "base/fail.hpp"
#include "base/file/input.hpp"
#include "base/windows/system.hpp"

namespace pixfuse::detail {
namespace {

namespace fs = std::filesystem;

// Returns the file's access list as a security descriptor. It is empty if the file system has no
// access lists.
Blob permissions_of(const Descriptor& file) {
  DWORD size = 0;
  GetKernelObjectSecurity(handle_of(file), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  Blob permissions(size);
  if (GetKernelObjectSecurity(handle_of(file), DACL_SECURITY_INFORMATION, permissions.data(), size,
                              &size) == 0)
    permissions.clear();
  return permissions;
}

/// A new file beside its target, which is removed unless it takes the target's place.
class TemporaryFile : public Output {
 public:
  TemporaryFile(fs::path target, Blob permissions) : target_(std::move(target)) {
    static std::atomic<unsigned> serial{0};
    SECURITY_ATTRIBUTES security{sizeof security,
                                 permissions.empty() ? nullptr : permissions.data(), FALSE};
    fs::path path;
    do {
      path = target_.parent_path() / fmt::format(".pixfuse-{}-{}", GetCurrentProcessId(), serial++);
      file_ = open_shared(path, GENERIC_WRITE, CREATE_NEW, &security);
    } while (!file_.is_open() && GetLastError() == ERROR_FILE_EXISTS);
    if (!file_.is_open()) fail_access("write in its folder");
    name_ = system_name(path);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override {
    file_.close();
    if (!name_.empty()) DeleteFileW(name_.c_str());
  }

  void reserve(std::uint64_t /*size_bytes*/) override {}

  // Copies the target's alternate data streams whose contents `keeps` accepts.
  void copy_streams(const std::function<bool(Bytes)>& keeps) {
    const std::wstring target = system_name(target_);
    WIN32_FIND_STREAM_DATA stream{};
    // On a file system without streams, the search fails, and there is nothing to copy.
    void* const first = FindFirstStreamW(target.c_str(), FindStreamInfoStandard, &stream, 0);
    if (first == INVALID_HANDLE_VALUE) return;
    const std::unique_ptr<void, decltype(&FindClose)> search(first, FindClose);
    do {
      if (std::wstring_view(stream.cStreamName) == L"::$DATA") continue;
      Input old(fs::path(target + stream.cStreamName));
      const Bytes value = old.window(0, old.size());
      if (!keeps(value)) continue;
      const Descriptor copy = open_shared(name_ + stream.cStreamName, GENERIC_WRITE, CREATE_ALWAYS);
      if (!copy.is_open()) fail_access("keep its alternate streams");
      copy.write_all(value, 0);
    } while (FindNextStreamW(first, &stream) != 0);
  }

  void publish(bool sync) {
    if ((sync && FlushFileBuffers(handle_of(file_)) == 0) || !file_.close())
      fail_access("write it");
    const std::wstring target = system_name(target_);
    // Virus scanners and indexers hold a file open for a moment after it changes.
    for (DWORD wait_ms = 1;
         MoveFileExW(name_.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) == 0; wait_ms *= 2) {
      const DWORD error = GetLastError();
      if (wait_ms > 500 || (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION))
        fail_access("write it");
      Sleep(wait_ms);
    }
    name_.clear();
  }

 private:
  void store(std::uint64_t offset, Bytes bytes) override { file_.write_all(bytes, offset); }

  fs::path target_;
  std::wstring name_;  // The temporary file's `system_name`. Empty once it is published.
  Descriptor file_;
};

}  // namespace

void write_file(const fs::path& path, bool sync, const Produce& produce,
                const std::function<bool(Bytes)>& keeps_attribute) {
  std::optional<Descriptor> inherited = Descriptor::inherited(path);
  // Opening the old file for writing shows whether it may be replaced.
  Descriptor old = inherited ? std::move(*inherited)
                             : open_shared(path, GENERIC_WRITE | READ_CONTROL, OPEN_EXISTING);
  const bool exists = old.is_open();
  if (!exists && (inherited || (GetLastError() != ERROR_FILE_NOT_FOUND &&
                                GetLastError() != ERROR_PATH_NOT_FOUND)))
    fail_access("write it");
  if (inherited || (exists && GetFileType(handle_of(old)) != FILE_TYPE_DISK))
    return write_stream(std::move(old), write_memory(produce));

  // Some servers let an administrator open a read-only file for writing, so the attribute is
  // checked too.
  if (exists && (GetFileAttributesW(system_name(path).c_str()) & FILE_ATTRIBUTE_READONLY) != 0)
    fail(ErrorCode::file_access, "can't write it: it is read-only");

  // The final path has links resolved, so that a link's target is replaced and the link stays.
  const std::wstring real = !exists ? std::wstring() : system_text([&](wchar_t* text, DWORD size) {
    return GetFinalPathNameByHandleW(handle_of(old), text, size, 0);
  });
  TemporaryFile temporary(real.empty() ? path : fs::path(real),
                          exists ? permissions_of(old) : Blob());
  old.close();
  if (exists && keeps_attribute) temporary.copy_streams(keeps_attribute);
  produce(temporary);
  temporary.publish(exists && sync);
}

}  // namespace pixfuse::detail
