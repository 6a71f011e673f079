// The module's functions that read and write files.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "parts.hpp"

namespace python {
namespace {

namespace fs = std::filesystem;
using Warnings = std::vector<std::string>;

pf::FileFormat format_named(const std::string& name) {
  return pf::file_format_of("name." + name);
}

pf::LoadOptions loading(bool srgb, bool lenient, std::optional<std::int64_t> page,
                        std::optional<std::string_view> channels) {
  pf::LoadOptions options{.srgb = srgb, .lenient = lenient, .page = page};
  if (channels == "data") {
    options.alpha = pf::FileAlpha::data;
  } else if (channels == "graya" || channels == "rgba") {
    options.alpha = pf::FileAlpha::keep;
  } else if (channels) {
    refuse("channels: for a file, it must be graya, rgba or data");
  }
  return options;
}

pf::SaveOptions saving(const std::optional<std::string>& format, std::optional<int> quality,
                       std::optional<int> effort, bool strips, bool keeps_metadata) {
  pf::SaveOptions options{.quality = quality, .effort = effort, .keep_metadata = keeps_metadata};
  if (format) options.format = format_named(*format);
  if (strips) options.metadata = pf::Metadata{};
  return options;
}

template <class Options>
Options warning_into(Warnings& warnings, Options options) {
  options.on_warning = [&warnings](const std::string& warning) { warnings.push_back(warning); };
  return options;
}

// Calls `work` without the GIL, and then issues the warnings that it collected.
template <class Work>
auto with_warnings(const Work& work) {
  Warnings warnings;
  auto result = [&] {
    const nb::gil_scoped_release others_may_run;
    return work(warnings);
  }();
  for (const std::string& warning : warnings) {
    if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", warning.c_str()) != 0)
      throw nb::python_error();
  }
  return result;
}

}  // namespace

void define_files(nb::module_& module) {
  const auto maybe = nb::arg().none();
  nb::class_<pf::SaveOptions>(module, "Saving")
      .def(nb::new_(&saving), maybe, maybe, maybe, nb::arg(), nb::arg());
  nb::class_<pf::LoadOptions>(module, "Loading")
      .def(nb::new_(&loading), nb::arg(), nb::arg(), maybe, maybe);
  module.def("is_unreadable_picture", [](const fs::path& name) {
    return pf::file_kind_by_name(name) == pf::FileKind::unreadable_picture;
  });
  module.def("is_format", [](const nb::str& name) {
    try {
      format_named(nb::cast<std::string>(name));
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
  module.def("load", [](const fs::path& path, const pf::LoadOptions& options) {
    return with_warnings(
        [&](Warnings& into) { return pf::load(path, warning_into(into, options)); });
  });
  module.def("decode", [](const nb::bytes& file, const pf::LoadOptions& options) {
    const std::span bytes(static_cast<const std::byte*>(file.data()), file.size());
    return with_warnings(
        [&](Warnings& into) { return pf::decode(bytes, warning_into(into, options)); });
  });
  module.def("save",
             [](const pf::Image& image, const fs::path& path, const pf::SaveOptions& options) {
               with_warnings([&](Warnings& into) {
                 pf::save(image, path, warning_into(into, options));
                 return true;
               });
             });
  module.def("encode", [](const pf::Image& image, const pf::SaveOptions& options) {
    const std::vector<std::byte> file = with_warnings([&](Warnings& into) {
      return pf::encode(image, options.format.value_or(pf::FileFormat::png),
                        warning_into(into, options));
    });
    return nb::bytes(file.data(), file.size());
  });
  // run_file returns its warnings, since nobody would see those that a Dask worker issued.
  module.def(
      "run_file",
      [](const pf::Pipeline& pipeline, const fs::path& input, const fs::path& output,
         const pf::LoadOptions& reading, const pf::SaveOptions& writing, bool keeps_format,
         std::string_view device, int threads, const std::map<std::string, double>& numbers) {
        Warnings warnings;
        pf::RunFileOptions options{
            warning_into(warnings, reading),
            {.device = pf::Device::parse(device), .threads = threads, .numbers = numbers},
            warning_into(warnings, writing),
            keeps_format};
        options.load.threads = options.save.threads = threads;
        pf::run_file(pipeline, input, output, options);
        return warnings;
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace python
