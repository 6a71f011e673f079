#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "settings.hpp"

struct GLFWwindow;

namespace viewer {

/// What a key or a button asks for.
enum class Command {
  quit,
  save,
  edit,
  previous,
  next,
  first,
  last,
  fit,
  actual_size,
  zoom_in,
  zoom_out,
  split,
  pause
};

/// What came from the user since the last frame, besides what Dear ImGui took.
struct Input {
  std::vector<Command> commands;
  std::vector<Path> dropped;
};

/// The window, its OpenGL context and Dear ImGui.
class Window {
 public:
  /// Throws, with a one-line message, if there is no display or no OpenGL.
  Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Makes `wait` return. Any thread may call it.
  static void wake();
  static double seconds();

  /// Sleeps until an event arrives, or until `seconds()` reaches `until`.
  void wait(std::optional<double> until);
  Input begin_frame();
  /// Draws the frame. `screenshot` can read it until `show` is called.
  void draw();
  [[nodiscard]] pf::Image screenshot() const;
  void show();

  void set_title(const std::string& title);
  void hide();
  [[nodiscard]] bool is_minimised() const;

 private:
  struct Key {
    int key;
    int scancode;
    int action;
    int modifiers;
    unsigned character;  // If this is a typed character, the other members are unused.
  };

  struct Library {
    Library();
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library();
  };

  void listen();
  void pass_keys();
  [[nodiscard]] static std::optional<Command> command_of(const Key& key);

  Library library_;
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  std::string title_;
  std::deque<Key> keys_;
  Input input_;
  int frames_due_ = 2;
  int frames_held_ = 0;
};

}  // namespace viewer
