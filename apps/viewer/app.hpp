#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "canvas.hpp"
#include "worker.hpp"

namespace viewer {

/// The viewer's state, which is what the user has chosen, and the window's layout.
class App {
 public:
  App(const Settings& settings, Window& window);

  /// Runs the event loop until the user quits, or the screenshot is saved.
  void run();
  /// Stops the worker. Returns whether it is still in the middle of a job, which may be a long one.
  bool stop() { return worker_.stop(); }

 private:
  void obey(Command command);
  void open(const std::vector<Path>& dropped);
  void take_results();
  void submit();
  [[nodiscard]] std::optional<double> next_wake();
  [[nodiscard]] bool is_playing() const;
  void save();
  void tell(const std::string& note, bool is_bad);

  void draw();
  void draw_bar();
  void draw_panel(const std::optional<Spot>& spot);
  void draw_knob(const Knob& knob);
  void draw_status();
  void button(const char* label, Command command, bool is_on = false);

  const Settings& settings_;
  Window& window_;
  std::vector<Path> files_;
  std::size_t file_ = 0;
  Job job_;
  std::optional<Job> submitted_;
  double submitted_at_ = 0;
  double busy_since_ = 0;
  std::optional<double> played_at_;
  double time_span_ = 10;
  bool is_paused_;
  bool wants_editor_ = false;
  bool has_scene_ = false;
  bool is_done_ = false;
  std::string first_text_;
  Scene scene_;
  Canvas canvas_;
  std::string note_;
  bool note_is_bad_ = false;
  double note_ends_at_ = 0;
  std::future<std::string> saving_;
  Worker worker_;
};

}  // namespace viewer
