#include <chrono>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "shared.hpp"

namespace cli {

int measure(const RunArguments& arguments, const pf::Pipeline& pipeline) {
  if (arguments.output || arguments.in_place) {
    throw UsageError(fmt::format("the pipeline yields numbers, which are printed; leave out {}",
                                 arguments.in_place ? "--in-place" : "-o"));
  }
  const Bindings bindings(arguments);
  return for_each_input(
      arguments.inputs.empty() ? std::vector<std::string>(1) : arguments.inputs,
      [&](const std::string& name) {
        const auto start = std::chrono::steady_clock::now();
        pf::LoadOptions loading = arguments.loading;
        loading.threads = arguments.threads;
        const pf::Image image = arguments.inputs.empty() ? pf::Image() : load_input(name, loading);
        Times times;
        times.decode_ms =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count();
        pf::RunOptions options = bindings.options();
        options.timing = &times.run;
        const std::vector<double> values = pipeline.measure(image, options);

        if (arguments.time) times.print(name);
        if (arguments.json) {
          Json line{{"input", name}, {"values", values}};
          times.add_to(line);
          print_json(line, -1);
        } else {
          fmt::print("{}{}\n", arguments.inputs.size() > 1 ? name + " " : "",
                     fmt::join(values, " "));
        }
      });
}

}  // namespace cli
