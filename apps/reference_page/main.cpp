// Prints docs/operators.md from the registry.

#include <fmt/core.h>
#include <pixfuse/catalog.hpp>

int main() {
  fmt::print(
      "# Operators\n\n"
      "<!-- Made by apps/reference_page from the declarations in src/ops. Edit those. -->\n\n"
      "Each step takes every channel order and sample type. An argument marked `=` must be given "
      "by\n"
      "name. [Pipelines](pipelines.md) has the grammar, the borders and the rules of rounding.\n"
      "A difference from another library is in 8-bit levels, unless it says otherwise.\n");
  for (const pixfuse::OperatorInfo& op : pixfuse::operators()) {
    fmt::print("\n## {}\n\n{} {}\n\n", op.name, op.summary, op.details);
    if (!op.parameters.empty())
      fmt::print("| Argument | Takes | Default | Meaning |\n|---|---|---|---|\n");
    for (const pixfuse::ParameterInfo& parameter : op.parameters) {
      fmt::print("| `{}{}` | {} | {} | {} |\n", parameter.name, parameter.positional ? "" : "=",
                 parameter.accepts,
                 parameter.default_value.empty() ? "required" : parameter.default_value,
                 parameter.help);
    }
    fmt::print("{}**Alpha:** {}\n\n```\n{}\n```\n", op.parameters.empty() ? "" : "\n", op.alpha,
               op.example);
  }
}
