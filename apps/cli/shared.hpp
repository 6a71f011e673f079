#pragma once

// What the commands have in common.

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>
#include <pixfuse/pixfuse.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "system.hpp"

namespace pf = pixfuse;

namespace cli {

using Json = nlohmann::ordered_json;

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

/// Where one picture's time went.
struct Times {
  double decode_ms = 0;
  pf::Timing run;
  double encode_ms = 0;

  [[nodiscard]] std::string table(const std::string& name) const;
  void add_to(Json& line) const;

 private:
  [[nodiscard]] std::vector<std::pair<const char*, double>> phases() const;
};

/// What there is to say about one picture. It is printed in one piece.
struct Report {
  std::string out;
  std::string err;

  [[nodiscard]] pf::WarningHandler warnings_about(const std::string& name);
  void print() const;
};

bool is_standard_output(const std::string& name);
/// Whether the name is that of a pipe or a device.
bool is_stream(const std::string& name);
/// The format that the name's extension stands for.
std::optional<pf::FileFormat> format_named_by(const std::string& name);

inline std::filesystem::path output_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdout" : name);
}

inline std::filesystem::path input_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdin" : name);
}

using Stream = std::unique_ptr<std::FILE, void (*)(std::FILE*)>;

/// As `open_stream`. Standard input and output stay open afterwards.
Stream open_or_throw(const std::string& name, bool to_write);

/// Prints any warnings.
pf::Image load_input(const std::string& name, pf::LoadOptions options);

/// How the arguments say to write a picture to `output`. It has no format if neither says one.
pf::SaveOptions saving_for(const RunArguments& arguments, const std::string& output);

/// With a line break at its end. It is one line if `indent` is negative.
std::string json_text(const Json& value, int indent = -1);
void print_json(const Json& value, int indent);

}  // namespace cli
