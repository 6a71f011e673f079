#pragma once

// The part of OpenGL that pixfuse uses, so that it builds without OpenGL's headers. All of the
// functions are in OpenGL 3.0.

#include <cstddef>

#if defined(_WIN32)
#define PIXFUSE_GL_CALL __stdcall
#else
#define PIXFUSE_GL_CALL
#endif

namespace pixfuse::detail::opengl {

using Enum = unsigned;
using Name = unsigned;

// Each is OpenGL's constant of that name, in lower case and without GL_.
inline constexpr Enum version = 0x1f02;
inline constexpr Enum extensions = 0x1f03;
inline constexpr Enum num_extensions = 0x821d;
inline constexpr Enum context_flags = 0x821e;
inline constexpr Enum context_profile_mask = 0x9126;
inline constexpr Enum max_texture_size = 0x0d33;

inline constexpr Enum texture_2d = 0x0de1;
inline constexpr Enum texture_binding_2d = 0x8069;
inline constexpr Enum texture_width = 0x1000;
inline constexpr Enum texture_height = 0x1001;
inline constexpr Enum texture_internal_format = 0x1003;
inline constexpr Enum texture_mag_filter = 0x2800;
inline constexpr Enum texture_min_filter = 0x2801;
inline constexpr Enum texture_wrap_s = 0x2802;
inline constexpr Enum texture_wrap_t = 0x2803;
inline constexpr Enum texture_red_size = 0x805c;
inline constexpr Enum texture_base_level = 0x813c;
inline constexpr Enum texture_max_level = 0x813d;
inline constexpr Enum texture_swizzle_g = 0x8e43;         // Only if `has_swizzles()`.
inline constexpr Enum texture_swizzle_b = 0x8e44;         // Only if `has_swizzles()`.
inline constexpr Enum texture_immutable_format = 0x912f;  // Only if `has_immutable_storage()`.
inline constexpr int nearest = 0x2600;
inline constexpr int linear = 0x2601;
inline constexpr int clamp_to_edge = 0x812f;

inline constexpr Enum red = 0x1903;
inline constexpr Enum rgb = 0x1907;
inline constexpr Enum rgba = 0x1908;
inline constexpr Enum luminance = 0x1909;

inline constexpr Enum pixel_pack_buffer = 0x88eb;
inline constexpr Enum pixel_unpack_buffer = 0x88ec;
inline constexpr Enum pixel_pack_buffer_binding = 0x88ed;
inline constexpr Enum pixel_unpack_buffer_binding = 0x88ef;
inline constexpr Enum stream_draw = 0x88e0;
inline constexpr Enum stream_read = 0x88e1;
inline constexpr unsigned map_read_bit = 1;
inline constexpr unsigned map_write_bit = 2;
inline constexpr unsigned map_invalidate_buffer_bit = 8;

// Lists the functions, by calling X(result, name, parameters) for each.
#define PIXFUSE_GL_FUNCTIONS(X)                                                             \
  X(Enum, glGetError, ())                                                                   \
  X(const char*, glGetString, (Enum what))                                                  \
  X(const char*, glGetStringi, (Enum what, unsigned index))                                 \
  X(void, glGetIntegerv, (Enum what, int* value))                                           \
  X(void, glGetFloatv, (Enum what, float* value))                                           \
  X(void, glPixelStorei, (Enum what, int value))                                            \
  X(void, glGenTextures, (int count, Name* names))                                          \
  X(void, glDeleteTextures, (int count, const Name* names))                                 \
  X(unsigned char, glIsTexture, (Name name))                                                \
  X(void, glBindTexture, (Enum target, Name name))                                          \
  X(void, glTexParameteri, (Enum target, Enum what, int value))                             \
  X(void, glGetTexParameteriv, (Enum target, Enum what, int* value))                        \
  X(void, glGetTexLevelParameteriv, (Enum target, int level, Enum what, int* value))        \
  X(void, glTexImage2D,                                                                     \
    (Enum target, int level, int internal_format, int width, int height, int border,        \
     Enum channels, Enum type, const void* pixels))                                         \
  X(void, glTexSubImage2D,                                                                  \
    (Enum target, int level, int x, int y, int width, int height, Enum channels, Enum type, \
     const void* pixels))                                                                   \
  X(void, glGetTexImage, (Enum target, int level, Enum channels, Enum type, void* pixels))  \
  X(void, glGenBuffers, (int count, Name* names))                                           \
  X(void, glDeleteBuffers, (int count, const Name* names))                                  \
  X(void, glBindBuffer, (Enum target, Name name))                                           \
  X(void, glBufferData, (Enum target, std::ptrdiff_t size, const void* bytes, Enum usage))  \
  X(void*, glMapBufferRange,                                                                \
    (Enum target, std::ptrdiff_t offset, std::ptrdiff_t size, unsigned access))             \
  X(unsigned char, glUnmapBuffer, (Enum target))

}  // namespace pixfuse::detail::opengl
