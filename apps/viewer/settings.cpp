#include "settings.hpp"

#include <cstdint>
#include <fstream>
#include <stdexcept>

#include <nlohmann/json.hpp>

namespace viewer {
namespace {

// Text that may hold a file's name comes as an array of bytes, since it needn't be Unicode.
std::string text_from_bytes(const nlohmann::json& array) {
  const auto bytes = array.get<std::vector<std::uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

Settings settings_from(const nlohmann::json& json) {
  Settings settings;
  settings.pipeline = text_from_bytes(json.at("pipeline"));
  for (const nlohmann::json& input : json.at("inputs"))
    settings.inputs.emplace_back(text_from_bytes(input));
  for (const auto& [name, file] : json.at("pictures").items())
    settings.pictures[name] = text_from_bytes(file);
  json.at("numbers").get_to(settings.running.numbers);
  settings.running.device = pf::Device::parse(json.at("device").get<std::string>());
  settings.running.threads = settings.loading.threads = json.at("threads").get<int>();
  json.at("alpha").get_to(settings.loading.alpha);
  if (!json.at("page").is_null()) settings.loading.page = json.at("page").get<std::int64_t>();
  json.at("srgb").get_to(settings.loading.srgb);
  json.at("lenient").get_to(settings.loading.lenient);
  json.at("orient").get_to(settings.loading.orient);
  json.at("labels").get_to(settings.loading.labels);
  json.at("seed").get_to(settings.running.seed);
  json.at("max_pixels").get_to(settings.loading.max_pixels);
  json.at("max_metadata_bytes").get_to(settings.loading.max_metadata_bytes);
  if (!json.at("output").is_null()) settings.output = text_from_bytes(json.at("output"));
  if (!json.at("screenshot").is_null())
    settings.screenshot = text_from_bytes(json.at("screenshot"));
  return settings;
}

}  // namespace

Settings read_settings(const Path& file) {
  try {
    return settings_from(nlohmann::json::parse(std::ifstream(file)));
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error("only the pixfuse command can start this program; run pixfuse view");
  }
}

}  // namespace viewer
