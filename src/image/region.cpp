#include "image/region.hpp"

#include "image/view.hpp"

namespace pixfuse::detail {

View subview(const View& view, const Region& region) {
  View part = view;
  part.width = region.size.width;
  part.height = region.size.height;
  for (Plane& plane : planes_of(part)) {
    if (plane.data != nullptr) plane.data = address_of(plane, region.x, region.y);
    plane.pixel_stride_bytes *= region.step_x;
    plane.row_stride_bytes *= region.step_y;
  }
  return part;
}

}  // namespace pixfuse::detail
