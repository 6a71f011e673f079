#pragma once

// What the commands print, as text or as JSON.

#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "commands.hpp"

namespace cli {

using Json = nlohmann::ordered_json;

/// Returns the value as text that ends in a line break. It is one line if `indent` is negative.
std::string json_text(const Json& value, int indent = -1);
void print_json(const Json& value, int indent);

/// The time that each phase of one picture's job took.
struct Times {
  double decode_ms = 0;
  pf::Timing run;
  double encode_ms = 0;

  [[nodiscard]] std::string table(const std::string& name) const;
  void add_to(Json& line) const;

 private:
  [[nodiscard]] std::vector<std::pair<const char*, double>> phases() const;
};

/// The text to print about one picture. It is collected, and printed in one piece, so that the text
/// of jobs that run at the same time isn't mixed.
struct Report {
  std::string out;
  std::string err;
  std::vector<std::string> warnings = {};  ///< For the JSON line. `err` holds them as text.

  [[nodiscard]] pf::WarningHandler warnings_about(const std::string& name);
  /// Returns `line` as one line of JSON, with the warnings so far added to it.
  [[nodiscard]] std::string json_line(Json line) const;
  void print() const;
};

}  // namespace cli
