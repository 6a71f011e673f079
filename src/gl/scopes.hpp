#pragma once

// Each class here changes some of the caller's OpenGL state, and restores it when it is destroyed.

#include <array>

#include "gl/context.hpp"

namespace pixfuse::detail::opengl {

/// Binds a texture to the active unit. Throws if it can't be bound as GL_TEXTURE_2D.
class TextureScope {
 public:
  TextureScope(const Context& context, Name texture);
  TextureScope(const TextureScope&) = delete;
  TextureScope& operator=(const TextureScope&) = delete;
  ~TextureScope() { context_.glBindTexture(texture_2d, callers_); }

 private:
  const Context& context_;
  Name callers_;
};

/// Binds a pixel buffer, and resets the pixel store and transfer settings, so that pixels move in
/// packed rows and without conversion.
class TransferScope {
 public:
  /// `target` is `pixel_pack_buffer` or `pixel_unpack_buffer`.
  TransferScope(const Context& context, Enum target, Name buffer);
  TransferScope(const TransferScope&) = delete;
  TransferScope& operator=(const TransferScope&) = delete;
  ~TransferScope();

 private:
  [[nodiscard]] Enum store_setting(std::size_t index) const;

  const Context& context_;
  Enum target_;
  Name callers_buffer_;
  std::array<int, 6> callers_store_{};
  std::array<float, 9> callers_transfer_{};
};

}  // namespace pixfuse::detail::opengl
