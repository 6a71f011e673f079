// `pixfuse ops`: prints the catalog of steps.

#include <fmt/core.h>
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
         {"choices", parameter.choices}});
  }
  return {{"name", op.name},        {"summary", op.summary}, {"details", op.details},
          {"alpha", op.alpha},      {"example", op.example}, {"parameters", parameters},
          {"measures", op.measures}};
}

void print_wrapped(std::string_view text) {
  constexpr std::size_t columns = 80;
  while (text.size() > columns && text.rfind(' ', columns) != std::string_view::npos) {
    const std::size_t end = text.rfind(' ', columns);
    fmt::print("{}\n", text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fmt::print("{}\n\n", text);
}

void print_in_full(const pf::OperatorInfo& op) {
  print_wrapped(fmt::format("{}: {} {}", op.name, op.summary, op.details));
  print_wrapped("Alpha: " + op.alpha);
  for (const pf::ParameterInfo& parameter : op.parameters) {
    fmt::print("  {:<14} {}\n  {:<14} {} ({})\n",
               parameter.name + (parameter.positional ? "" : "="), parameter.help, "",
               parameter.accepts,
               parameter.default_value.empty() ? "required" : "default " + parameter.default_value);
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
    for (const pf::OperatorInfo& op : chosen) fmt::print("{:<14} {}\n", op.name, op.summary);
  }
  return 0;
}

}  // namespace cli
