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

/// 2 for a wrong command line or pipeline, and else 1.
int exit_status_for(const std::exception& error);

/// Calls `work`. If it throws, prints why and returns the exit status for that.
int reporting_errors(const std::function<int()>& work);

}  // namespace cli
