#include "ir/binding.hpp"

#include "image/view.hpp"

namespace pixfuse::detail {

void Binding::place(PictureId picture, const View& pixels, std::int32_t left, std::int32_t top,
                    std::int32_t period) {
  views[picture] = {pixels, left, top, values->size_of(picture), period};
  set_stage_format(views[picture], plan->pictures[picture]);
}

PlacedView Binding::window_of(PictureId picture, Rect rect) const {
  const PictureId base = plan->base_of(picture);
  if (base == picture && rect == Rect::of(views[base].whole)) return views[base];
  const Region region = Region::of(rect);
  return window(views[base], base == picture ? region : values->regions[picture].then(region));
}

Rect Binding::source_window(const Stage& stage) const {
  if (!values->narrowing) return Rect::of(values->size_of(stage.source));
  return values->narrowing->stages[stage.index].source;
}

View bytes_of(const Values& table) {
  View row = packed_view(static_cast<std::int32_t>(table.capacity), 1, graya32f, table.memory);
  row.planes[0].data = table.data;
  return row;
}

bool has_memory(const Binding& binding, Memory memory) {
  const Plan& plan = *binding.plan;
  for (std::size_t i = 0; i < plan.pictures.size(); ++i) {
    if (plan.pictures[i].is_callers() && binding.views[i].memory == memory) return true;
  }
  return plan.value_count() > 0 && binding.tables[plan.outputs.front().id].memory == memory;
}

}  // namespace pixfuse::detail
