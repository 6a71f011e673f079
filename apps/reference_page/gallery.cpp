#include "gallery.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

namespace {

/// How the scene is prepared for an example whose effect wouldn't be visible on the plain scene.
struct Subject {
  std::string_view steps = "copy";
  int zoom = 1;
};

Subject subject_for(const std::string& step) {
  constexpr Subject with_alpha{"map(a = saturate(1.6 - 4 * abs(x / width - 0.5)))"};
  constexpr Subject faded{"contrast(0.35)"};
  constexpr Subject detail{"crop(80, 45, 80, 50) | gaussian_blur(0.6)", 2};
  static const std::map<std::string, Subject> subjects{
      {"auto_contrast", faded},
      {"bilateral", {"crop(80, 45, 80, 50) | map(v + 0.1 * (noise(x, y) - 0.5))", 2}},
      {"clahe", faded},
      {"composite", {"resize(32, filter=area)", 5}},
      {"crop", {"crop(8, 4, 48, 30) | resize(8, filter=nearest)", 20}},
      {"drop_alpha", with_alpha},
      {"equalize", faded},
      {"flatten", with_alpha},
      {"opaque", with_alpha},
      {"premultiply", with_alpha},
      {"sharpen", detail},
      {"unpremultiply", with_alpha},
      {"unsharp", detail}};
  const auto found = subjects.find(step);
  return found != subjects.end() ? found->second : Subject{};
}

pf::Image after(std::string_view steps, const pf::View& input, const pf::RunOptions& options = {}) {
  return pf::Pipeline::parse(steps)(input, options);
}

bool same_pixels(const pf::Image& a, const pf::Image& b) {
  return a.width() == b.width() && a.height() == b.height() && a.format() == b.format() &&
         std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

// Converts a picture to opaque 8-bit pixels. Premultiplied colour is shown as it is stored.
pf::Image for_display(pf::View picture, int zoom) {
  picture.format.alpha = pf::Alpha::straight;
  std::string steps = "convert(u8)";
  if (picture.format.sample == pf::Sample::s16)
    steps = "convert(f32) | map(0.5 + 64 * v) | convert(u8)";
  if (picture.format.sample == pf::Sample::i32) steps = "color_labels";
  const pf::Image bytes =
      after(fmt::format("{} | resize(scale={}, filter=nearest)", steps, zoom), picture);
  if (!has_alpha(bytes.format())) return pf::Image(bytes.view());
  return after(
      "map(gray = 0.7 + 0.2 * ((floor(x / 8) + floor(y / 8)) % 2), a = 1) | drop_alpha | "
      "composite($top)",
      bytes, {.inputs = {{"top", bytes}}});
}

// Draws a histogram on a square-root scale, so that one tall bar doesn't flatten the rest.
pf::Image bar_chart(const std::vector<double>& counts, int height) {
  const double most = *std::ranges::max_element(counts);
  std::vector<float> shares;
  for (const double count : counts) shares.push_back(static_cast<float>(count / most));
  const int width = static_cast<int>(shares.size());
  return after(
      fmt::format("resize({}, {}, filter=nearest) | "
                  "map(sqrt(v) * height > height - 1 - y ? 0.2 : 0.9) | convert(u8)",
                  width, height),
      pf::host_view(shares.data(), shares.size() * sizeof(float), width, 1, 0, pf::gray32f));
}

}  // namespace

std::string Gallery::illustrate(const pf::OperatorInfo& op) {
  const auto [steps, zoom] = subject_for(op.name);
  const pf::Image input = after(steps, scene_);
  const pf::Image other = after("flip(horizontal)", input);
  pf::RunOptions options{.inputs = {{"other", other}}, .seed = 0};
  const auto example = pf::Pipeline::parse(op.example);

  // The labels that `color_labels` takes could only be shown by that step, so their mask is.
  const std::size_t start =
      op.example.find(op.name == "color_labels" ? " | label" : " | " + op.name);
  const pf::Image before = for_display(
      after(start == std::string::npos ? "copy" : op.example.substr(0, start), input), zoom);
  std::string line;
  if (example.needs_input()) {
    line = link(op.name + "-before", "before", before);
    if (op.example.find("$other") != std::string::npos)
      line += " " + link("other", "other", for_display(other, zoom));
    line += " → ";
  }

  if (!example.columns().empty())
    return line + fmt::format("a table of {} rows", example.table(input, options).rows());
  if (op.measures) {
    const std::vector<double> numbers = example.measure(input, options);
    if (numbers.size() <= 4) return line + fmt::format("`{:.7g}`", fmt::join(numbers, " "));
    return line + link(op.name, "after", bar_chart(numbers, input.height()));
  }
  // Distances are in pixels, so they are stretched to be seen.
  const pf::Pipeline shown = op.name == "distance" ? example | pf::auto_contrast() : example;
  pf::Image result = for_display(shown(input, options), zoom);
  // A random step is shown with the first draw that changes the scene.
  while (same_pixels(result, before) && ++options.index < 20)
    result = for_display(shown(input, options), zoom);
  if (op.name != "copy" && same_pixels(result, before)) {
    throw std::runtime_error(op.example + " changes nothing in the scene; give it a picture that " +
                             "suits it in subject_for, in apps/reference_page/gallery.cpp");
  }
  return line + link(op.name, "after", result) +
         (zoom > 1 ? fmt::format(" (enlarged {} times)", zoom) : "");
}

void Gallery::add_banner(const pf::Image& sample) {
  constexpr int gap = 8;
  const std::vector<std::string> panels{
      "copy", "gray | box_blur(5)", "hue(60) | map(sample(x + 8 * sin(y / 10), y))",
      "gaussian_blur(2) | sobel(output=u8, scale=2) | colormap(magma)"};
  const int pitch = sample.width() + gap;
  pf::Image banner(pitch * static_cast<int>(panels.size()) - gap, sample.height(), pf::rgba8);
  int left = 0;
  for (const std::string& steps : panels) {
    pf::Pipeline::parse(steps).run(sample,
                                   banner.view().region(left, 0, sample.width(), sample.height()));
    left += pitch;
  }
  files_["banner.png"] = banner;
}

void Gallery::save(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".png" && !files_.contains(entry.path().filename().string()))
      std::filesystem::remove(entry);
  }
  for (const auto& [name, picture] : files_) {
    // A file with the right pixels is left alone. Compressed bytes differ between machines, and
    // would show as changes in version control.
    const std::filesystem::path path = folder / name;
    if (exists(path) && same_pixels(pf::load(path), picture)) continue;
    pf::save(picture, path, {.effort = 7, .sync = false});
  }
}

std::string Gallery::link(const std::string& name, const std::string& role,
                          const pf::Image& picture) {
  auto file = std::ranges::find_if(
      files_, [&](const auto& known) { return same_pixels(known.second, picture); });
  if (file == files_.end()) {
    file = files_.emplace((same_pixels(picture, scene_) ? "scene" : name) + ".png", picture).first;
  }
  return fmt::format("![{}](gallery/{})", role, file->first);
}
