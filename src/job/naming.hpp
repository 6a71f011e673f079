#pragma once

#include <filesystem>

#include "base/fail.hpp"
#include "base/file/paths.hpp"

namespace pixfuse::detail::io {

/// An error whose message starts with a file's name.
class NamedError : public Error {
 public:
  NamedError(const std::filesystem::path& path, const Error& cause)
      : Error(cause.code(), name_of(path) + ": " + cause.what(), cause.cause()) {}

  /// Wraps an error that happens while a file is written but isn't about that file, so that
  /// `naming_file` leaves its message alone.
  explicit NamedError(const Error& cause) : Error(cause) {}

 private:
  static std::string name_of(const std::filesystem::path& path) {
    if (path == "/dev/stdin") return "standard input";
    return path == "/dev/stdout" ? "standard output" : path_text(path);
  }
};

/// Calls `work`, and puts the file's name before the message of any error that doesn't name one.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
  try {
    return reporting_allocation_failure(work);
  } catch (const NamedError&) {
    throw;
  } catch (const Error& error) {
    throw NamedError(path, error);
  }
}

}  // namespace pixfuse::detail::io
