#include "io/adapt.hpp"

#include <fmt/core.h>
#include <pixfuse/ops.hpp>

#include "core/format.hpp"
#include "core/view.hpp"

namespace pixfuse::detail::io {

Adapter::Adapter(Format picture, Format stored)
    : from_(picture),
      to_(stored),
      loses_alpha_(has_alpha(picture) && !has_alpha(stored)),
      loses_color_(has_color(picture) && !has_color(stored)),
      steps_((loses_alpha_ ? flatten() : copy()) | (loses_color_ ? gray() : copy())) {}

std::vector<std::string> Adapter::changes() const {
  std::vector<std::string> changes;
  if (loses_alpha_) changes.emplace_back("flattened on white");
  if (loses_color_) changes.emplace_back("turned gray");
  if (from_.sample != to_.sample && to_.sample != Sample::f32)
    changes.push_back(
        fmt::format("scaled to unsigned {} bits{}", 8 * sample_bytes(to_.sample),
                    work_sample(from_.sample) == Sample::f32 ? " (clipping what isn't from 0 to 1)"
                    : from_.sample == Sample::s16
                        ? " (clipping what is negative; sobel and its like take output=u8)"
                        : ""));
  return changes;
}

void Adapter::run(const View& picture, const View& stored) const {
  steps_.run(picture, stored, {.device = device_to_reach(picture), .threads = 1});
}

}  // namespace pixfuse::detail::io
