// `pixfuse run` with a pipeline that ends in a measurement: prints each picture's numbers or rows.

#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "commands.hpp"
#include "file_jobs.hpp"
#include "files.hpp"
#include "report.hpp"
#include "tables.hpp"

namespace cli {

int measure(const RunArguments& arguments, const pf::Pipeline& pipeline) {
  const Bindings bindings(arguments);
  bindings.require_all_of(pipeline);
  const Inputs inputs = find_inputs(arguments);
  const std::vector<pf::Column> columns = pipeline.columns();
  if (!columns.empty() && !arguments.json && inputs.are_many)
    Report{csv_header(columns, "file"), ""}.print();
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
        const pf::Table table{columns, pipeline.measure(image, options)};

        if (arguments.time) report.err += times.table(input.name);
        if (arguments.json) {
          Json line{{"input", input.name}, {"status", "done"}};
          add_numbers(table, line);
          times.add_to(line);
          report.out = report.json_line(line);
        } else if (columns.empty()) {
          report.out = fmt::format("{}{}\n", inputs.are_many ? input.name + " " : "",
                                   fmt::join(table.values, " "));
        } else {
          report.out = inputs.are_many ? csv_rows(table, csv_file_name(input.name))
                                       : csv_header(columns, "") + csv_rows(table, "");
        }
        return true;
      });
}

}  // namespace cli
