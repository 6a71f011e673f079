#include "shared.hpp"

#include <algorithm>

#include <charconv>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace cli {

int reporting_errors(const std::function<int()>& work) {
  const auto report = [](const std::exception& error, int status) {
    std::fputs(fmt::format("pixfuse: {}\n", error.what()).c_str(), stderr);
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

pf::RunOptions run_options(const PipelineArguments& arguments) {
  pf::RunOptions options;
  try {
    options.device = pf::Device::parse(arguments.device);
  } catch (const pf::Error& error) {
    throw UsageError(error.what());
  }
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = std::min(setting.find('='), setting.size() - 1);
    const char* const end = setting.data() + setting.size();
    double value = 0;
    const auto [last, error] =
        std::from_chars(setting.data() + std::min(equals + 1, setting.size()), end, value);
    if (equals == 0 || error != std::errc() || last != end) {
      throw UsageError(
          fmt::format("--set is '{}'; it must be NAME=NUMBER, as in level=128", setting));
    }
    const std::size_t start = setting.starts_with('$') ? 1 : 0;
    options.numbers[setting.substr(start, equals - start)] = value;
  }
  return options;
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
