// The module's images and arrays whose memory pixfuse owns.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "parts.hpp"

namespace python {
namespace {

using Exported = nb::ndarray<nb::array_api>;

// Allocates an array for a result. It is aligned, because JAX copies host memory that isn't.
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

}  // namespace

void define_images(nb::module_& module) {
  nb::class_<pf::Image>(module, "Pixels")
      .def_prop_ro("width", &pf::Image::width)
      .def_prop_ro("height", &pf::Image::height)
      .def_prop_ro("format", [](const pf::Image& image) { return to_string(image.format()); })
      .def_prop_ro("device", [](const pf::Image& image) { return to_string(image.device()); })
      .def_prop_ro("channels", [](const pf::Image& image) { return channel_count(image.format()); })
      .def_prop_ro("is_planar",
                   [](const pf::Image& image) { return image.layout() == pf::Layout::planar; })
      .def(
          "to",
          [](const pf::Image& image, std::string_view device) {
            return image.to(pf::Device::parse(device));
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("description",
           [](const pf::Image& image) {
             return Description{image.metadata(), is_data(image.format())};
           })
      .def("describe",
           [](pf::Image& image, const Description& description) {
             image.metadata() = description.metadata;
           })
      .def("export", &export_pixels, nb::rv_policy::reference);
  module.def("allocate", &allocate, nb::rv_policy::reference);
}

}  // namespace python
