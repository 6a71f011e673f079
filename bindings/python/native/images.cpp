// Pixels that pixfuse owns, and files.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "parts.hpp"

namespace python {
namespace {

namespace fs = std::filesystem;
using Warnings = std::vector<std::string>;
using Exported = nb::ndarray<nb::array_api>;

// JAX takes host memory as it lies only if it is aligned.
Exported allocate(const std::vector<std::size_t>& shape, std::string_view dtype,
                  std::string_view device) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t row_bytes = 1 << 12;
  const pf::Sample sample = sample_named(dtype);
  std::size_t size_bytes = sample_bytes(sample);
  for (const std::size_t size : shape) size_bytes *= size;
  const pf::Device home = pf::Device::parse(device);
  const auto rows =
      static_cast<std::int32_t>(std::min<std::size_t>(size_bytes / row_bytes + 2, INT32_MAX));
  const nb::object owner = nb::cast(pf::Image(row_bytes, rows, pf::gray8, home));
  auto* data = static_cast<std::byte*>(nb::cast<pf::Image&>(owner).data());
  data += -reinterpret_cast<std::uintptr_t>(data) % alignment;
  return {data,
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_dtype(sample),
          home == pf::cpu() ? nb::device::cpu::value : nb::device::cuda::value,
          home.index};
}

Exported export_pixels(nb::pointer_and_handle<pf::Image> self) {
  pf::Image& image = *self.p;
  const Axes axes{false, image.layout() == pf::Layout::planar ? Axes::Channel::first
                         : channel_count(image.format()) > 1  ? Axes::Channel::last
                                                              : Axes::Channel::none};
  const std::vector<std::size_t> shape =
      axes.shape(1, {image.width(), image.height(), image.format()});
  return {image.data(),
          shape.size(),
          shape.data(),
          self.h,
          nullptr,
          dlpack_dtype(image.format().sample),
          image.device() == pf::cpu() ? nb::device::cpu::value : nb::device::cuda::value,
          image.device().index};
}

using Blocks = std::array<nb::bytes, 3>;
using Density = std::optional<std::tuple<double, double, bool>>;

// But for what only one format has a place for.
std::pair<Blocks, Density> metadata_of(const pf::Image& image) {
  const pf::Metadata& own = image.metadata();
  const auto as_bytes = [](const std::vector<std::byte>& block) {
    return nb::bytes(block.data(), block.size());
  };
  Density density;
  if (own.resolution) density = {own.resolution->x, own.resolution->y, own.resolution->per_inch};
  return {{as_bytes(own.icc_profile), as_bytes(own.exif), as_bytes(own.xmp)}, density};
}

void set_metadata(pf::Image& image, const Blocks& blocks, const Density& density) {
  const auto as_block = [](const nb::bytes& bytes) {
    const auto* const first = static_cast<const std::byte*>(bytes.data());
    return std::vector(first, first + bytes.size());
  };
  image.metadata() = {as_block(blocks[0]), as_block(blocks[1]), as_block(blocks[2])};
  if (density)
    image.metadata().resolution = {std::get<0>(*density), std::get<1>(*density),
                                   std::get<2>(*density)};
}

pf::FileFormat format_named(const std::string& name) {
  return pf::file_format_of("name." + name);
}

pf::SaveOptions saving(const std::optional<std::string>& format, std::optional<int> quality,
                       std::optional<int> effort, bool strips) {
  pf::SaveOptions options{.quality = quality, .effort = effort};
  if (format) options.format = format_named(*format);
  if (strips) options.metadata = pf::Metadata{};
  return options;
}

template <class Options>
Options warning_into(Warnings& warnings, Options options = {}) {
  options.on_warning = [&warnings](const std::string& warning) { warnings.push_back(warning); };
  return options;
}

// Does the work without the GIL, and then gives its warnings.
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

void define_files(nb::module_& module) {
  const auto maybe = nb::arg().none();
  nb::class_<pf::SaveOptions>(module, "Saving")
      .def(nb::new_(&saving), maybe, maybe, maybe, nb::arg());
  module.def("is_format", [](const nb::str& name) {
    try {
      format_named(nb::cast<std::string>(name));
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
  module.def("load", [](const fs::path& path) {
    return with_warnings(
        [&](Warnings& into) { return pf::load(path, warning_into<pf::LoadOptions>(into)); });
  });
  module.def("decode", [](const nb::bytes& file) {
    const std::span bytes(static_cast<const std::byte*>(file.data()), file.size());
    return with_warnings(
        [&](Warnings& into) { return pf::decode(bytes, warning_into<pf::LoadOptions>(into)); });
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
  module.def("run_file",
             [](const pf::Pipeline& pipeline, const fs::path& input, const fs::path& output,
                const pf::SaveOptions& how, bool keeps_format, std::string_view device, int threads,
                const std::map<std::string, double>& numbers) {
               with_warnings([&](Warnings& into) {
                 pf::RunFileOptions options{
                     warning_into<pf::LoadOptions>(into),
                     {.device = pf::Device::parse(device), .threads = threads, .numbers = numbers},
                     warning_into(into, how),
                     keeps_format};
                 options.load.threads = options.save.threads = threads;
                 return pf::run_file(pipeline, input, output, options);
               });
             });
}

}  // namespace

void define_images(nb::module_& module) {
  nb::class_<pf::Image>(module, "Pixels")
      .def_prop_ro("width", &pf::Image::width)
      .def_prop_ro("height", &pf::Image::height)
      .def_prop_ro("format", [](const pf::Image& image) { return to_string(image.format()); })
      .def_prop_ro("device", [](const pf::Image& image) { return to_string(image.device()); })
      .def_prop_ro("is_planar",
                   [](const pf::Image& image) { return image.layout() == pf::Layout::planar; })
      .def(
          "to",
          [](const pf::Image& image, std::string_view device) {
            return image.to(pf::Device::parse(device));
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("take_metadata",
           [](pf::Image& image, const pf::Image& from) { image.metadata() = from.metadata(); })
      .def("metadata", &metadata_of)
      .def("set_metadata", &set_metadata, nb::arg(), nb::arg().none())
      .def("export", &export_pixels, nb::rv_policy::reference);
  module.def("allocate", &allocate, nb::rv_policy::reference);
  define_files(module);
}

}  // namespace python
