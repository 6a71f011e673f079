#include "gl/context.hpp"

#include <array>
#include <optional>
#include <string_view>

#include "base/fail.hpp"
#include "base/shared_library.hpp"

namespace pixfuse::detail::opengl {
namespace {

struct WindowSystem {
  const char* library;
  const char* get_current;
  const char* get_function;
};

#if defined(_WIN32)
constexpr std::array window_systems{
    WindowSystem{"opengl32.dll", "wglGetCurrentContext", "wglGetProcAddress"},
    WindowSystem{"libEGL.dll", "eglGetCurrentContext", "eglGetProcAddress"}};
#else
constexpr std::array window_systems{
    WindowSystem{"libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"},
    WindowSystem{"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"},
    WindowSystem{"libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"}};
#endif

struct Current {
  SharedLibrary library;
  void*(PIXFUSE_GL_CALL* get_current)() = nullptr;
  void*(PIXFUSE_GL_CALL* get_function)(const char* name) = nullptr;

  template <class Function>
  void bind(const char* name, Function*& function) const {
    // wglGetProcAddress doesn't return OpenGL 1.1's functions, so try the library's exports first.
    if (!library.bind(name, function)) function = reinterpret_cast<Function*>(get_function(name));
    if (function == nullptr)
      fail(ErrorCode::device_unavailable, "texture: the OpenGL driver has no {}", name);
  }
};

// Finds the window system that has a current context on this thread. A library that the process
// hasn't loaded can't have one, so this loads no new library.
std::optional<Current> find_current() {
  for (const WindowSystem& system : window_systems) {
    if (!SharedLibrary::is_loaded(system.library)) continue;
    const std::optional<SharedLibrary> library = SharedLibrary::open(system.library);
    if (!library) continue;
    Current current{*library};
    if (library->bind(system.get_current, current.get_current) &&
        library->bind(system.get_function, current.get_function) &&
        current.get_current() != nullptr) {
      return current;
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_without_context() {
  fail(ErrorCode::device_unavailable,
       "texture: no OpenGL context is current on this thread; make the window first, and then its "
       "context current, as glfwMakeContextCurrent does");
}

// Parses GL_VERSION: "4.6.0 NVIDIA" gives 46. OpenGL ES gives 0, as its text starts with its name.
int release_in(std::string_view text) {
  const auto digit = [&](std::size_t i) { return text[i] - '0'; };
  return text.size() >= 3 && text[1] == '.' ? 10 * digit(0) + digit(2) : 0;
}

}  // namespace

Context::Context() {
  const std::optional<Current> current = find_current();
  if (!current) refuse_without_context();
  get_current_ = current->get_current;
  handle_ = get_current_();

  current->bind("glGetString", glGetString);
  const char* const text = glGetString(version);
  release_ = release_in(text != nullptr ? text : "");
  if (release_ < 30) {
    fail(ErrorCode::device_unavailable,
         "texture: the context is '{}'; it must be desktop OpenGL 3.0 or later",
         printable(text != nullptr ? text : ""));
  }
#define PIXFUSE_GL_BIND(result, name, parameters) current->bind(#name, name);
  PIXFUSE_GL_FUNCTIONS(PIXFUSE_GL_BIND)
#undef PIXFUSE_GL_BIND

  // NVIDIA's driver reports the version that the program asked for, and offers later features as
  // extensions.
  has_swizzles_ = release_ >= 33 || has_extension("GL_ARB_texture_swizzle");
  has_immutable_storage_ = release_ >= 42 || has_extension("GL_ARB_texture_storage");

  constexpr int forward_compatible_bit = 1;
  constexpr int compatibility_profile_bit = 2;
  // Only a context with the fixed-function pipeline has glPixelTransferf. The profile may not tell:
  // OpenGL 3.1 has no profiles, and a context made without asking for one may report none.
  const int profile = release_ >= 32 ? integer(context_profile_mask) : 0;
  if ((integer(context_flags) & forward_compatible_bit) == 0 &&
      (profile != 0 ? (profile & compatibility_profile_bit) != 0
                    : release_ == 30 || has_extension("GL_ARB_compatibility"))) {
    current->bind("glPixelTransferf", glPixelTransferf);
  }
}

void Context::require_current() {
  if (is_current()) {
    thread_ = std::this_thread::get_id();
    return;
  }
  if (find_current()) {
    fail(ErrorCode::invalid_argument,
         "texture: it was made in another OpenGL context than the current one; make that one "
         "current, or if the two share textures, adopt it in this one");
  }
  if (thread_ != std::this_thread::get_id()) {
    fail(ErrorCode::invalid_argument,
         "texture: its OpenGL context was current on another thread, and this one has none; call "
         "from that thread, or move the context to this one");
  }
  refuse_without_context();
}

bool Context::has_extension(std::string_view name) const {
  for (int i = integer(num_extensions) - 1; i >= 0; --i) {
    if (const char* const text = glGetStringi(extensions, i); text != nullptr && text == name)
      return true;
  }
  return false;
}

int Context::integer(Enum what) const {
  int value = 0;
  glGetIntegerv(what, &value);
  return value;
}

}  // namespace pixfuse::detail::opengl
