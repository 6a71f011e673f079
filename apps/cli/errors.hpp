#pragma once

#include <functional>
#include <stdexcept>

namespace cli {

inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// A command line that parses but makes no sense.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns `exit_usage` for a wrong command line or pipeline, and `exit_failed` for any other
/// error.
int exit_status_for(const std::exception& error);

/// Calls `work`, and returns its exit status. If it throws, prints the error and returns the
/// error's exit status.
int reporting_errors(const std::function<int()>& work);

}  // namespace cli
