#pragma once

// Runs pipelines into and out of OpenGL textures, in the context that is current on the calling
// thread. That must be OpenGL 3.0 or later, through EGL, GLX or WGL. Building needs no OpenGL
// header or library. docs/opengl.md is the manual.

#include <cstdint>
#include <memory>
#include <string>

#include <pixfuse/pixfuse.hpp>

namespace pixfuse {

namespace detail {
class TextureState;
}

namespace gl {

/// Which of a picture's rows lies at the texture coordinate t = 0.
enum class RowOrder {
  bottom_first,  ///< OpenGL's convention: (0, 0) is the picture's bottom left corner.
  top_first,     ///< The convention of picture files and of Dear ImGui.
};

/// The route by which pixels last went into a texture, or came out of it.
enum class Path {
  none,          ///< No pixels have been transferred yet.
  cuda,          ///< The pixels stayed on the GPU.
  pixel_buffer,  ///< The pixels went through host memory.
};

/// Level 0 of a GL_TEXTURE_2D, with the resources that pixfuse needs to read and write it. Use and
/// destroy it only while the context that it was made in is current. Each call leaves that
/// context's state as it found it.
class PIXFUSE_API Texture {
 public:
  /// Makes an empty object, for a texture to be assigned to later.
  Texture();
  /// Creates a texture filled with zeros, with linear filtering and clamped edges. It is stored as
  /// gray, RGBX or RGBA, whichever can hold `format`. The sample type must be u8, u16, f16 or f32.
  Texture(std::int32_t width, std::int32_t height, Format format = rgba8,
          RowOrder rows = RowOrder::bottom_first);
  /// Wraps a texture that the caller made. pixfuse never resizes or deletes it.
  static Texture adopt(std::uint32_t name, RowOrder rows = RowOrder::bottom_first,
                       Alpha alpha = Alpha::straight);

  Texture(Texture&& other) noexcept;
  Texture& operator=(Texture&& other) noexcept;
  ~Texture();

  /// The OpenGL name, for glBindTexture. It stays the same when the texture is resized.
  [[nodiscard]] std::uint32_t name() const;
  // These four report the state after the latest call that used the texture.
  [[nodiscard]] std::int32_t width() const;
  [[nodiscard]] std::int32_t height() const;
  [[nodiscard]] Format format() const;
  [[nodiscard]] Path path() const;
  /// Explains, for people to read, why `path()` wasn't `Path::cuda`.
  [[nodiscard]] std::string path_reason() const;

  /// Returns a copy of the pixels, in host memory or on the GPU that `device` names.
  [[nodiscard]] Image read(Device device = cpu());

 private:
  friend class detail::TextureState;
  std::unique_ptr<detail::TextureState> state_;
};

// These work like `Pipeline::run` and `Pipeline::generate_into`, but always wait for the result,
// even with a stream. An output texture that pixfuse created is resized to fit the result. An
// adopted one must have the result's size already.

PIXFUSE_API void run(const Pipeline& pipeline, const View& input, Texture& output,
                     const RunOptions& options = {});
PIXFUSE_API void run(const Pipeline& pipeline, Texture& input, const View& output,
                     const RunOptions& options = {});
/// `input` and `output` may be the same texture.
PIXFUSE_API void run(const Pipeline& pipeline, Texture& input, Texture& output,
                     const RunOptions& options = {});
PIXFUSE_API void generate_into(const Pipeline& pipeline, Texture& output,
                               const RunOptions& options = {});

/// Works like `Pipeline::prepare`, for a run into a texture made with `format`, by either `Path`.
/// It needs no OpenGL context, so another thread can do the compiling.
PIXFUSE_API void prepare(const Pipeline& pipeline, const View& input, Format format,
                         const RunOptions& options = {});

}  // namespace gl
}  // namespace pixfuse
