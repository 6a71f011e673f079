#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "shared.hpp"

namespace cli {

int explain(const RunArguments& arguments, const std::optional<std::string>& input) {
  const auto pipeline = pf::Pipeline::parse(arguments.pipeline.text);
  const pf::RunOptions options = run_options(arguments.pipeline);
  const std::vector<pf::StageInfo> stages =
      pipeline.explain(input ? load_input(*input, arguments.loading).format() : pf::rgb8, options);
  // A file's pixels lie on the host, where auto chooses the CPU.
  const std::string device =
      to_string(options.device == pf::automatic() ? pf::cpu() : options.device);

  if (arguments.json) {
    Json list = Json::array();
    for (const pf::StageInfo& stage : stages) {
      list.push_back({{"skeleton", stage.skeleton},
                      {"steps", stage.steps},
                      {"input", to_string(stage.input)},
                      {"output", to_string(stage.output)},
                      {"method", stage.method}});
    }
    print_json({{"pipeline", pipeline.text()}, {"device", device}, {"stages", list}}, 2);
    return 0;
  }
  fmt::print("{} stage{} on {}\n", stages.size(), stages.size() == 1 ? "" : "s", device);
  int number = 0;
  for (const pf::StageInfo& stage : stages) {
    fmt::print("{}. {}\n   {} to {}; {}: {}\n", ++number, fmt::join(stage.steps, " | "),
               to_string(stage.input), to_string(stage.output), stage.skeleton, stage.method);
  }
  return 0;
}

}  // namespace cli
