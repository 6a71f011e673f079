// The viewer is a program of its own, so that the command needs no OpenGL and starts quickly.
// apps/viewer/settings.cpp reads the JSON that is written here.

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "report.hpp"
#include "system.hpp"

namespace cli {
namespace {

// Throws if the pipeline doesn't parse, unless its text names a file. Then it is the first input,
// so that `pixfuse view photo.png` shows the picture.
void check_pipeline(RunArguments& arguments) {
  try {
    pf::Pipeline::parse(arguments.pipeline.text);
  } catch (const pf::Error&) {
    if (real_path_of(arguments.pipeline.text).empty()) throw;
    arguments.inputs.insert(arguments.inputs.begin(),
                            std::exchange(arguments.pipeline.text, "copy"));
  }
}

// JSON's strings must be Unicode, and file names needn't be. So a name, or a pipeline that may hold
// one, is passed as an array of its bytes.
Json as_bytes(const std::string& text) {
  return std::vector<std::uint8_t>(text.begin(), text.end());
}

Json input_name(const std::string& name) {
  return as_bytes(name_of(input_path(name)));
}

Json output_name(const std::optional<std::string>& name) {
  if (!name) return nullptr;
  try {
    pf::file_format_of(path_of(*name));
  } catch (const pf::Error& error) {
    throw UsageError(error.what());
  }
  return as_bytes(*name);
}

}  // namespace

int view(RunArguments arguments, const std::optional<std::string>& screenshot) {
  check_pipeline(arguments);
  Json inputs = Json::array();
  for (const std::string& input : arguments.inputs) inputs.push_back(input_name(input));
  // The viewer loads the second pictures itself, so `Bindings` mustn't see them.
  Json pictures = Json::object();
  for (const std::string& setting : std::exchange(arguments.pipeline.pictures, {})) {
    const auto [name, file] = split_picture(setting);
    pictures[name] = input_name(file);
  }
  const Bindings bindings(arguments);
  for (const auto& [name, value] : bindings.options().numbers) {
    if (!std::isfinite(value))
      throw UsageError(fmt::format("--set {} is {}; a slider needs a finite number", name, value));
  }
  const pf::LoadOptions& loading = arguments.loading;
  start_viewer(json_text({{"pipeline", as_bytes(arguments.pipeline.text)},
                          {"inputs", inputs},
                          {"pictures", pictures},
                          {"numbers", bindings.options().numbers},
                          {"device", to_string(bindings.options().device)},
                          {"threads", arguments.threads},
                          {"alpha", loading.alpha},
                          {"page", loading.page ? Json(*loading.page) : Json()},
                          {"srgb", loading.srgb},
                          {"lenient", loading.lenient},
                          {"orient", loading.orient},
                          {"labels", loading.labels},
                          {"seed", bindings.options().seed},
                          {"max_pixels", loading.max_pixels},
                          {"max_metadata_bytes", loading.max_metadata_bytes},
                          {"output", output_name(arguments.output)},
                          {"screenshot", output_name(screenshot)}}));
}

}  // namespace cli
