// The steps that know a picture's size, or change it.

#include <map>
#include <utility>

#include "image/check_view.hpp"
#include "plan/planner.hpp"

namespace pixfuse::detail {

Size Planner::size_of(const Pixel& pixel) {
  constexpr Size made_up{1024, 1024};
  plan_.depends_on_size = true;
  const Picture* picture = &plan_.pictures[pixel.domain];
  while (picture->like != no_picture) picture = &plan_.pictures[picture->like];
  last_asked_input_ = picture->kind == Picture::Kind::input;
  if (picture->width > 0) return {picture->width, picture->height};
  ++callers_sizes_asked_;
  plan_.resizing.reset();
  if (!input_size_ || picture->kind != Picture::Kind::named) return input_size_.value_or(made_up);
  const View& view = named_.at(picture->name);
  check_shape(view.width, view.height, view.format, "$" + picture->name);
  return {view.width, view.height};
}

void Planner::select_region(const Region& region) {
  pixel_.outcome.placement.shows_whole_input = false;
  if (program_.reads_of(pixel_.channels()).position) hold(pixel_);
  std::map<PictureId, PictureId> parts;
  pixel_.set_channels(program_.with_inputs(pixel_.channels(), [&](PictureId whole) {
    if (parts.contains(whole)) return parts[whole];
    const Picture& known = plan_.pictures[whole];
    return parts[whole] = add_picture({.kind = Picture::Kind::subview,
                                       .format = known.format,
                                       .width = region.size.width,
                                       .height = region.size.height,
                                       .base = base_of(plan_, whole),
                                       .region = known.region.then(region)});
  }));
  pixel_.domain =
      add_picture({Picture::Kind::blank, gray8, no_picture, region.size.width, region.size.height});
}

void Planner::reshape(Filter filter, Size size) {
  add_filter(std::move(filter),
             {Picture::Kind::scratch, pixel_.format(), no_picture, size.width, size.height});
}

void Planner::stretch(const Neighbourhood& around, const Resizing& resizing) {
  Resampling filter = resampling_for(resizing);
  static_cast<Neighbourhood&>(filter) = around;
  filter.is_plans_resizing = last_asked_input_ && callers_sizes_asked_ == 1;
  if (filter.is_plans_resizing) plan_.resizing = resizing;
  reshape(std::move(filter), {resizing.across.count, resizing.down.count});
}

void Planner::remap(Warp warp, Pixel columns, Pixel rows) {
  const Size size = size_of(columns);
  const auto place = [&](Pixel& map, Value sample) {
    map = {&program_, map.domain, {program_.widen(sample)}};
    hold(map);
    return program_.code()[map.color[0]];
  };
  const Instruction x = place(columns, columns.channels().front());
  const Instruction y = place(rows, rows.channels().back());
  pixel_.outcome.placement.shows_whole_input = pixel_.outcome.placement.is_uniform = false;
  warp.map_slots = {x.immediate, y.immediate};
  add_filter(warp, {Picture::Kind::scratch, pixel_.format(), no_picture, size.width, size.height},
             {x.picture, y.picture});
}

}  // namespace pixfuse::detail
