#include "image/region.hpp"

#include "image/view.hpp"

namespace pixfuse::detail {

View framed(const View& view, const Framing& framing) {
  View part = view;
  part.width = framing.size.width;
  part.height = framing.size.height;
  for (Plane& plane : planes_of(part)) {
    if (plane.data != nullptr) plane.data = address_of(plane, framing.x, framing.y);
    plane.pixel_stride_bytes *= framing.step_x;
    plane.row_stride_bytes *= framing.step_y;
  }
  return part;
}

}  // namespace pixfuse::detail
