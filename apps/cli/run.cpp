// `pixfuse run` and `pixfuse convert`: runs a pipeline from each input file to its output.

#include <algorithm>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "file_jobs.hpp"
#include "files.hpp"
#include "outputs.hpp"
#include "report.hpp"
#include "system.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw std::system_error(error, name_of(folder) + ": can't make the folder");
}

// The work on one file. Several threads call it at the same time.
class Job {
 public:
  Job(const RunArguments& arguments, const pf::Pipeline& pipeline, const Inputs& inputs,
      const Outputs& outputs)
      : arguments_(arguments),
        pipeline_(pipeline),
        inputs_(inputs),
        outputs_(outputs),
        saving_(saving_for(arguments, outputs.keep_format() ? "" : outputs.pattern())),
        bindings_(arguments) {
    bindings_.require_all_of(pipeline);
  }

  bool operator()(const InputFile& input, const pf::LoadOptions& loading,
                  const pf::JobResources& resources, Report& report) const {
    const std::string output = outputs_.name_for(input);
    std::string& json = is_standard_output(output) ? report.err : report.out;
    std::error_code error;
    if (arguments_.skip_existing && fs::is_regular_file(path_of(output), error)) {
      if (arguments_.json)
        json += report.json_line({{"input", input.name}, {"status", "exists"}, {"output", output}});
      return false;
    }
    if (outputs_.are_derived()) make_folder(path_of(output).parent_path());

    report.warnings = bindings_.warnings();
    Times times;
    pf::RunFileOptions options{loading, bindings_.options(), saving_, outputs_.keep_format(),
                               arguments_.draft};
    options.run.threads = options.save.threads = loading.threads;
    options.run.device = resources.device;
    options.run.index = &input - inputs_.files.data();
    // Timing is asked for only when it will be printed, because a timed run can't overlap its
    // phases.
    if (arguments_.time || arguments_.json) options.run.timing = &times.run;
    options.save.on_warning = report.warnings_about(output);
    const fs::path from = input_path(input.name);
    const pf::RunFileResult result =
        resources.jpeg != nullptr
            ? resources.jpeg->run_file(pipeline_, from, output_path(output), options)
            : pf::run_file(pipeline_, from, output_path(output), options);

    times.decode_ms = result.decode_ms;
    times.encode_ms = result.encode_ms;
    if (arguments_.time) report.err += times.table(input.name.empty() ? output : input.name);
    if (arguments_.json) {
      Json line{{"input", input.name},     {"status", "done"},
                {"output", output},        {"width", result.width},
                {"height", result.height}, {"format", to_string(result.format)}};
      times.add_to(line);
      json += report.json_line(line);
    }
    return true;
  }

 private:
  const RunArguments& arguments_;
  const pf::Pipeline& pipeline_;
  const Inputs& inputs_;
  const Outputs& outputs_;
  pf::SaveOptions saving_;
  Bindings bindings_;
};

}  // namespace

int run(const RunArguments& arguments) {
  const auto pipeline = pf::Pipeline::parse(arguments.pipeline.text);
  if (arguments.inputs.empty() && !arguments.files_from && !arguments.raw &&
      (pipeline.needs_input() || arguments.in_place))
    throw UsageError("there is no input; name a picture after the pipeline");
  if (pipeline.measures()) {
    const char* const extra = arguments.in_place        ? "--in-place"
                              : arguments.output        ? "-o"
                              : arguments.raw_out       ? "--raw-out"
                              : arguments.skip_existing ? "--skip-existing"
                                                        : nullptr;
    if (extra != nullptr)
      throw UsageError(
          fmt::format("the pipeline yields numbers, which are printed; leave out {}", extra));
  }
  if (arguments.raw || arguments.raw_out) return run_frames(arguments, pipeline);
  if (pipeline.measures()) return measure(arguments, pipeline);

  Outputs outputs(arguments);
  Inputs inputs = find_inputs(arguments, outputs.folder());
  outputs.settle(inputs, other_inputs(arguments, pipeline));
  const Job job(arguments, pipeline, inputs, outputs);
  if (!inputs.files.empty()) make_folder(path_of(outputs.folder()));
  return run_file_jobs(arguments, inputs, std::cref(job));
}

}  // namespace cli
