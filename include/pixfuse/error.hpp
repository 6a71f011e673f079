#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

#include <pixfuse/export.hpp>

namespace pixfuse {

enum class ErrorCode {
  invalid_pipeline = 1,    ///< Text that doesn't parse, or a step's argument out of range.
  invalid_argument = 2,    ///< A view, size or option that can't be right.
  format_mismatch = 3,     ///< The destination can't hold the result's colour or alpha.
  device_unavailable = 4,  ///< No driver, no such GPU, or no NVRTC.
  device_failure = 5,      ///< A CUDA call failed.
  out_of_memory = 6,
  file_access = 7,  ///< A file can't be opened, read or written.
  corrupt_file = 8,
  unsupported_format = 9,  ///< A file of a kind that pixfuse doesn't read or write.
  limit_exceeded = 10,
  internal = 11,  ///< A bug in pixfuse.
};

/// The exception by which pixfuse reports a failure. For a bad argument, the message gives its
/// name, its value and what would be valid.
class PIXFUSE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::error_code cause = {})
      : std::runtime_error(message), code_(code), cause_(cause) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  /// The system's error, if a file couldn't be opened, read or written. Otherwise it is 0.
  [[nodiscard]] std::error_code cause() const noexcept { return cause_; }

 private:
  ErrorCode code_;
  std::error_code cause_;
};

}  // namespace pixfuse
