#include "ir/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace pixfuse::detail {

bool needs_copy(const Binding& binding, PictureId input, bool in_strips) {
  const Plan& plan = *binding.plan;
  const View& pixels = binding.views[input];
  if (plan.value_count() > 0)
    return overlap(pixels, bytes_of(binding.tables[plan.outputs.front().id]));
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const Stage& writer = plan.stages[i];
    if (writer.target == no_picture || !plan.pictures[writer.target].is_callers()) continue;
    const View& target = binding.views[writer.target];
    if (!overlap(pixels, target)) continue;
    const bool reads_before_writing = writer.is<Map>() && same_pixels(pixels, target) &&
                                      std::ranges::count(writer.fetched, input) == 0 &&
                                      std::ranges::count(writer.bases, input) == 0;
    if (!plan.is_spent(input, i) || (writer.reads(input) > 0 && !reads_before_writing)) return true;
    for (std::size_t k = i; in_strips && plan.follows_on(k); --k) {
      if (plan.stages[k - 1].reads(input) > 0) return true;
    }
  }
  return false;
}

void OverlapCheck::add(const Binding& item, std::size_t number) {
  for (std::size_t i = 0; i < item.views.size(); ++i) {
    const Picture& picture = item.plan->pictures[i];
    if (!picture.is_callers()) continue;
    const View& view = item.views[i];
    for (const Plane& plane : planes_of(view)) {
      const std::uintptr_t pitch = std::abs(plane.row_stride_bytes);
      const std::uintptr_t row =
          std::abs(plane.pixel_stride_bytes) * (view.width - 1) + element_bytes(view);
      (picture.kind == Picture::Kind::output ? written_ : read_)
          .push_back({extent_of(view, plane), row <= pitch ? pitch : 0, row, number});
    }
  }
}

void OverlapCheck::add(const OverlapCheck& more) {
  written_.insert(written_.end(), more.written_.begin(), more.written_.end());
  read_.insert(read_.end(), more.read_.begin(), more.read_.end());
}

// The two planes' extents overlap, but as regions of one picture they may still lie side by side.
bool OverlapCheck::may_meet(const Rows& a, const Rows& b) {
  if (a.item == b.item) return false;
  if (a.pitch_bytes == 0 || a.pitch_bytes != b.pitch_bytes) return true;
  const auto& [first, second] = a.extent.begin <= b.extent.begin ? std::tie(a, b) : std::tie(b, a);
  const std::uintptr_t column = (second.extent.begin - first.extent.begin) % a.pitch_bytes;
  return column < first.row_bytes || column + second.row_bytes > a.pitch_bytes;
}

bool OverlapCheck::items_meet() {
  const auto begin_of = [](const Rows& rows) { return rows.extent.begin; };
  if (!std::ranges::is_sorted(written_, {}, begin_of)) std::ranges::sort(written_, {}, begin_of);
  // How far each output, or any before it, reaches.
  std::vector<std::uintptr_t> reaches;
  reaches.reserve(written_.size());
  for (const Rows& rows : written_)
    reaches.push_back(std::max(rows.extent.end, reaches.empty() ? 0 : reaches.back()));
  const auto meets_one_before = [&](const Rows& rows, std::size_t end) {
    for (; end > 0 && reaches[end - 1] > rows.extent.begin; --end) {
      if (written_[end - 1].extent.end > rows.extent.begin && may_meet(rows, written_[end - 1]))
        return true;
    }
    return false;
  };
  for (std::size_t i = 0; i < written_.size(); ++i) {
    if (meets_one_before(written_[i], i)) return true;
  }
  return std::ranges::any_of(read_, [&](const Rows& rows) {
    return meets_one_before(
        rows, std::ranges::lower_bound(written_, rows.extent.end, {}, begin_of) - written_.begin());
  });
}

}  // namespace pixfuse::detail
