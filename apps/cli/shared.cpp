#include "shared.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace cli {

int reporting_errors(const std::function<int()>& work) {
  const auto report = [](const std::exception& error, int status) {
    try {
      fmt::print(stderr, "pixfuse: {}\n", error.what());
    } catch (const std::exception&) {
      // Standard error is closed or full, and the status is all that can be told.
    }
    return status;
  };
  try {
    return work();
  } catch (const pf::Error& error) {
    return report(error,
                  error.code() == pf::ErrorCode::invalid_pipeline ? exit_usage : exit_failed);
  } catch (const UsageError& error) {
    return report(error, exit_usage);
  } catch (const std::exception& error) {
    return report(error, exit_failed);
  }
}

int for_each_input(const std::vector<std::string>& names,
                   const std::function<void(const std::string&)>& work) {
  int status = 0;
  for (const std::string& name : names) {
    status = std::max(status, reporting_errors([&] {
                        work(name);
                        return 0;
                      }));
  }
  return status;
}

std::vector<std::pair<const char*, double>> Times::phases() const {
  return {{"decode", decode_ms},         {"startup", run.startup_ms}, {"compile", run.compile_ms},
          {"transfer", run.transfer_ms}, {"compute", run.compute_ms}, {"encode", encode_ms}};
}

void Times::print(const std::string& name) const {
  fmt::print(stderr, "{} on {}\n", name, run.device);
  for (const auto& [phase, time_ms] : phases())
    fmt::print(stderr, "  {:<8} {:9.3f} ms\n", phase, time_ms);
}

void Times::add_to(Json& line) const {
  line["device"] = run.device;
  for (const auto& [phase, time_ms] : phases()) line[fmt::format("{}_ms", phase)] = time_ms;
}

pf::WarningHandler print_warnings_about(const std::string& name) {
  return [name](const std::string& warning) {
    fmt::print(stderr, "pixfuse: warning: {}: {}\n", name, warning);
  };
}

pf::Image load_input(const std::string& name, pf::LoadOptions options) {
  options.on_warning = print_warnings_about(name);
  return pf::load(input_path(name), options);
}

void print_json(const Json& value, int indent, std::FILE* stream) {
  // File names needn't be UTF-8.
  fmt::print(stream, "{}\n", value.dump(indent, ' ', false, Json::error_handler_t::replace));
}

}  // namespace cli
