#include "io/adapt.hpp"

#include <fmt/core.h>
#include <pixfuse/ops.hpp>

#include "core/scratch_image.hpp"
#include "io/rows.hpp"

namespace pixfuse::detail::io {

// Over white, what is left of a colour's distance from white is that distance times alpha. So
// flattening is inverting, premultiplying and inverting again.
Adapter::Adapter(Format picture, Format stored)
    : from_(picture),
      to_(stored),
      loses_alpha_(has_alpha(picture) && !has_alpha(stored)),
      loses_color_(has_color(picture) && !has_color(stored)),

      first_step_(invert()),
      last_steps_((loses_alpha_ ? drop_alpha() | invert() : copy()) |
                  (loses_color_ ? gray() : copy())) {}

std::vector<std::string> Adapter::changes() const {
  std::vector<std::string> changes;
  if (loses_alpha_) changes.emplace_back("flattened on white");
  if (loses_color_) changes.emplace_back("turned gray");
  if (from_.sample != to_.sample && to_.sample != Sample::f32)
    changes.push_back(fmt::format("scaled to unsigned {} bits{}", 8 * sample_bytes(to_.sample),
                                  from_.sample == Sample::f32 ? " (clipping what isn't from 0 to 1)"
                                  : from_.sample == Sample::s16 ? " (clipping what is negative)"
                                                                : ""));
  return changes;
}

void Adapter::run(const View& picture, const View& stored) const {
  const RunOptions options{.threads = 1};
  if (!loses_alpha_) return last_steps_.run(picture, stored, options);
  const ScratchImage distance(picture.width, picture.height, premultiplied(file_order(from_)));
  first_step_.run(picture, distance.view(), options);
  View as_straight = distance.view();
  as_straight.format.alpha = Alpha::straight;
  last_steps_.run(as_straight, stored, options);
}

}  // namespace pixfuse::detail::io
