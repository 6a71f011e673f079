#include "theme.hpp"

#include <array>
#include <cmath>
#include <filesystem>
#include <string>

namespace viewer {
namespace {

// Adds a DejaVu font from where the major distributions install it, or else Dear ImGui's own font.
void add_font(const std::string& file, float size) {
  // Latin, Greek, Cyrillic, punctuation and arrows.
  static constexpr std::array<ImWchar, 7> ranges{0x20, 0x52f, 0x2010, 0x2027, 0x2190, 0x2193, 0};
  ImFontAtlas& fonts = *ImGui::GetIO().Fonts;
  for (const char* const folder :
       {"truetype/dejavu/", "TTF/", "dejavu-sans-fonts/", "dejavu-sans-mono-fonts/", "truetype/"}) {
    const std::string path = std::string("/usr/share/fonts/").append(folder).append(file);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) continue;
    fonts.AddFontFromFileTTF(path.c_str(), std::round(size), nullptr, ranges.data());
    return;
  }
  ImFontConfig config;
  config.SizePixels = 13 * std::max(std::round(size / 15), 1.0F);
  fonts.AddFontDefault(&config);
}

}  // namespace

void apply_theme(float scale) {
  add_font("DejaVuSans.ttf", 15 * scale);
  add_font("DejaVuSansMono.ttf", 16 * scale);

  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowPadding = {14, 10};
  style.FramePadding = {9, 6};
  style.ItemSpacing = {6, 7};
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;
  style.WindowBorderSize = 0;
  style.WindowMinSize = {1, 1};
  style.ScaleAllSizes(scale);
  const auto set = [&](std::initializer_list<ImGuiCol> parts, ImU32 value) {
    for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(value);
  };
  set({ImGuiCol_WindowBg}, color::panel);
  set({ImGuiCol_Text}, color::text);
  set({ImGuiCol_TextDisabled}, color::faint);
  set({ImGuiCol_FrameBg, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_PopupBg},
      color::well);
  set({ImGuiCol_Button, ImGuiCol_Border}, color::control);
  set({ImGuiCol_ButtonHovered}, color::lit_control);
  set({ImGuiCol_ButtonActive, ImGuiCol_TextSelectedBg, ImGuiCol_SliderGrab}, color::accent_shade);
  set({ImGuiCol_SliderGrabActive}, color::accent);
}

ImFont* code_font() {
  return ImGui::GetIO().Fonts->Fonts[1];
}

}  // namespace viewer
