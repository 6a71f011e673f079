#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "shared.hpp"

namespace cli {

int info(const std::vector<std::string>& inputs, bool json) {
  return for_each_input(inputs, [&](const std::string& name) {
    pf::FileFormat file_format{};
    const pf::Image image = load_input(name, {.detected_format = &file_format});
    const pf::Format format = image.format();
    if (!json) {
      fmt::print("{}: {}x{} {} {}\n", name, image.width(), image.height(), to_string(format),
                 to_string(file_format));
      return;
    }
    print_json({{"file", name},
                {"file_format", to_string(file_format)},
                {"width", image.width()},
                {"height", image.height()},
                {"format", to_string(format)},
                {"channels", channel_count(format)},
                {"sample", to_string(format.sample)},
                {"has_alpha", has_alpha(format)}},
               -1);
  });
}

}  // namespace cli
