#include "lang/text/color.hpp"

#include <array>
#include <charconv>
#include <utility>

namespace pixfuse::detail {
namespace {

// The names and values are those of CSS.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> named_colors{
    {{"black", "#000"},
     {"white", "#fff"},
     {"gray", "#808080"},
     {"red", "#f00"},
     {"lime", "#0f0"},
     {"green", "#008000"},
     {"blue", "#00f"},
     {"yellow", "#ff0"},
     {"cyan", "#0ff"},
     {"magenta", "#f0f"},
     {"orange", "#ffa500"},
     {"purple", "#800080"},
     {"transparent", "#0000"}}};

}  // namespace

std::vector<std::string_view> color_names() {
  std::vector<std::string_view> names;
  names.reserve(named_colors.size());
  for (const auto& color : named_colors) names.push_back(color.first);
  return names;
}

std::optional<std::vector<Number>> read_color(std::string_view word) {
  for (const auto& [name, code] : named_colors) word = word == name ? code : word;
  if (!word.starts_with('#')) return std::nullopt;
  word.remove_prefix(1);
  const std::size_t digits = word.size() > 4 ? 2 : 1;
  if (word.size() != 3 * digits && word.size() != 4 * digits) return std::nullopt;
  std::vector<Number> items;
  for (; !word.empty(); word.remove_prefix(digits)) {
    unsigned level = 0;
    if (std::from_chars(word.data(), word.data() + digits, level, 16).ptr != word.data() + digits)
      return std::nullopt;
    items.push_back(percent(level * 100.0 / (digits == 1 ? 15 : 255)));
  }
  if (items[0].value() == items[1].value() && items[0].value() == items[2].value())
    items.erase(items.begin(), items.begin() + 2);
  return items;
}

}  // namespace pixfuse::detail
