#include "readouts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "theme.hpp"

namespace viewer {
namespace {

constexpr int bins = 256;

ImU32 swatch_of(const std::vector<double>& samples, pf::Format format) {
  const auto byte = [&](std::size_t channel) {
    const double share = samples[has_color(format) ? channel : 0] / full_scale(format);
    return share > 0 ? static_cast<int>(std::lround(255 * std::min(share, 1.0))) : 0;
  };
  return IM_COL32(byte(0), byte(1), byte(2), 255);
}

}  // namespace

void heading(const char* text) {
  ImGui::Dummy({0, em(0.2F)});
  ImGui::TextDisabled("%s", text);
}

void paragraph(const std::string& text, ImU32 color) {
  ImGui::PushStyleColor(ImGuiCol_Text, color);
  ImGui::TextWrapped("%s", text.c_str());
  ImGui::PopStyleColor();
}

void show_pixel(const std::optional<Spot>& spot) {
  heading("Pixel");
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float side = em(3.6F);
  ImGui::Dummy({side, side});
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const auto write = [&](int line, int column, ImU32 color, const std::string& text) {
    list.AddText({corner.x + side + em(0.7F) + em(6.6F * column), corner.y + em(1.25F * line)},
                 color, text.c_str());
  };
  if (!spot) {
    list.AddRectFilled(corner, {corner.x + side, corner.y + side}, color::well, em(0.3F));
    write(1, 0, color::faint, "Point at the picture");
    return;
  }
  const pf::Format format = spot->picture->image().format();
  const std::vector<double> samples = spot->picture->samples_at(spot->x, spot->y);
  list.AddRectFilled(corner, {corner.x + side, corner.y + side}, swatch_of(samples, format),
                     em(0.3F));
  write(0, 0, color::faint, fmt::format("x  {}", spot->x));
  write(0, 1, color::faint, fmt::format("y  {}", spot->y));
  for (int i = 0; i < std::ssize(samples); ++i) {
    const char letter = (has_color(format) ? "RGBA" : "VA")[i];
    const int digits = format.sample == pf::Sample::i32 ? 10 : 5;
    write(1 + i / 2, i % 2, color::text, fmt::format("{}  {:.{}g}", letter, samples[i], digits));
  }
}

void show_histogram(const Picture& picture) {
  heading("Histogram");
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 size{ImGui::GetContentRegionAvail().x, em(6)};
  ImGui::Dummy(size);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float bottom = corner.y + size.y;
  list.AddRectFilled(corner, {corner.x + size.x, bottom}, color::well);

  // The bins for black and white are often far taller than the rest, so their bars may be clipped.
  const std::vector<double>& counts = picture.histogram();
  const int channels = static_cast<int>(counts.size()) / bins;
  double tallest = 0.05 * std::ranges::max(counts);
  for (int c = 0; c < channels; ++c)
    tallest =
        std::max(tallest, std::ranges::max(std::span(counts).subspan(c * bins + 1, bins - 2)));

  // Where channels overlap, their colours add.
  constexpr std::array<ImU32, 8> mixes{0,
                                       IM_COL32(226, 92, 92, 255),
                                       IM_COL32(96, 196, 116, 255),
                                       IM_COL32(204, 192, 96, 255),
                                       IM_COL32(92, 140, 236, 255),
                                       IM_COL32(184, 116, 200, 255),
                                       IM_COL32(96, 186, 200, 255),
                                       IM_COL32(176, 180, 190, 255)};
  for (int bin = 0; bin < bins; ++bin) {
    std::array<std::pair<float, unsigned>, 3> bars;
    for (int c = 0; c < 3; ++c) {
      const double share = std::min(counts[c % channels * bins + bin] / tallest, 1.0);
      bars.at(c) = {std::ceil(static_cast<float>(share) * (size.y - em(0.3F))), 1U << c};
    }
    std::ranges::sort(bars, std::greater());
    const float left = std::floor(corner.x + size.x * bin / bins);
    const float right = std::max(std::floor(corner.x + size.x * (bin + 1) / bins), left + 1);
    unsigned mix = 0;
    for (const auto& [height, bit] : bars)
      list.AddRectFilled({left, bottom - height}, {right, bottom}, mixes.at(mix |= bit));
  }
}

void show_measurement(const std::vector<double>& values) {
  heading("Measurement");
  constexpr std::size_t most = 16;
  std::string text;
  for (const double value : std::span(values).first(std::min(values.size(), most)))
    text += fmt::format("{:.7g}   ", value);
  paragraph(values.size() > most ? fmt::format("{}and {} more", text, values.size() - most) : text,
            color::text);
}

void show_table(const pf::Table& table) {
  heading("Table");
  paragraph(fmt::format("{} row{}", table.rows(), table.rows() == 1 ? "" : "s"), color::text);
  const auto columns = static_cast<int>(table.columns.size());
  const ImVec2 size{0, 8 * ImGui::GetTextLineHeightWithSpacing()};
  if (!ImGui::BeginTable("rows", columns, ImGuiTableFlags_ScrollX | ImGuiTableFlags_ScrollY, size))
    return;
  ImGui::TableSetupScrollFreeze(1, 1);
  for (const pf::Column& column : table.columns) ImGui::TableSetupColumn(column.name.c_str());
  ImGui::TableHeadersRow();
  ImGuiListClipper visible;
  visible.Begin(static_cast<int>(table.rows()));
  while (visible.Step()) {
    for (std::int64_t row = visible.DisplayStart; row < visible.DisplayEnd; ++row) {
      for (int i = 0; i < columns; ++i) {
        ImGui::TableNextColumn();
        ImGui::Text(table.columns[i].is_whole ? "%.0f" : "%.2f", table.values[row * columns + i]);
      }
    }
  }
  ImGui::EndTable();
}

void show_run(const Scene& scene, const std::string& route) {
  heading("Run");
  const pf::Timing& timing = scene.timing;
  paragraph(fmt::format("{:.2f} ms a frame", timing.compute_ms + timing.transfer_ms), color::text);
  paragraph(timing.device, color::faint);
  if (!route.empty()) paragraph(route, color::faint);
  for (const std::string& warning : scene.warnings) paragraph(warning, color::warning);
}

void show_keys() {
  constexpr std::array<std::pair<const char*, const char*>, 7> keys{{{"Wheel, + -", "Zoom"},
                                                                     {"F, 1", "Fit, actual size"},
                                                                     {"B", "Before and after"},
                                                                     {"Left, Right", "Other files"},
                                                                     {"Enter", "Edit the pipeline"},
                                                                     {"Ctrl+S", "Save"},
                                                                     {"Esc", "Quit"}}};
  // The keys are listed at the foot of the panel, if there is room.
  const float spare =
      ImGui::GetContentRegionAvail().y - keys.size() * ImGui::GetTextLineHeightWithSpacing();
  if (spare < em(1)) return;
  ImGui::SetCursorPosY(ImGui::GetCursorPosY() + spare);
  for (const auto& [key, meaning] : keys) {
    ImGui::TextDisabled("%s", key);
    ImGui::SameLine(em(7.5F));
    ImGui::TextDisabled("%s", meaning);
  }
}

std::string shape_of(const Picture& picture) {
  const pf::Image& image = picture.image();
  return fmt::format("{}×{} {}", image.width(), image.height(), to_string(image.format()));
}

}  // namespace viewer
