#pragma once

// A texture's size and format. The functions that take a context work on the bound texture.

#include <cstdint>

#include <pixfuse/format.hpp>

#include "gl/context.hpp"

namespace pixfuse::detail::opengl {

/// What pixfuse and OpenGL each call a texture's pixels.
struct TexelFormat {
  Format format;
  int internal = 0;
  Enum channels = 0;
  Enum type = 0;

  bool operator==(const TexelFormat&) const = default;
};

struct Storage {
  std::int32_t width = 0;
  std::int32_t height = 0;
  TexelFormat texel;
  /// Of sizes that suit level 0. Making them may move that, so CUDA must be told of it again.
  bool has_mipmaps = false;
  bool is_immutable = false;  ///< As glTexStorage2D makes it.

  bool operator==(const Storage&) const = default;
};

/// For a new texture that holds pictures of a format. CUDA can write each of these.
TexelFormat texel_format_for(Format format);

/// Throws if the texture is incomplete, or of a format that pixfuse doesn't have.
Storage inspect(const Context& context, Name texture);

/// Throws unless the context's textures can have this size.
void check_texture_size(const Context& context, std::int32_t width, std::int32_t height);

/// Gives the texture a level 0 whose pixels are undefined.
void allocate(const Context& context, const Storage& storage);

/// Sets how a new texture is sampled.
void set_sampling(const Context& context, Format format);

}  // namespace pixfuse::detail::opengl
