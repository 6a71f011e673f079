#pragma once

// Helpers that the Windows implementations share.

#include <windows.h>

#include <filesystem>
#include <string>

#include "base/file/descriptor.hpp"

namespace pixfuse::detail {

inline HANDLE handle_of(const Descriptor& file) {
  return reinterpret_cast<HANDLE>(file.get());  // NOLINT(performance-no-int-to-ptr)
}

/// Returns the absolute path. Unlike fs::absolute, it is right for a network share with every
/// standard library.
std::wstring full_name(const std::filesystem::path& path);

/// Returns the name to pass to Windows for a path. A long path gets the \\?\ prefix, which lifts
/// the limit on its length.
std::wstring system_name(const std::filesystem::path& path);

/// Opens a file that other processes may read, write or remove meanwhile. If that fails, the result
/// isn't open.
Descriptor open_shared(const std::filesystem::path& path, DWORD access, DWORD disposition,
                       SECURITY_ATTRIBUTES* security = nullptr);

/// Returns the text from `fill(buffer, size)`, or an empty string if it fails. It suits the many
/// Windows functions that return the text's length, or at least `size` if the buffer is too small.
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
