#pragma once

#include <string_view>
#include <thread>

#include "gl/api.hpp"

namespace pixfuse::detail::opengl {

/// The caller's OpenGL context, and pointers to its functions. pixfuse calls glGetError only after
/// a call of its own has failed, so that the caller's pending errors aren't cleared.
class Context {
 public:
  /// Wraps the context that is current on this thread. Throws if there is none, or if it is too
  /// old.
  Context();

  // NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): OpenGL's names.
#define PIXFUSE_GL_MEMBER(result, name, parameters) \
  result(PIXFUSE_GL_CALL* name) parameters = nullptr;
  PIXFUSE_GL_FUNCTIONS(PIXFUSE_GL_MEMBER)
#undef PIXFUSE_GL_MEMBER
  /// Null unless the context has the fixed-function pipeline's state.
  void(PIXFUSE_GL_CALL* glPixelTransferf)(Enum what, float value) = nullptr;
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

  [[nodiscard]] bool is_current() const {
    return get_current_() == handle_;
  }
  /// Throws unless this context is current. The message says what is current instead.
  void require_current();

  [[nodiscard]] bool has_swizzles() const {
    return has_swizzles_;
  }
  [[nodiscard]] bool has_immutable_storage() const {
    return has_immutable_storage_;
  }
  [[nodiscard]] int integer(Enum what) const;

 private:
  [[nodiscard]] bool has_extension(std::string_view name) const;

  void*(PIXFUSE_GL_CALL* get_current_)() = nullptr;
  void* handle_ = nullptr;
  std::thread::id thread_ = std::this_thread::get_id();  // Where the context was last current.
  int release_ = 0;                                      // 33 is OpenGL 3.3.
  bool has_swizzles_ = false;
  bool has_immutable_storage_ = false;
};

}  // namespace pixfuse::detail::opengl
