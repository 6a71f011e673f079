#pragma once

// A texture's size and format. The functions that take a context work on the bound texture.

#include <cstdint>

#include <pixfuse/format.hpp>

#include "gl/context.hpp"

namespace pixfuse::detail::opengl {

/// A texture's pixel format, as pixfuse names it and as glTexImage2D's arguments do.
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
  /// Whether there is a level 1 whose size matches level 0. Generating mipmaps may move level 0 in
  /// memory, so the texture must then be registered with CUDA again.
  bool has_mipmaps = false;
  bool is_immutable = false;  ///< Whether the storage was made by glTexStorage2D.

  bool operator==(const Storage&) const = default;
};

/// Chooses the texel format of a new texture for pictures of `format`. CUDA can write every format
/// that this returns.
TexelFormat texel_format_for(Format format);

/// Reads the bound texture's size and format. Throws if it is incomplete, or has a format that
/// pixfuse doesn't support.
Storage inspect(const Context& context, Name texture);

/// Throws unless the context's textures can have this size.
void check_texture_size(const Context& context, std::int32_t width, std::int32_t height);

/// Gives the texture a level 0 whose pixels are undefined.
void allocate(const Context& context, const Storage& storage);

/// Sets how a new texture is sampled.
void set_sampling(const Context& context, Format format);

}  // namespace pixfuse::detail::opengl
