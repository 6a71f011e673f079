#pragma once

// The parts of the panel that only show things. Each draws into Dear ImGui's current window.

#include <optional>
#include <string>

#include "canvas.hpp"

namespace viewer {

void heading(const char* text);
/// Draws wrapped text. The text isn't treated as a printf format.
void paragraph(const std::string& text, ImU32 color);

void show_pixel(const std::optional<Spot>& spot);
void show_histogram(const Picture& picture);
void show_measurement(const std::vector<double>& values);
void show_table(const pf::Table& table);
void show_run(const Scene& scene, const std::string& route);
void show_keys();

/// Returns a picture's size and format, such as "800×600 rgb8".
std::string shape_of(const Picture& picture);

}  // namespace viewer
