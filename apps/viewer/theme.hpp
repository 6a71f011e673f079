#pragma once

#include <imgui.h>

namespace viewer {

namespace color {
inline constexpr ImU32 desk = IM_COL32(24, 25, 29, 255);
inline constexpr ImU32 panel = IM_COL32(35, 37, 43, 255);
inline constexpr ImU32 well = IM_COL32(20, 21, 24, 255);
inline constexpr ImU32 control = IM_COL32(54, 57, 66, 255);
inline constexpr ImU32 lit_control = IM_COL32(70, 75, 88, 255);
inline constexpr ImU32 text = IM_COL32(228, 230, 235, 255);
inline constexpr ImU32 faint = IM_COL32(143, 149, 162, 255);
inline constexpr ImU32 accent = IM_COL32(88, 166, 255, 255);
inline constexpr ImU32 accent_shade = IM_COL32(44, 88, 142, 255);
inline constexpr ImU32 error = IM_COL32(96, 28, 34, 255);
inline constexpr ImU32 warning = IM_COL32(232, 190, 96, 255);
}  // namespace color

/// Sets the colours, sizes and fonts. `scale` is 1 on an ordinary screen.
void apply_theme(float scale);

ImFont* code_font();

/// A length in lines of text, so that the layout grows with the font.
inline float em(float count) {
  return static_cast<float>(static_cast<int>(count * ImGui::GetFontSize()));
}

}  // namespace viewer
