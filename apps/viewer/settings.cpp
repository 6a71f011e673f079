#include "settings.hpp"

#include <charconv>
#include <stdexcept>

namespace viewer {
namespace {

template <class Number>
Number number_in(const std::string& text) {
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

Settings read_settings(std::span<const char* const> words) {
  if (words.size() % 3 != 0 || words.empty() || std::string_view(words[0]) != "pipeline")
    throw std::runtime_error("this program is the command's to start; run pixfuse view");
  Settings settings;
  for (; !words.empty(); words = words.subspan(3)) {
    const std::string key = words[0];
    const std::string value = words[2];
    if (key == "pipeline") settings.pipeline = value;
    if (key == "input") settings.inputs.emplace_back(value);
    if (key == "picture") settings.pictures[words[1]] = value;
    if (key == "number") settings.running.numbers[words[1]] = number_in<double>(value);
    if (key == "device") settings.running.device = pf::Device::parse(value);
    if (key == "threads")
      settings.running.threads = settings.loading.threads = number_in<int>(value);
    if (key == "alpha") settings.loading.alpha = static_cast<pf::FileAlpha>(number_in<int>(value));
    if (key == "page") settings.loading.page = number_in<std::int64_t>(value);
    if (key == "srgb") settings.loading.srgb = true;
    if (key == "lenient") settings.loading.lenient = true;
    if (key == "max-pixels") settings.loading.max_pixels = number_in<std::uint64_t>(value);
    if (key == "max-metadata")
      settings.loading.max_metadata_bytes = number_in<std::uint64_t>(value);
    if (key == "output") settings.output = value;
    if (key == "screenshot") settings.screenshot = value;
  }
  return settings;
}

}  // namespace viewer
