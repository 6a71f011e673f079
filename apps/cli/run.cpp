

#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "shared.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const std::string& name) {
  return name == "-" || name == "/dev/stdout" || name == "/dev/fd/1";
}

bool is_stream(const std::string& name) {
  std::error_code error;
  return is_standard_output(name) || fs::is_other(path_of(name), error);
}

bool is_same_file(const std::string& input, const std::string& output) {
  std::error_code error;
  const fs::path real = real_path_of(output);
  return fs::equivalent(input_path(input), path_of(output), error) ||
         (!real.empty() && input != "-" && real == real_path_of(input));
}

void check_destinations(const RunArguments& arguments) {
  const std::vector<std::string>& inputs = arguments.inputs;

  if (arguments.in_place) {
    for (const std::string& input : inputs) {
      if (is_stream(input) || input.starts_with("/dev/std"))
        throw UsageError(fmt::format("--in-place needs files, and '{}' isn't one; use -o", input));
    }
    return;
  }
  if (!arguments.output)
    throw UsageError("there is no output; add -o FILE, or --in-place to write over the input");
  const std::string& output = *arguments.output;
  if (inputs.size() > 1) {
    throw UsageError(fmt::format(
        "there are {} inputs for one output; run once for each, or use --in-place", inputs.size()));
  }
  std::error_code error;
  if (!inputs.empty() && !is_stream(output) && is_same_file(inputs[0], output)) {
    throw UsageError(
        fmt::format("{} is the input; to write over it, use pixfuse run with --in-place", output));
  }
  if (fs::is_directory(path_of(output), error))
    throw UsageError(fmt::format("{} is a folder; name a file in it", output));
  if (is_standard_output(output) && output_is_terminal())
    throw UsageError("standard output is a terminal; redirect it, or name a file");
}

// Without one, the output has the input's format.
std::optional<pf::FileFormat> chosen_format(const RunArguments& arguments) {
  if (arguments.format) {
    try {
      return pf::file_format_of(path_of("name." + *arguments.format));
    } catch (const pf::Error&) {
      throw UsageError(
          fmt::format("--format is '{}'; see --help for those that there are", *arguments.format));
    }
  }
  if (!arguments.output ||
      (is_stream(*arguments.output) && !path_of(*arguments.output).has_extension()))
    return std::nullopt;
  return pf::file_format_of(path_of(*arguments.output));
}

void refuse_to_lose(const std::string& warning) {
  throw pf::Error(pf::ErrorCode::unsupported_format,
                  warning + "; so that nothing is lost, use -o instead of --in-place");
}

class Job {
 public:
  Job(const RunArguments& arguments, const pf::Pipeline& pipeline)
      : arguments_(arguments),
        pipeline_(pipeline),
        bindings_(arguments),
        options_{arguments.loading, bindings_.options(), arguments.saving, arguments.in_place} {
    check_destinations(arguments);
    options_.load.threads = options_.save.threads = arguments.threads;
    options_.save.format = chosen_format(arguments);
    if (arguments.strip) options_.save.metadata = pf::Metadata{};
    // Any other output can be made again.
    options_.save.sync = arguments.in_place;
  }

  void process(const std::string& input_name) const {
    const std::string output_name = arguments_.output.value_or(input_name);
    Times times;
    pf::RunFileOptions options = options_;
    options.run.timing = &times.run;
    options.load.on_warning =
        arguments_.in_place ? refuse_to_lose : print_warnings_about(input_name);
    options.save.on_warning = print_warnings_about(output_name);
    const pf::RunFileResult result =
        pf::run_file(pipeline_, input_path(input_name),
                     path_of(output_name == "-" ? "/dev/stdout" : output_name), options);

    times.decode_ms = result.decode_ms;
    times.encode_ms = result.encode_ms;
    if (arguments_.time) times.print(input_name.empty() ? output_name : input_name);
    if (arguments_.json) {
      Json line{{"input", input_name},
                {"output", output_name},
                {"width", result.width},
                {"height", result.height},
                {"format", to_string(result.format)}};
      times.add_to(line);
      print_json(line, -1, is_standard_output(output_name) ? stderr : stdout);
    }
  }

 private:
  const RunArguments& arguments_;
  const pf::Pipeline& pipeline_;
  Bindings bindings_;
  pf::RunFileOptions options_;
};

}  // namespace

int run(const RunArguments& arguments) {
  const auto pipeline = pf::Pipeline::parse(arguments.pipeline.text);
  if (arguments.inputs.empty() && (pipeline.needs_input() || arguments.in_place))
    throw UsageError("there is no input; name a picture after the pipeline");
  if (pipeline.measures()) return measure(arguments, pipeline);
  const Job job(arguments, pipeline);
  if (arguments.inputs.empty()) {
    job.process("");
    return 0;
  }
  // Overlapping patterns may name a file twice, and it must not be blurred twice.
  std::set<fs::path> seen;
  return for_each_input(arguments.inputs, [&](const std::string& input) {
    const fs::path file = real_path_of(input);
    if (file.empty() || seen.insert(file).second) job.process(input);
  });
}

}  // namespace cli
