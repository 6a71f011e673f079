#include "canvas.hpp"

#include <algorithm>
#include <cmath>

#include "theme.hpp"

namespace viewer {
namespace {

constexpr double most_zoom = 256;

// Returns the largest box with the picture's aspect ratio that fits in `place`, centred there.
Box contained(const pf::Image& image, const Box& place) {
  const double scale = std::min(place.width() / image.width(), place.height() / image.height());
  const double spare_x = (place.width() - scale * image.width()) / 2;
  const double spare_y = (place.height() - scale * image.height()) / 2;
  return {place.left + spare_x, place.top + spare_y, place.right - spare_x, place.bottom - spare_y};
}

// Returns the picture's pixel that is drawn at the centre of the screen pixel `point`.
std::optional<Spot> spot_at(const Picture& picture, const Box& place, ImVec2 point) {
  if (!place.contains(point)) return std::nullopt;
  const auto index = [](double offset, double span, std::int32_t count) {
    return std::min(static_cast<std::int32_t>((offset + 0.5) / span * count), count - 1);
  };
  return Spot{&picture, index(point.x - place.left, place.width(), picture.image().width()),
              index(point.y - place.top, place.height(), picture.image().height())};
}

}  // namespace

std::optional<Spot> Canvas::draw(const Scene& scene, const Box& area) {
  tiles_.drop_unused();
  area_ = area;
  if (!scene.after || area.is_empty()) return std::nullopt;
  width_ = scene.after->image().width();
  height_ = scene.after->image().height();
  const bool shows_split = is_split_ && scene.before;

  ImGui::SetCursorScreenPos(area.first());
  ImGui::InvisibleButton("picture", Box{0, 0, area.width(), area.height()}.last(),
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle);
  settle();
  follow_mouse(shows_split);
  settle();

  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 mouse = ImGui::GetMousePos();
  const double edge = shows_split ? divider() : area.left;
  tiles_.draw(list, 0, scene.after, place(), {edge, area.top, area.right, area.bottom});
  if (shows_split) {
    const Box before = contained(scene.before->image(), place());
    tiles_.draw(list, 1, scene.before, before, {area.left, area.top, edge, area.bottom});
    draw_divider(list, place().within(area));
    if (ImGui::IsItemHovered() && mouse.x < edge) return spot_at(*scene.before, before, mouse);
  }
  return ImGui::IsItemHovered() ? spot_at(*scene.after, place(), mouse) : std::nullopt;
}

void Canvas::obey(Command command) {
  // Zooming in or out goes to the next power of two.
  const double steps = std::log2(zoom_);
  switch (command) {
    case Command::fit: is_fitted_ = true; break;
    case Command::actual_size: zoom_to(1, middle()); break;
    case Command::zoom_in: zoom_to(std::exp2(std::floor(steps + 0.1) + 1), middle()); break;
    case Command::zoom_out: zoom_to(std::exp2(std::ceil(steps - 0.1) - 1), middle()); break;
    case Command::split: is_split_ = !is_split_; break;
    default: break;
  }
}

void Canvas::follow_mouse(bool shows_split) {
  const ImGuiIO& io = ImGui::GetIO();
  const bool is_hovered = ImGui::IsItemHovered();
  const bool is_on_divider =
      shows_split && is_hovered && std::abs(io.MousePos.x - divider()) < em(0.8F);
  if (ImGui::IsItemActivated()) drags_divider_ = is_on_divider;
  if (ImGui::IsItemActive() ? drags_divider_ : is_on_divider)
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);

  const bool has_moved = io.MouseDelta.x != 0 || io.MouseDelta.y != 0;
  if (ImGui::IsItemActive() && !ImGui::IsItemActivated() && has_moved) {
    if (drags_divider_) {
      split_ = std::clamp((io.MousePos.x - area_.left) / area_.width(), 0.01, 0.99);
    } else {
      center_x_ -= io.MouseDelta.x / (scale() * width_);
      center_y_ -= io.MouseDelta.y / (scale() * height_);
      is_fitted_ = false;
    }
  }
  if (!is_hovered) return;
  if (io.MouseWheel != 0) zoom_to(zoom_ * std::exp2(io.MouseWheel / 4), io.MousePos);
  if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
    if (is_fitted_) {
      zoom_to(1, io.MousePos);
    } else {
      is_fitted_ = true;
    }
  }
}

void Canvas::zoom_to(double zoom, ImVec2 fixed) {
  const double old_scale = scale();
  zoom_ = std::clamp(zoom, std::min(fitting_zoom() / 4, 1.0), most_zoom);
  const double shift = 1 / old_scale - 1 / scale();
  center_x_ += (fixed.x - middle().x) * shift / width_;
  center_y_ += (fixed.y - middle().y) * shift / height_;
  is_fitted_ = false;
}

// Fits the picture if the view is fitted, and keeps some of the picture in view.
void Canvas::settle() {
  if (is_fitted_) {
    zoom_ = fitting_zoom();
    center_x_ = center_y_ = 0.5;
  }
  const auto keep = [&](double& center, double area, double picture) {
    const double reach = std::max(area / 2 - em(2), 0.0) / (picture * scale());
    center = std::clamp(center, -reach, 1 + reach);
  };
  keep(center_x_, area_.width(), width_);
  keep(center_y_, area_.height(), height_);
}

// Returns the zoom at which the picture fits. A small picture grows by a whole factor, so that all
// its pixels have the same size.
double Canvas::fitting_zoom() const {
  const double margin = em(1.6F);
  const double zoom = ImGui::GetIO().DisplayFramebufferScale.x *
                      std::min(std::max(area_.width() - margin, 1.0) / width_,
                               std::max(area_.height() - margin, 1.0) / height_);
  return zoom > 1 ? std::min(std::floor(zoom), most_zoom) : zoom;
}

double Canvas::scale() const {
  return zoom_ / ImGui::GetIO().DisplayFramebufferScale.x;
}

// Returns where the picture is drawn. The box starts on a whole pixel, so that a zoom of 1 is
// exact, and each side is at least one pixel long.
Box Canvas::place() const {
  const double left = std::round(middle().x - center_x_ * width_ * scale());
  const double top = std::round(middle().y - center_y_ * height_ * scale());
  return {left, top, left + std::max(width_ * scale(), 1.0),
          top + std::max(height_ * scale(), 1.0)};
}

ImVec2 Canvas::middle() const {
  return Box{(area_.left + area_.right) / 2, (area_.top + area_.bottom) / 2}.first();
}

float Canvas::divider() const {
  return static_cast<float>(std::round(area_.left + split_ * area_.width()));
}

void Canvas::draw_divider(ImDrawList& list, const Box& picture) const {
  const float x = divider();
  const float y = middle().y;
  list.AddRectFilled({x - 1, area_.first().y}, {x + 1, area_.last().y}, color::text);
  list.AddCircleFilled({x, y}, em(0.85F), color::text);
  for (const float side : {-1.0F, 1.0F}) {
    list.AddTriangleFilled({x + side * em(0.65F), y}, {x + side * em(0.2F), y + side * em(0.3F)},
                           {x + side * em(0.2F), y - side * em(0.3F)}, color::panel);
    const char* const label = side < 0 ? "Before" : "After";
    const ImVec2 size = ImGui::CalcTextSize(label);
    const ImVec2 at{side < 0 ? x - em(1) - size.x : x + em(1),
                    std::min(picture.last().y, area_.last().y) - em(2)};
    list.AddRectFilled({at.x - em(0.4F), at.y - em(0.2F)},
                       {at.x + size.x + em(0.4F), at.y + size.y + em(0.3F)}, IM_COL32(0, 0, 0, 150),
                       em(0.3F));
    list.AddText(at, color::text, label);
  }
}

}  // namespace viewer
