// `pixfuse ops`: prints the catalog of steps.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "report.hpp"

namespace cli {
namespace {

Json as_json(const pf::OperatorInfo& op) {
  Json parameters = Json::array();
  for (const pf::ParameterInfo& parameter : op.parameters) {
    parameters.push_back(
        {{"name", parameter.name},
         {"help", parameter.help},
         {"accepts", parameter.accepts},
         {"default", parameter.default_value.empty() ? Json() : Json(parameter.default_value)},
         {"positional", parameter.positional},
         {"kind", to_string(parameter.kind)},
         {"choices", parameter.choices},
         {"repeats", parameter.repeats}});
  }
  return {{"name", op.name},        {"summary", op.summary}, {"details", op.details},
          {"alpha", op.alpha},      {"example", op.example}, {"parameters", parameters},
          {"measures", op.measures}};
}

// Prints the text in lines of 80 columns. The first starts with `label`, and the others are
// indented as far.
void print_wrapped(std::string_view text, std::string label = "") {
  const std::size_t columns = 80 - std::min<std::size_t>(label.size(), 40);
  while (text.size() > columns && text.rfind(' ', columns) != std::string_view::npos) {
    const std::size_t end = text.rfind(' ', columns);
    fmt::print("{}{}\n", label, text.substr(0, end));
    label.assign(label.size(), ' ');
    text.remove_prefix(end + 1);
  }
  fmt::print("{}{}\n", label, text);
}

void print_in_full(const pf::OperatorInfo& op) {
  print_wrapped(fmt::format("{}: {} {}", op.name, op.summary, op.details));
  fmt::print("\n");
  print_wrapped("Alpha: " + op.alpha);
  fmt::print("\n");
  for (const pf::ParameterInfo& parameter : op.parameters) {
    const auto label = [](const std::string& name) { return fmt::format("  {:<14} ", name); };
    const std::string fallback =
        parameter.default_value.empty() ? "required" : "default " + parameter.default_value;
    print_wrapped(parameter.help, label(parameter.name + (parameter.positional ? "" : "=")));
    print_wrapped(fmt::format("{} ({})", parameter.accepts, fallback), label(""));
  }
  fmt::print("{}Example: {}\n", op.parameters.empty() ? "" : "\n", op.example);
}

}  // namespace

int ops(const std::optional<std::string>& name, bool json) {
  const std::vector<pf::OperatorInfo> chosen =
      name ? std::vector{pf::describe_operator(*name)} : pf::operators();
  if (json) {
    Json list = Json::array();
    for (const pf::OperatorInfo& op : chosen) list.push_back(as_json(op));
    print_json(list, 2);
  } else if (name) {
    print_in_full(chosen.front());
  } else {
    for (const pf::OperatorInfo& op : chosen) fmt::print("{:<19} {}\n", op.name, op.summary);
  }
  return 0;
}

}  // namespace cli
