#include "job/save/adapt.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <pixfuse/ops.hpp>

#include "image/format.hpp"
#include "image/view.hpp"
#include "ops/graph.hpp"

namespace pixfuse::detail::io {

Adapter::Adapter(Format picture, Format stored, bool has_8_bit_levels) {
  const auto on_picture = [&](const Pipeline& steps) {
    return has_8_bit_levels ? on_8_bit_levels(steps) : steps;
  };
  const auto check = [&](std::string change, const Pipeline& spoilt, bool takes_data = false) {
    checks_.emplace_back(std::move(change), on_picture(spoilt | count_nonzero()), takes_data);
  };
  if (has_alpha(picture) && !has_alpha(stored)) {
    steps_ = flatten();
    check("flattened on white", channel(Channel::a) | invert());
  }
  if (has_color(picture) && !has_color(stored)) {
    steps_ = steps_ | gray();
    check("turned gray", drop_alpha() | difference(swizzle("gbr")));
  }
  if (picture.sample != stored.sample && stored.sample != Sample::f32) {
    check(fmt::format("scaled to unsigned {} bits{}", 8 * sample_bytes(stored.sample),
                      has_8_bit_levels ? " (clipping what isn't from 0 to 255)"
                      : work_sample(picture.sample) == Sample::f32
                          ? " (clipping what isn't from 0 to 1)"
                      : picture.sample == Sample::s16 ? " (clipping what is negative)"
                                                      : ""),
          difference(convert(stored.sample)), true);
  }
  steps_ = on_picture(steps_);
}

std::vector<std::string> Adapter::changes() const {
  std::vector<std::string> changes;
  for (const Check& check : checks_) {
    if (check.has_found) changes.push_back(check.change);
  }
  return changes;
}

void Adapter::run(const View& picture, const View& stored) const {
  const RunOptions options{.device = device_to_reach(picture), .threads = 1};
  for (const Check& check : checks_) {
    if (check.has_found) continue;
    View counted = picture;
    if (check.takes_data) counted.format = as_data(picture.format);
    if (std::ranges::max(check.counting.measure(counted, options)) > 0) check.has_found = true;
  }
  steps_.run(picture, stored, options);
}

}  // namespace pixfuse::detail::io
