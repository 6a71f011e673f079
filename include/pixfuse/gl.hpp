#pragma once

// Pipelines into and out of OpenGL textures, in the context that is current on the calling thread.
// It needs OpenGL 3.0, through EGL, GLX or WGL, and no OpenGL header or library to build.

#include <cstdint>
#include <memory>
#include <string>

#include <pixfuse/pixfuse.hpp>

namespace pixfuse {

namespace detail {
class TextureState;
}

namespace gl {

/// Which of a picture's rows lies at t = 0.
enum class RowOrder {
  bottom_first,  ///< As OpenGL draws: the picture is upright with (0, 0) at the bottom left.
  top_first,     ///< As files have them, and as Dear ImGui draws.
};

/// How pixels went into a texture, or came out of it.
enum class Path {
  none,          ///< None have yet.
  cuda,          ///< They stayed on the GPU.
  pixel_buffer,  ///< Through host memory.
};

/// Level 0 of a GL_TEXTURE_2D, and what pixfuse keeps for it. Use and destroy it while the context
/// that it was made in is current. Each call leaves that context's state as it found it.
class PIXFUSE_API Texture {
 public:
  /// No texture, to assign to.
  Texture();
  /// A new texture, all zero, with linear filters and clamped edges. It is gray, RGBX or RGBA,
  /// whichever holds `format`, whose samples are u8, u16, f16 or f32.
  Texture(std::int32_t width, std::int32_t height, Format format = rgba8,
          RowOrder rows = RowOrder::bottom_first);
  /// A texture of the caller's, which pixfuse never resizes or deletes.
  static Texture adopt(std::uint32_t name, RowOrder rows = RowOrder::bottom_first,
                       Alpha alpha = Alpha::straight);

  Texture(Texture&& other) noexcept;
  Texture& operator=(Texture&& other) noexcept;
  ~Texture();

  /// For glBindTexture. It never changes.
  [[nodiscard]] std::uint32_t name() const;
  // As of the latest call that used the texture.
  [[nodiscard]] std::int32_t width() const;
  [[nodiscard]] std::int32_t height() const;
  [[nodiscard]] Format format() const;
  [[nodiscard]] Path path() const;
  /// Why that path wasn't `cuda`, for people to read.
  [[nodiscard]] std::string path_reason() const;

  /// A copy of the pixels, in host memory or in that of the GPU that `device` names.
  [[nodiscard]] Image read(Device device = cpu());

 private:
  friend class detail::TextureState;
  std::unique_ptr<detail::TextureState> state_;
};

// These are as the pipeline's own functions, but are always complete on return. An output that
// pixfuse created takes the result's size; an adopted one must have it.

PIXFUSE_API void run(const Pipeline& pipeline, const View& input, Texture& output,
                     const RunOptions& options = {});
PIXFUSE_API void run(const Pipeline& pipeline, Texture& input, const View& output,
                     const RunOptions& options = {});
/// The two may be the same.
PIXFUSE_API void run(const Pipeline& pipeline, Texture& input, Texture& output,
                     const RunOptions& options = {});
PIXFUSE_API void generate_into(const Pipeline& pipeline, Texture& output,
                               const RunOptions& options = {});

/// As `Pipeline::prepare`, for a run by either path into a texture made with `format`. It needs no
/// context, so another thread can do the compiling.
PIXFUSE_API void prepare(const Pipeline& pipeline, const View& input, Format format,
                         const RunOptions& options = {});

}  // namespace gl
}  // namespace pixfuse
