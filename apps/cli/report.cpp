#include "report.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace cli {

std::string json_text(const Json& value, int indent) {
  // File names needn't be UTF-8.
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

void print_json(const Json& value, int indent) {
  fmt::print("{}", json_text(value, indent));
}

std::vector<std::pair<const char*, double>> Times::phases() const {
  return {{"decode", decode_ms},         {"startup", run.startup_ms}, {"compile", run.compile_ms},
          {"transfer", run.transfer_ms}, {"compute", run.compute_ms}, {"encode", encode_ms}};
}

std::string Times::table(const std::string& name) const {
  std::string text = fmt::format("{} on {}\n", name, run.device);
  for (const auto& [phase, time_ms] : phases())
    text += fmt::format("  {:<8} {:9.3f} ms\n", phase, time_ms);
  return text;
}

void Times::add_to(Json& line) const {
  line["device"] = run.device;
  for (const auto& [phase, time_ms] : phases()) line[fmt::format("{}_ms", phase)] = time_ms;
}

pf::WarningHandler Report::warnings_about(const std::string& name) {
  return [this, name](const std::string& warning) {
    err += fmt::format("pixfuse: warning: {}: {}\n", name, warning);
    warnings.push_back(fmt::format("{}: {}", name, warning));
  };
}

std::string Report::json_line(Json line) const {
  line["warnings"] = warnings;
  return json_text(line);
}

// Write errors aren't checked here: `run_command` checks standard output when the command ends.
void Report::print() const {
  std::fwrite(err.data(), 1, err.size(), stderr);
  std::fwrite(out.data(), 1, out.size(), stdout);
  if (!out.empty()) std::fflush(stdout);
}

}  // namespace cli
