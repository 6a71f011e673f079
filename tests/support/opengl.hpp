#pragma once

// What a caller does with OpenGL itself, in a context without a window.

#include <array>
#include <stdexcept>
#include <string_view>

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <pixfuse/gl.hpp>

#include "support/pictures.hpp"

namespace test {

class OpenGlContext {
 public:
  enum class Kind { core, compatible, embedded };

  /// Creates a context and makes it current. It is on NVIDIA's first GPU if EGL has one, or else on
  /// EGL's last device.
  explicit OpenGlContext(Kind kind = Kind::core) {
    const bool is_embedded = kind == Kind::embedded;
    eglBindAPI(is_embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    const std::array<EGLint, 7> wishes{EGL_CONTEXT_MAJOR_VERSION,
                                       3,
                                       EGL_CONTEXT_MINOR_VERSION,
                                       is_embedded ? 0 : 2,
                                       is_embedded ? EGL_NONE : EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                       kind == Kind::core
                                           ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
                                           : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
                                       EGL_NONE};
    context_ = eglCreateContext(display(), EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wishes.data());
    if (context_ == EGL_NO_CONTEXT) throw std::runtime_error("EGL made no context");
    make_current();
  }
  OpenGlContext(const OpenGlContext&) = delete;
  OpenGlContext& operator=(const OpenGlContext&) = delete;
  ~OpenGlContext() {
    release();
    eglDestroyContext(display(), context_);
  }

  static bool is_possible() { return display() != EGL_NO_DISPLAY; }
  void make_current() const { eglMakeCurrent(display(), nullptr, nullptr, context_); }
  static void release() { eglMakeCurrent(display(), nullptr, nullptr, nullptr); }

 private:
  static EGLDisplay display() {
    static auto* const own = open_display();
    return own;
  }

  static EGLDisplay open_display() {
    const auto list =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    std::array<EGLDeviceEXT, 16> devices{};
    EGLint count = 0;
    if (list != nullptr) list(devices.size(), devices.data(), &count);
    EGLDisplay found = EGL_NO_DISPLAY;
    for (int i = 0; i < count; ++i) {
      auto* const next = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
      if (eglInitialize(next, nullptr, nullptr) == EGL_FALSE) continue;
      found = next;
      if (std::string_view(eglQueryString(next, EGL_VENDOR)) == "NVIDIA") break;
    }
    return found;
  }

  EGLContext context_;
};

/// A complete texture, which is left bound.
inline GLuint make_texture(GLint internal, int width, int height, GLenum channels = GL_RGBA,
                           const void* bytes = nullptr) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  glTexImage2D(GL_TEXTURE_2D, 0, internal, width, height, 0, channels, GL_UNSIGNED_BYTE, bytes);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  return name;
}

/// Returns a texture's texels in OpenGL's order, starting with the row at t = 0.
inline Bytes texels_of(const pf::gl::Texture& texture) {
  const pf::Format format = texture.format();
  const int channels = channel_count(format);
  Bytes bytes(std::size_t{1} * texture.width() * texture.height() * pixel_bytes(format));
  glBindTexture(GL_TEXTURE_2D, texture.name());
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glGetTexImage(GL_TEXTURE_2D, 0,
                channels == 1   ? GL_RED
                : channels == 3 ? GL_RGB
                                : GL_RGBA,
                format.sample == pf::Sample::u8    ? GL_UNSIGNED_BYTE
                : format.sample == pf::Sample::u16 ? GL_UNSIGNED_SHORT
                : format.sample == pf::Sample::f16 ? GL_HALF_FLOAT
                                                   : GL_FLOAT,
                bytes.data());
  return bytes;
}

}  // namespace test
