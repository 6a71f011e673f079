#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "report.hpp"

namespace cli {
namespace {

void describe(const std::string& name, const pf::LoadOptions& loading, bool json) {
  pf::FileFormat file_format{};
  pf::LoadOptions options = loading;
  options.detected_format = &file_format;
  const pf::Image image = load_input(name, options);
  const pf::Format format = image.format();
  if (!json) {
    fmt::print("{}: {}x{} {} {}\n", name, image.width(), image.height(), to_string(format),
               to_string(file_format));
    return;
  }
  const pf::Metadata& metadata = image.metadata();
  const std::optional<pf::Resolution>& resolution = metadata.resolution;
  print_json({{"file", name},
              {"file_format", to_string(file_format)},
              {"width", image.width()},
              {"height", image.height()},
              {"format", to_string(format)},
              {"channels", channel_count(format)},
              {"sample", to_string(format.sample)},
              {"has_alpha", has_alpha(format)},
              {"pixels_per_inch",
               resolution && resolution->per_inch ? Json{resolution->x, resolution->y} : Json()},
              {"icc_profile_bytes", metadata.icc_profile.size()},
              {"exif_bytes", metadata.exif.size()},
              {"xmp_bytes", metadata.xmp.size()}},
             -1);
}

}  // namespace

int info(const std::vector<std::string>& inputs, const pf::LoadOptions& loading, bool json) {
  int status = 0;
  for (const std::string& name : inputs) {
    status = std::max(status, reporting_errors([&] {
                        describe(name, loading, json);
                        return 0;
                      }));
  }
  return status;
}

}  // namespace cli
