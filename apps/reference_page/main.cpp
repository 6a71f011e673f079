// Writes operators.md from the registry, and the pictures of its gallery and of the README.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pixfuse/pixfuse.hpp>

#include "gallery.hpp"

namespace {

constexpr std::string_view introduction = R"(# Operators

<!-- Made by scripts/update-reference from the declarations in src/ops. Edit those. -->

Each step takes every channel order and sample type. An argument marked `=` must be given by
name. [Pipelines](pipelines.md) has the grammar, the borders and the rules of rounding.
A difference from another library is in 8-bit levels, unless it says otherwise.

The pictures show what the step gets in its example, any `$other`, and the example's result. Checks
show through what is transparent, 0 is mid-gray in signed integers, and floats are cut to 0 to 1.

)";

// Escapes text for a cell of a Markdown table, which a bare | would end.
std::string cell(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '|') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string table_of(const std::vector<pixfuse::ParameterInfo>& parameters) {
  if (parameters.empty()) return "";
  std::string table = "| Argument | Takes | Default | Meaning |\n|---|---|---|---|\n";
  for (const pixfuse::ParameterInfo& parameter : parameters) {
    table += fmt::format("| `{}{}` | {} | {} | {} |\n", parameter.name,
                         parameter.positional ? "" : "=", cell(parameter.accepts),
                         parameter.default_value.empty() ? "required" : parameter.default_value,
                         cell(parameter.help));
  }
  return table + "\n";
}

std::string page(Gallery& gallery) {
  std::vector<std::string> links;
  std::string sections;
  for (const pixfuse::OperatorInfo& op : pixfuse::operators()) {
    links.push_back(fmt::format("[{0}](#{0})", op.name));
    sections += fmt::format("\n## {}\n\n{} {}\n\n```pipeline\n{}\n```\n\n{}\n\n{}**Alpha:** {}\n",
                            op.name, op.summary, op.details, op.example, gallery.illustrate(op),
                            table_of(op.parameters), op.alpha);
  }
  return fmt::format("{}{}\n{}", introduction, fmt::join(links, " ·\n"), sections);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: operator_reference SAMPLE_PICTURE DOCS_FOLDER\n";
    return 2;
  }
  const std::filesystem::path docs = argv[2];
  Gallery gallery;
  const std::string text = page(gallery);
  gallery.add_banner(pixfuse::load(argv[1]));
  gallery.save(docs / "gallery");
  if (std::ofstream(docs / "operators.md", std::ios::binary) << text << std::flush) return 0;
  std::cerr << "can't write " << docs / "operators.md" << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
