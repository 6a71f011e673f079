#pragma once

// What the Windows files share.

#include <windows.h>

#include <filesystem>
#include <string>

#include "base/file/descriptor.hpp"

namespace pixfuse::detail {

inline HANDLE handle_of(const Descriptor& file) {
  return reinterpret_cast<HANDLE>(file.get());  // NOLINT(performance-no-int-to-ptr)
}

/// Unlike fs::absolute, this is right for a network share with every standard library.
std::wstring full_name(const std::filesystem::path& path);

/// The name under which the system finds a path of any length.
std::wstring system_name(const std::filesystem::path& path);

/// Others may read, write or remove the file meanwhile. Not open if it fails.
Descriptor open_shared(const std::filesystem::path& path, DWORD access, DWORD disposition,
                       SECURITY_ATTRIBUTES* security = nullptr);

/// The text that fill(buffer, size) gives, for the many functions that return its length, or else
/// at least the size if the buffer is too small. Empty if it fails.
template <class Fill>
std::wstring system_text(const Fill& fill) {
  std::wstring text(MAX_PATH, 0);
  while (true) {
    const std::size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
    const bool fits = length < text.size();
    text.resize(fits ? length : 2 * length);
    if (fits) return text;
  }
}

}  // namespace pixfuse::detail
