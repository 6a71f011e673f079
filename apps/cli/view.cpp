// The viewer is a program of its own, so that the command needs no OpenGL and starts quickly.
// apps/viewer/settings.cpp reads the words that it is given here.

#include <utility>

#include <fmt/core.h>

#include "bindings.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "system.hpp"

namespace cli {
namespace {

// Without a pipeline, `pixfuse view photo.png` shows the picture.
void check_pipeline(RunArguments& arguments) {
  try {
    pf::Pipeline::parse(arguments.pipeline.text);
  } catch (const pf::Error&) {
    if (real_path_of(arguments.pipeline.text).empty()) throw;
    arguments.inputs.insert(arguments.inputs.begin(),
                            std::exchange(arguments.pipeline.text, "copy"));
  }
}

}  // namespace

int view(RunArguments arguments, const std::optional<std::string>& screenshot) {
  check_pipeline(arguments);
  std::vector<std::string> words;
  const auto pass = [&](const char* key, const auto& value, const std::string& name = "") {
    words.insert(words.end(), {key, name, fmt::format("{}", value)});
  };
  const auto pass_output = [&](const char* key, const std::optional<std::string>& file) {
    if (!file) return;
    try {
      pf::file_format_of(path_of(*file));
    } catch (const pf::Error& error) {
      throw UsageError(error.what());
    }
    pass(key, *file);
  };
  pass("pipeline", arguments.pipeline.text);
  for (const std::string& input : arguments.inputs)
    pass("input", input == "-" ? "/dev/stdin" : input);
  for (const std::string& setting : std::exchange(arguments.pipeline.pictures, {})) {
    const auto [name, file] = split_picture(setting);
    pass("picture", file == "-" ? "/dev/stdin" : file, name);
  }
  const Bindings bindings(arguments);
  for (const auto& [name, value] : bindings.options().numbers) pass("number", value, name);
  pass("device", to_string(bindings.options().device));
  pass("threads", arguments.threads);
  pass("alpha", static_cast<int>(arguments.loading.alpha));
  if (arguments.loading.page) pass("page", *arguments.loading.page);
  if (arguments.loading.srgb) pass("srgb", "");
  if (arguments.loading.lenient) pass("lenient", "");
  pass("max-pixels", arguments.loading.max_pixels);
  pass("max-metadata", arguments.loading.max_metadata_bytes);
  pass_output("output", arguments.output);
  pass_output("screenshot", screenshot);
  start_viewer(words);
}

}  // namespace cli
