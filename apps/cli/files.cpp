#include "files.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "errors.hpp"
#include "report.hpp"

namespace cli {

bool is_standard_output(const std::string& name) {
  return name == "-" || name == "/dev/stdout" || name == "/dev/fd/1";
}

bool is_stream(const std::string& name) {
  std::error_code error;
  return is_standard_output(name) || name.starts_with("/dev/std") ||
         std::filesystem::is_other(path_of(name), error);
}

std::optional<pf::FileFormat> format_named_by(const std::string& name) {
  try {
    return pf::file_format_of(path_of(name));
  } catch (const pf::Error&) {
    return std::nullopt;
  }
}

Stream open_or_throw(const std::string& name, bool to_write) {
  Stream stream(open_stream(name, to_write), [](std::FILE* file) {
    if (file != stdin && file != stdout) std::fclose(file);
  });
  if (!stream) throw std::system_error(errno, std::generic_category(), name + ": can't open it");
  return stream;
}

pf::Image load_input(const std::string& name, pf::LoadOptions options,
                     std::vector<std::string>* warnings) {
  Report report;
  options.on_warning = report.warnings_about(name);
  pf::Image image = pf::load(input_path(name), options);
  report.print();
  if (warnings != nullptr)
    warnings->insert(warnings->end(), report.warnings.begin(), report.warnings.end());
  return image;
}

pf::Image load_companion(const std::string& name, pf::LoadOptions options,
                         std::vector<std::string>* warnings) {
  if (options.page > 0 && !is_stream(name)) {
    std::int64_t page_count = 0;
    pf::LoadOptions first = options;
    first.page = 0;
    first.page_count = &page_count;
    pf::load(input_path(name), first);
    if (page_count == 1) options.page.reset();
  }
  return load_input(name, options, warnings);
}

pf::SaveOptions saving_for(const RunArguments& arguments, const std::string& output) {
  pf::SaveOptions saving = arguments.saving;
  saving.threads = arguments.threads;
  if (arguments.strip) saving.metadata = pf::Metadata{};
  // Only --in-place waits for the disk. Any other output can be made again after a power cut.
  saving.sync = arguments.in_place;
  if (arguments.format) {
    saving.format = format_named_by("name." + *arguments.format);
    if (!saving.format) {
      throw UsageError(
          fmt::format("--format is '{}'; see --help for those that there are", *arguments.format));
    }
  } else if (!output.empty() && (!is_stream(output) || path_of(output).has_extension())) {
    saving.format = pf::file_format_of(path_of(output));
  }
  return saving;
}

}  // namespace cli
