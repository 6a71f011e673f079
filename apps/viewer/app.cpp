// The viewer's behaviour. Its drawing is in layout.cpp.

#include "app.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include <fmt/format.h>

namespace viewer {
namespace {

constexpr double frame_seconds = 1.0 / 60;

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return text;
}

// Saves the result, and returns the note to show in the status line.
std::string write_result(const Picture& picture, const std::optional<Path>& input,
                         const Settings& settings) {
  const Path path =
      settings.output ? *settings.output : claim_output(input, picture.image().format());
  std::string note = "Saved " + path.string();
  try {
    pf::save(picture.image(), path,
             {.on_warning = [&](const std::string& warning) { note += "; " + warning; },
              .threads = settings.running.threads});
  } catch (const std::exception&) {
    std::error_code ignored;
    if (!settings.output) std::filesystem::remove(path, ignored);
    throw;
  }
  return note;
}

}  // namespace

App::App(const Settings& settings, Window& window)
    : settings_(settings),
      window_(window),
      files_(settings.inputs),
      job_{on_one_line(settings.pipeline), std::nullopt, settings.running.numbers},
      is_paused_(job_.numbers.contains(time_name) || settings.screenshot),
      first_text_(job_.pipeline),
      worker_(settings, Window::wake) {
  job_.numbers.try_emplace(time_name, 0);
}

void App::run() {
  submit();
  for (int frames_with_scene = 0; !is_done_;) {
    window_.wait(next_wake());
    const Input input = window_.begin_frame();
    take_results();
    for (const Command command : input.commands) obey(command);
    if (!input.dropped.empty()) open(input.dropped);
    draw();
    submit();
    window_.draw();
    // The screenshot is of the second frame, since Dear ImGui knows some sizes only by then.
    if (settings_.screenshot && has_scene_ && ++frames_with_scene == 2) {
      pf::save(window_.screenshot(), *settings_.screenshot);
      if (scene_.error.empty()) return;
      throw std::runtime_error(scene_.error);
    }
    window_.show();
  }
  window_.hide();
  if (job_.pipeline != first_text_) fmt::print("{}\n", job_.pipeline);
  if (saving_.valid()) saving_.get();
}

void App::obey(Command command) {
  const std::size_t count = std::max<std::size_t>(files_.size(), 1);
  switch (command) {
    case Command::quit: is_done_ = true; break;
    case Command::save: save(); break;
    case Command::edit: wants_editor_ = true; break;
    case Command::previous: file_ = (file_ + count - 1) % count; break;
    case Command::next: file_ = (file_ + 1) % count; break;
    case Command::first: file_ = 0; break;
    case Command::last: file_ = count - 1; break;
    case Command::pause: is_paused_ = !is_paused_; break;
    default: canvas_.obey(command);
  }
}

void App::open(const std::vector<Path>& dropped) {
  try {
    const std::vector<Path> more = list_pictures(dropped);
    for (const Path& file : more) {
      if (std::ranges::count(files_, file) == 0) files_.push_back(file);
    }
    file_ = std::ranges::find(files_, more.front()) - files_.begin();
    canvas_.obey(Command::fit);
  } catch (const std::exception& error) {
    tell(error.what(), true);
  }
}

void App::take_results() {
  if (std::optional<Scene> scene = worker_.take()) {
    scene_ = std::move(*scene);
    has_scene_ = true;
    busy_since_ = Window::seconds();
  }
  if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    try {
      tell(saving_.get(), false);
    } catch (const std::exception& error) {
      tell(error.what(), true);
    }
  }
}

void App::submit() {
  const double now = Window::seconds();
  if (is_playing() && played_at_) job_.numbers[time_name] += now - *played_at_;
  played_at_ = is_playing() ? std::optional(now) : std::nullopt;
  if (!files_.empty()) job_.input = files_[file_];
  if (job_ == submitted_) return;

  const bool is_busy = worker_.is_busy();
  // If only the time has changed, the job waits until the worker is free and the next frame is due.
  if (submitted_ && is_playing() && (is_busy || now < submitted_at_ + 0.9 * frame_seconds)) {
    Job later = *submitted_;
    later.numbers[time_name] = job_.numbers[time_name];
    if (later == job_) return;
  }
  if (!is_busy) busy_since_ = now;
  submitted_at_ = now;
  submitted_ = job_;
  worker_.submit(job_);
}

std::optional<double> App::next_wake() {
  const double now = Window::seconds();
  // While work is in progress, the window is redrawn often enough to show that.
  if (worker_.is_busy() || saving_.valid()) return now + 0.1;
  if (settings_.screenshot) return now;
  if (is_playing()) return submitted_at_ + frame_seconds;
  if (!note_.empty()) return note_ends_at_;
  return std::nullopt;
}

bool App::is_playing() const {
  return !is_paused_ && !window_.is_minimised() &&
         std::ranges::count(scene_.knobs, time_name, &Knob::name) > 0;
}

void App::save() {
  if (!scene_.after || saving_.valid()) return;
  saving_ = std::async(std::launch::async, [this, picture = scene_.after, input = scene_.input] {
    return write_result(*picture, input, settings_);
  });
}

void App::tell(const std::string& note, bool is_bad) {
  note_ = note;
  note_is_bad_ = is_bad;
  note_ends_at_ = Window::seconds() + (is_bad ? 12 : 5);
}

}  // namespace viewer
