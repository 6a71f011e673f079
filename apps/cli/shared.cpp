#include "shared.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace cli {

int exit_status_for(const std::exception& error) {
  const auto* const own = dynamic_cast<const pf::Error*>(&error);
  const bool is_usage = own != nullptr ? own->code() == pf::ErrorCode::invalid_pipeline
                                       : dynamic_cast<const UsageError*>(&error) != nullptr;
  return is_usage ? exit_usage : exit_failed;
}

int reporting_errors(const std::function<int()>& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pixfuse: %s\n", error.what());
    return exit_status_for(error);
  }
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
  };
}

// A failure to write standard output is found when the command ends.
void Report::print() const {
  std::fwrite(err.data(), 1, err.size(), stderr);
  std::fwrite(out.data(), 1, out.size(), stdout);
  if (!out.empty()) std::fflush(stdout);
}

bool is_standard_output(const std::string& name) {
  return name == "-" || name == "/dev/stdout" || name == "/dev/fd/1";
}

bool is_stream(const std::string& name) {
  std::error_code error;
  return is_standard_output(name) || name.starts_with("/dev/std") ||
         std::filesystem::is_other(path_of(name), error);
}

std::optional<pf::FileFormat> format_named_by(const std::string& name) {
  try {
    return pf::file_format_of(path_of(name));
  } catch (const pf::Error&) {
    return std::nullopt;
  }
}

Stream open_or_throw(const std::string& name, bool to_write) {
  Stream stream(open_stream(name, to_write), [](std::FILE* file) {
    if (file != stdin && file != stdout) std::fclose(file);
  });
  if (!stream) throw std::system_error(errno, std::generic_category(), name + ": can't open it");
  return stream;
}

pf::Image load_input(const std::string& name, pf::LoadOptions options) {
  Report report;
  options.on_warning = report.warnings_about(name);
  pf::Image image = pf::load(input_path(name), options);
  report.print();
  return image;
}

pf::SaveOptions saving_for(const RunArguments& arguments, const std::string& output) {
  pf::SaveOptions saving = arguments.saving;
  saving.threads = arguments.threads;
  if (arguments.strip) saving.metadata = pf::Metadata{};
  // Any other output can be made again.
  saving.sync = arguments.in_place;
  if (arguments.format) {
    saving.format = format_named_by("name." + *arguments.format);
    if (!saving.format) {
      throw UsageError(
          fmt::format("--format is '{}'; see --help for those that there are", *arguments.format));
    }
  } else if (!output.empty() && (!is_stream(output) || path_of(output).has_extension())) {
    saving.format = pf::file_format_of(path_of(output));
  }
  return saving;
}

std::string json_text(const Json& value, int indent) {
  // File names needn't be UTF-8.
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

void print_json(const Json& value, int indent) {
  fmt::print("{}", json_text(value, indent));
}

}  // namespace cli
