// Boxes, keypoints and masks that follow a picture.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include "arrays.hpp"
#include "parts.hpp"

namespace python {

void define_targets(nb::module_& module) {
  using Corners = std::array<double, 4>;
  nb::class_<pf::Geometry>(module, "Geometry")
      .def("matrix", &pf::Geometry::matrix)
      .def("box",
           [](const pf::Geometry& geometry, const Corners& box) -> std::optional<Corners> {
             const std::optional<pf::Box> shown =
                 geometry.follow(pf::Box{box[0], box[1], box[2], box[3]});
             if (!shown) return std::nullopt;
             return Corners{shown->left, shown->top, shown->right, shown->bottom};
           })
      .def("point",
           [](const pf::Geometry& geometry, double x, double y) {
             const pf::Point place = geometry.follow(pf::Point{x, y});
             return nb::make_tuple(place.x, place.y, geometry.shows({x, y}));
           })
      .def("for_masks", &pf::Geometry::for_masks)
      .def("valid_pixels", &pf::Geometry::valid_pixels);
}

}  // namespace python
