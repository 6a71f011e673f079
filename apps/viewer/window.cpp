#include "window.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>

#include "theme.hpp"

namespace viewer {
namespace {

// Dear ImGui shows some of an event's effects only a frame or two later.
constexpr int frames_to_settle = 3;

std::string glfw_reason() {
  const char* text = nullptr;
  glfwGetError(&text);
  return text != nullptr ? text : "no reason was given";
}

GLFWwindow* open_window() {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  int width = 1280;
  int height = 800;
  if (GLFWmonitor* const monitor = glfwGetPrimaryMonitor()) {
    if (const GLFWvidmode* const mode = glfwGetVideoMode(monitor)) {
      width = std::min(width, mode->width);
      height = std::min(height, mode->height);
    }
  }
  GLFWwindow* const window = glfwCreateWindow(width, height, "pixfuse", nullptr, nullptr);
  if (window == nullptr)
    throw std::runtime_error("the viewer needs a window with OpenGL 3.0 (" + glfw_reason() + ")");
  return window;
}

}  // namespace

Window::Library::Library() {
  if (glfwInit() == GLFW_TRUE) return;
  throw std::runtime_error("there is no display to open a window on (" + glfw_reason() +
                           "); set DISPLAY, or write a file with pixfuse run");
}

Window::Library::~Library() {
  glfwTerminate();
}

Window::Window() : window_(open_window(), glfwDestroyWindow) {
  GLFWwindow* const window = window_.get();
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  glfwSetWindowSizeLimits(window, 560, 320, GLFW_DONT_CARE, GLFW_DONT_CARE);
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;
  float scale = 1;
  glfwGetWindowContentScale(window, &scale, nullptr);
  int width = 1;
  int pixels = 1;
  glfwGetWindowSize(window, &width, nullptr);
  glfwGetFramebufferSize(window, &pixels, nullptr);
  apply_theme(std::max(scale * static_cast<float>(width) / static_cast<float>(pixels), 1.0F));
  ImGui_ImplGlfw_InitForOpenGL(window, false);
  ImGui_ImplOpenGL3_Init("#version 130");
  listen();
}

Window::~Window() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
}

void Window::listen() {
  static constexpr auto stir = [](GLFWwindow* window) -> Window& {
    Window& self = *static_cast<Window*>(glfwGetWindowUserPointer(window));
    self.frames_due_ = frames_to_settle;
    return self;
  };
  GLFWwindow* const window = window_.get();
  glfwSetWindowUserPointer(window, this);
  glfwSetKeyCallback(window, [](GLFWwindow* own, int key, int scancode, int action, int modifiers) {
    stir(own).keys_.push_back({key, scancode, action, modifiers, 0});
  });
  glfwSetCharCallback(window, [](GLFWwindow* own, unsigned character) {
    stir(own).keys_.push_back({0, 0, GLFW_PRESS, 0, character});
  });
  glfwSetMouseButtonCallback(window, [](GLFWwindow* own, int button, int action, int modifiers) {
    stir(own);
    ImGui_ImplGlfw_MouseButtonCallback(own, button, action, modifiers);
  });
  glfwSetScrollCallback(window, [](GLFWwindow* own, double x, double y) {
    stir(own);
    ImGui_ImplGlfw_ScrollCallback(own, x, y);
  });
  glfwSetCursorEnterCallback(window, [](GLFWwindow* own, int entered) {
    stir(own);
    ImGui_ImplGlfw_CursorEnterCallback(own, entered);
  });
  glfwSetWindowFocusCallback(window, [](GLFWwindow* own, int focused) {
    stir(own);
    ImGui_ImplGlfw_WindowFocusCallback(own, focused);
  });
  glfwSetCursorPosCallback(
      window, [](GLFWwindow* own, [[maybe_unused]] double x, [[maybe_unused]] double y) {
        stir(own);
#if IMGUI_VERSION_NUM >= 18700
        ImGui_ImplGlfw_CursorPosCallback(own, x, y);
#endif
      });
  glfwSetWindowRefreshCallback(window, [](GLFWwindow* own) { stir(own); });
  glfwSetDropCallback(window, [](GLFWwindow* own, int count, const char** paths) {
    stir(own).input_.dropped.assign(paths, paths + count);
  });
  glfwSetWindowCloseCallback(
      window, [](GLFWwindow* own) { stir(own).input_.commands.push_back(Command::quit); });
}

void Window::wake() {
  glfwPostEmptyEvent();
}

double Window::seconds() {
  return glfwGetTime();
}

void Window::wait(std::optional<double> until) {
  const double left = until.value_or(0) - seconds();
  if (frames_due_ > 0 || !keys_.empty() || (until && left <= 0)) {
    glfwPollEvents();
  } else if (until) {
    glfwWaitEventsTimeout(left);
  } else {
    glfwWaitEvents();
  }
}

std::optional<Command> Window::command_of(const Key& key) {
  if (key.action == GLFW_RELEASE) return std::nullopt;
  if (key.key == GLFW_KEY_ESCAPE) return Command::quit;
  if ((key.modifiers & GLFW_MOD_CONTROL) != 0 && key.action == GLFW_PRESS) {
    // Ctrl+S is known by the key's letter, or, on a layout without Latin letters, by the key's
    // position.
    const char* const name = glfwGetKeyName(key.key, key.scancode);
    const bool is_latin = name != nullptr && static_cast<unsigned char>(name[0]) < 128;
    if (is_latin ? name[0] == 's' : key.key == GLFW_KEY_S) return Command::save;
  }
  if (ImGui::GetIO().WantTextInput) return std::nullopt;
  switch (key.character) {
    case 'f':
    case 'F':
    case '0': return Command::fit;
    case '1': return Command::actual_size;
    case '+':
    case '=': return Command::zoom_in;
    case '-': return Command::zoom_out;
    case 'b':
    case 'B': return Command::split;
    case ' ': return Command::pause;
    default: break;
  }
  switch (key.key) {
    case GLFW_KEY_ENTER:
    case GLFW_KEY_KP_ENTER: return Command::edit;
    case GLFW_KEY_LEFT:
    case GLFW_KEY_UP:
    case GLFW_KEY_PAGE_UP: return Command::previous;
    case GLFW_KEY_RIGHT:
    case GLFW_KEY_DOWN:
    case GLFW_KEY_PAGE_DOWN: return Command::next;
    case GLFW_KEY_HOME: return Command::first;
    case GLFW_KEY_END: return Command::last;
    default: return std::nullopt;
  }
}

// Passes queued keys on. Dear ImGui 1.86 sees only which keys are down at the start of a frame, so
// each frame gets at most one press or release of an editing key. Keys after Enter wait too,
// because Enter moves the focus, which decides what they mean.
void Window::pass_keys() {
  frames_held_ = std::max(frames_held_ - 1, 0);
  while (frames_held_ == 0 && !keys_.empty()) {
    const Key key = keys_.front();
    keys_.pop_front();
    frames_due_ = frames_to_settle;
    if (key.action == GLFW_PRESS && (key.key == GLFW_KEY_ENTER || key.key == GLFW_KEY_KP_ENTER))
      frames_held_ = frames_to_settle + 1;
    if (const std::optional<Command> command = command_of(key)) {
      input_.commands.push_back(*command);
    } else if (key.character != 0) {
      ImGui_ImplGlfw_CharCallback(window_.get(), key.character);
    } else {
      ImGui_ImplGlfw_KeyCallback(window_.get(), key.key, key.scancode, key.action, key.modifiers);
      const bool edits = key.key >= GLFW_KEY_ESCAPE && key.key < GLFW_KEY_LEFT_SHIFT;
      if (edits || (key.modifiers & GLFW_MOD_CONTROL) != 0) return;
    }
  }
}

Input Window::begin_frame() {
  frames_due_ = std::max(frames_due_ - 1, 0);
  pass_keys();
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
  return std::exchange(input_, {});
}

void Window::draw() {
  ImGui::Render();
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_.get(), &width, &height);
  glViewport(0, 0, width, height);
  const ImVec4 desk = ImGui::ColorConvertU32ToFloat4(color::desk);
  glClearColor(desk.x, desk.y, desk.z, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

pf::Image Window::screenshot() const {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_.get(), &width, &height);
  pf::Image rows(width, height, pf::rgb8);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, rows.data());
  return pf::flip(pf::FlipDirection::vertical)(rows);
}

void Window::show() {
  glfwSwapBuffers(window_.get());
}

void Window::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_.get(), title.c_str());
}

void Window::hide() {
  glfwHideWindow(window_.get());
}

bool Window::is_minimised() const {
  return glfwGetWindowAttrib(window_.get(), GLFW_ICONIFIED) != 0;
}

}  // namespace viewer
