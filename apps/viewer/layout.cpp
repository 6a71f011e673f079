// Draws the window: the pipeline's text across the top, the picture, a panel on the right, and a
// status line.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <imgui.h>
#include <imgui_stdlib.h>

#include "app.hpp"
#include "readouts.hpp"
#include "theme.hpp"

namespace viewer {
namespace {

template <class Draw>
void in_region(const char* name, const Box& box, ImGuiWindowFlags flags, const Draw& draw) {
  ImGui::SetNextWindowPos(box.first());
  ImGui::SetNextWindowSize(Box{0, 0, box.width(), box.height()}.last());
  ImGui::Begin(name, nullptr,
               flags | ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                   ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoFocusOnAppearing |
                   ImGuiWindowFlags_NoBringToFrontOnFocus);
  draw();
  ImGui::End();
}

constexpr ImGuiWindowFlags fixed =
    ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

// Draws an error over the top of the picture, so that the picture doesn't move as errors come and
// go.
void draw_error(const std::string& error, const Box& area) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  ImFont& font = *code_font();
  const float size = em(1.07F);
  const float margin = ImGui::GetStyle().WindowPadding.x;
  const float width = std::max(static_cast<float>(area.width()) - 2 * margin, 1.0F);
  const float height = font.CalcTextSizeA(size, FLT_MAX, width, error.c_str()).y;
  const ImVec2 corner = area.first();
  list.AddRectFilled(corner, {area.last().x, corner.y + height + em(1)}, color::error);
  list.AddText(&font, size, {corner.x + margin, corner.y + em(0.5F)}, color::text, error.c_str(),
               nullptr, width);
}

}  // namespace

void App::draw() {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  const float padding = 2 * ImGui::GetStyle().WindowPadding.y;
  const double top = ImGui::GetFrameHeight() + padding + 1;
  const double bottom = size.y - ImGui::GetTextLineHeight() - padding;
  const double panel = size.x - em(19);
  const Box area{0, top, panel, bottom};
  std::optional<Spot> spot;
  in_region("bar", {0, 0, size.x, top}, fixed, [&] { draw_bar(); });
  in_region("canvas", area, fixed | ImGuiWindowFlags_NoBackground, [&] {
    ImGui::PushClipRect(area.first(), area.last(), false);
    try {
      spot = canvas_.draw(scene_, area);
    } catch (const pf::Error& error) {
      tell(error.what(), true);
    }
    if (!scene_.error.empty()) draw_error(scene_.error, area);
    ImGui::PopClipRect();
  });
  in_region("panel", {panel, top, size.x, bottom}, 0, [&] { draw_panel(spot); });
  in_region("status", {0, bottom, size.x, size.y}, fixed, [&] { draw_status(); });
  window_.set_title(job_.input ? job_.input->filename().string() + " - pixfuse" : "pixfuse");
}

void App::button(const char* label, Command command, bool is_on) {
  ImGui::PushStyleColor(ImGuiCol_Button, is_on ? color::accent_shade : color::control);
  if (ImGui::Button(label)) obey(command);
  ImGui::PopStyleColor();
}

void App::draw_bar() {
  ImGui::SetNextItemWidth(ImGui::GetWindowWidth() - em(19) - ImGui::GetStyle().WindowPadding.x);
  if (std::exchange(wants_editor_, false)) ImGui::SetKeyboardFocusHere();
  ImGui::PushFont(code_font());
  ImGui::InputTextWithHint("##pipeline", "Steps joined by |, such as gray | box_blur($radius)",
                           &job_.pipeline);
  ImGui::PopFont();
  ImGui::SameLine(0, ImGui::GetStyle().WindowPadding.x);
  button("Fit", Command::fit, canvas_.is_fitted());
  ImGui::SameLine();
  button("1:1", Command::actual_size, !canvas_.is_fitted() && canvas_.zoom() == 1);
  ImGui::SameLine();
  button("Before | after", Command::split, canvas_.is_split());
  ImGui::SameLine();
  button("Save", Command::save);
}

void App::draw_panel(const std::optional<Spot>& spot) {
  show_pixel(spot);
  if (scene_.after) show_histogram(*scene_.after);
  if (!scene_.measured.columns.empty()) {
    show_table(scene_.measured);
  } else if (!scene_.measured.values.empty()) {
    show_measurement(scene_.measured.values);
  }
  if (!scene_.knobs.empty()) heading("Numbers");
  for (const Knob& knob : scene_.knobs) draw_knob(knob);
  if (!scene_.timing.device.empty()) show_run(scene_, canvas_.route());
  show_keys();
}

void App::draw_knob(const Knob& knob) {
  const bool is_time = knob.name == time_name;
  const auto given = job_.numbers.find(knob.name);
  double value = given != job_.numbers.end() ? given->second : knob.start;
  const double low = is_time ? 0 : knob.low;
  // The range of the time's slider grows with the time, except while a slider is being dragged.
  if (is_time && !ImGui::IsAnyItemActive()) time_span_ = 10 * (std::floor(value / 10) + 1);
  const double high = is_time ? time_span_ : knob.high;

  ImGui::PushID(knob.name.c_str());
  ImGui::SetNextItemWidth(is_time ? -em(4.6F) : -FLT_MIN);
  // A name has only letters, digits and _, so it is safe in a printf format.
  const std::string format =
      fmt::format("${} = %.{}f", knob.name, knob.is_whole && !is_time ? 0 : 2);
  if (ImGui::SliderScalar("##value", ImGuiDataType_Double, &value, &low, &high, format.c_str())) {
    job_.numbers[knob.name] = value;
    is_paused_ = is_paused_ || is_time;
  }
  if (ImGui::IsItemHovered() && !ImGui::IsItemActive())
    ImGui::SetTooltip("The %s. Ctrl+click to type any value.", is_time ? "time" : knob.use.c_str());
  if (is_time) {
    ImGui::SameLine();
    if (ImGui::Button(is_paused_ ? "Play###time" : "Pause###time", {-FLT_MIN, 0}))
      obey(Command::pause);
  }
  ImGui::PopID();
}

void App::draw_status() {
  const double now = Window::seconds();
  const auto part = [](const std::string& text, ImU32 color) {
    ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(color), "%s", text.c_str());
    ImGui::SameLine(0, em(1.6F));
  };
  if (job_.input) part(job_.input->filename().string(), color::text);
  if (files_.size() > 1) part(fmt::format("{} of {}", file_ + 1, files_.size()), color::faint);
  if (scene_.after) {
    const std::string after = shape_of(*scene_.after);
    const std::string before = scene_.before ? shape_of(*scene_.before) : after;
    part(before == after ? after : fmt::format("{} to {}", before, after), color::faint);
    part(fmt::format("{:.{}f}%", 100 * canvas_.zoom(), canvas_.zoom() < 0.1 ? 1 : 0), color::faint);
  }
  if (now >= note_ends_at_) note_.clear();
  if (!note_.empty()) part(note_, note_is_bad_ ? color::warning : color::accent);
  if (saving_.valid()) part("Saving...", color::accent);
  if (worker_.is_busy() && now > busy_since_ + 0.3)
    part(fmt::format("Working, {:.1f} s", now - busy_since_), color::accent);
}

}  // namespace viewer
