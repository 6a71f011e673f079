// `pixfuse run` with a pipeline that ends in a measurement: prints each picture's numbers.

#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "file_jobs.hpp"
#include "files.hpp"
#include "report.hpp"

namespace cli {

int measure(const RunArguments& arguments, const pf::Pipeline& pipeline) {
  const Bindings bindings(arguments);
  bindings.require_all_of(pipeline);
  const Inputs inputs = find_inputs(arguments);
  return run_file_jobs(
      arguments, inputs,
      [&](const InputFile& input, const pf::LoadOptions& loading, const pf::JobResources& resources,
          Report& report) {
        report.warnings = bindings.warnings();
        Times times;
        pf::Image image;
        const auto start = std::chrono::steady_clock::now();
        if (!input.name.empty() || pipeline.needs_input()) {
          const std::filesystem::path path = input_path(input.name);
          image = resources.jpeg != nullptr ? resources.jpeg->load(path, loading)
                                            : pf::load(path, loading);
        }
        times.decode_ms =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count();
        pf::RunOptions options = bindings.options();
        options.device = resources.device;
        options.threads = loading.threads;
        options.index = &input - inputs.files.data();
        options.timing = &times.run;
        const std::vector<double> values = pipeline.measure(image, options);

        if (arguments.time) report.err += times.table(input.name);
        if (arguments.json) {
          Json line{{"input", input.name}, {"status", "done"}, {"values", values}};
          times.add_to(line);
          report.out = report.json_line(line);
        } else {
          report.out = fmt::format("{}{}\n", inputs.are_many ? input.name + " " : "",
                                   fmt::join(values, " "));
        }
        return true;
      });
}

}  // namespace cli
