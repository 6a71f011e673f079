#pragma once

#include <functional>
#include <optional>
#include <string>

#include <pixfuse/gl.hpp>

#include "backend/cuda/runtime/graphics.hpp"
#include "gl/pixel_buffer.hpp"
#include "gl/scopes.hpp"

namespace pixfuse::detail {

/// What a `gl::Texture` holds. Pixels go in and out through CUDA where it can map the texture, and
/// otherwise through a pixel buffer.
class TextureState {
 public:
  TextureState(std::int32_t width, std::int32_t height, Format format, gl::RowOrder rows);
  TextureState(opengl::Name adopted, gl::RowOrder rows, Alpha alpha);
  TextureState(const TextureState&) = delete;
  TextureState& operator=(const TextureState&) = delete;
  ~TextureState();

  /// Returns the texture's state. Throws if the texture is empty, with an error that calls it
  /// `role`.
  static TextureState& of(gl::Texture& texture, std::string_view role);

  [[nodiscard]] opengl::Name name() const { return name_; }
  [[nodiscard]] const opengl::Storage& storage() const { return storage_; }
  [[nodiscard]] gl::Path path() const { return path_; }
  [[nodiscard]] const std::string& path_reason() const { return path_reason_; }

  void write(const Pipeline& pipeline, const View& input, const RunOptions& options);
  /// Calls `use` with the texture's pixels. They are in the memory of `gpu` if one is given and can
  /// reach the texture, and otherwise in host memory. `use` may write to the texture.
  void read(std::optional<int> gpu, const opengl::PixelBuffer::Use& use);

 private:
  void check_exists();
  /// Reads the bound texture's size and format again, since the caller may have changed them.
  void look_again();
  void resize(std::int32_t width, std::int32_t height);
  /// Registers the texture with the GPU if it can, and returns whether the GPU can reach it. Sets
  /// `path_reason_`.
  bool share_with(std::optional<int> gpu);
  void use_shared(const std::function<void()>& work);
  [[nodiscard]] View upright(const View& rows) const;

  opengl::Context context_;
  std::optional<opengl::Object> owned_;
  opengl::Name name_ = 0;
  gl::RowOrder rows_;
  Format made_as_;  // What OpenGL doesn't record: the kind of alpha, or that there is none.
  opengl::Storage storage_;
  opengl::PixelBuffer uploads_{context_};
  opengl::PixelBuffer downloads_{context_};
  std::optional<cuda::SharedTexture> shared_;
  Image copy_on_gpu_;
  gl::Path path_ = gl::Path::none;
  std::string path_reason_;
};

}  // namespace pixfuse::detail
