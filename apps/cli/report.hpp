#pragma once

// What the commands print, as text or as JSON.

#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "commands.hpp"

namespace cli {

using Json = nlohmann::ordered_json;

/// With a line break at its end. It is one line if `indent` is negative.
std::string json_text(const Json& value, int indent = -1);
void print_json(const Json& value, int indent);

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
  std::vector<std::string> warnings = {};  ///< They are in `err` too.

  [[nodiscard]] pf::WarningHandler warnings_about(const std::string& name);
  /// The text of a line of JSON, with the warnings so far.
  [[nodiscard]] std::string json_line(Json line) const;
  void print() const;
};

}  // namespace cli
