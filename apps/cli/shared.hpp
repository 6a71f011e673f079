#pragma once

// What the commands have in common.

#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>
#include <pixfuse/pixfuse.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "entry.hpp"

namespace pf = pixfuse;

namespace cli {

using Json = nlohmann::ordered_json;

inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// A command line that parses but makes no sense.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Calls `work`. If it throws, prints why and returns the exit status for that.
int reporting_errors(const std::function<int()>& work);

/// Goes on after a file that fails, and returns the worst exit status.
int for_each_input(const std::vector<std::string>& names,
                   const std::function<void(const std::string&)>& work);

/// Where one picture's time went.
struct Times {
  double decode_ms = 0;
  pf::Timing run;
  double encode_ms = 0;

  /// On standard error.
  void print(const std::string& name) const;
  void add_to(Json& line) const;

 private:
  [[nodiscard]] std::vector<std::pair<const char*, double>> phases() const;
};

inline std::filesystem::path input_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdin" : name);
}

/// Prints any warnings.
pf::Image load_input(const std::string& name, pf::LoadOptions options);

pf::WarningHandler print_warnings_about(const std::string& name);

/// On one line if `indent` is negative.
void print_json(const Json& value, int indent, std::FILE* stream = stdout);

}  // namespace cli
