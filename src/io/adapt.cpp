#include "io/adapt.hpp"

#include <string>

#include <fmt/format.h>
#include <pixfuse/ops.hpp>

namespace pixfuse::detail::io {
namespace {

// Over white, what is left of a colour's distance from white is that distance times alpha.
Image flatten_on_white(const View& picture) {
  const Format format = file_order(has_color(picture.format), true, picture.format.sample);
  Image distance(picture.width, picture.height, premultiplied(format));
  invert().run(picture, distance);
  View as_straight = distance.view();
  as_straight.format = format;
  return (drop_alpha() | invert())(as_straight);
}

}  // namespace

Image adapt(const View& picture, const Codec& codec, const WarningHandler& warn) {
  const Format from = picture.format;
  const Format to = codec.stored_format(from);
  const bool loses_alpha = has_alpha(from) && !has_alpha(to);
  const bool loses_color = has_color(from) && !has_color(to);

  Image stored(picture.width, picture.height, to);
  (loses_color ? gray() : copy())
      .run(loses_alpha ? flatten_on_white(picture).view() : picture, stored);

  std::vector<std::string> changes;
  if (loses_alpha) changes.emplace_back("flattened on white");
  if (loses_color) changes.emplace_back("turned gray");
  if (from.sample != to.sample)
    changes.push_back(fmt::format("scaled to unsigned {} bits", 8 * sample_bytes(to.sample)));
  if (warn && !changes.empty()) {
    warn(fmt::format("{} can't hold {}, so the picture was {}", codec.name, to_string(from),
                     fmt::join(changes, " and ")));
  }
  return stored;
}

}  // namespace pixfuse::detail::io
