// The fake driver's side of OpenGL textures. Mapping copies a real texture of the current context
// into host memory, and unmapping copies it back. It needs OpenGL 4.5.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include "fake_cuda/host_device.hpp"
#include "fake_cuda/machine.hpp"

using namespace fake_cuda;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Result already_mapped = 208;
constexpr Result not_mapped = 211;
constexpr Result invalid_graphics_context = 219;

struct TexelKind {
  GLint internal;
  GLenum channels;
  GLenum type;
  int bytes;
};

// The texture formats that CUDA documents and the tests use.
constexpr std::array<TexelKind, 9> kinds{{{GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1},
                                          {GL_R16, GL_RED, GL_UNSIGNED_SHORT, 2},
                                          {GL_R16F, GL_RED, GL_HALF_FLOAT, 2},
                                          {GL_R32F, GL_RED, GL_FLOAT, 4},
                                          {GL_RGBA, GL_RGBA, GL_UNSIGNED_BYTE, 4},
                                          {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4},
                                          {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT, 8},
                                          {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, 8},
                                          {GL_RGBA32F, GL_RGBA, GL_FLOAT, 16}}};

std::array<GLint, 3> shape_of(GLuint texture) {
  std::array<GLint, 3> shape{};
  glGetTextureLevelParameteriv(texture, 0, GL_TEXTURE_WIDTH, shape.data());
  glGetTextureLevelParameteriv(texture, 0, GL_TEXTURE_HEIGHT, &shape[1]);
  glGetTextureLevelParameteriv(texture, 0, GL_TEXTURE_INTERNAL_FORMAT, &shape[2]);
  return shape;
}

// Whether the texture's filter needs mipmaps that it doesn't have. Only level 1 is checked.
bool lacks_mipmaps(GLuint texture) {
  GLint filter = 0;
  GLint width = 0;
  glGetTextureParameteriv(texture, GL_TEXTURE_MIN_FILTER, &filter);
  glGetTextureLevelParameteriv(texture, 1, GL_TEXTURE_WIDTH, &width);
  return filter != GL_NEAREST && filter != GL_LINEAR && width != shape_of(texture)[0] / 2;
}

struct Resource {
  GLuint texture;
  std::array<GLint, 3> shape;
  TexelKind kind;
  bool takes_surfaces;
  std::unique_ptr<Array> mapped;
};

// The mapped textures that a kernel may write now.
std::set<const void*>& writable_arrays() {
  static auto& arrays = *new std::set<const void*>();
  return arrays;
}

// Calls `copy` with OpenGL's default pixel store settings, since the caller's don't affect CUDA.
template <class Copy>
void with_plain_rows(GLenum first_setting, GLenum target, GLenum binding, const Copy& copy) {
  std::array<GLint, 6> settings{0, 0, 0, 0, 0, 1};
  GLint buffer = 0;
  const auto swap_settings = [&] {
    for (GLenum i = 0; i < settings.size(); ++i) {
      const GLint next = settings[i];
      glGetIntegerv(first_setting + i, &settings[i]);
      glPixelStorei(first_setting + i, next);
    }
    const GLint next = buffer;
    glGetIntegerv(binding, &buffer);
    glBindBuffer(target, next);
  };
  swap_settings();
  copy();
  swap_settings();
}

}  // namespace

void fake_gpu::write_surface(std::uint64_t surface, const void* pixel, int bytes, int column,
                             int row) {
  auto* const array = reinterpret_cast<Array*>(surface);  // NOLINT(performance-no-int-to-ptr)
  if (!writable_arrays().contains(array) || bytes != array->pixel_bytes || column % bytes != 0 ||
      column < 0 || column / bytes >= array->width || row < 0 || row >= array->height) {
    std::fprintf(stderr, "fake driver: a bad store to a surface, at byte %d of row %d\n", column,
                 row);
    std::abort();
  }
  std::memcpy(&array->bytes[std::size_t{1} * row * array->width * bytes + column], pixel, bytes);
}

// NOLINTBEGIN(readability-identifier-naming): the driver's names.
extern "C" {

#define PIXFUSE_DECLARE(name, parameters) FAKE_API Result name parameters;
PIXFUSE_GRAPHICS_FUNCTIONS(PIXFUSE_DECLARE)

Result cuGLGetDevices_v2(unsigned* count, int* devices, unsigned /*capacity*/, int /*list*/) {
  return call(__func__, needs_start, [&] {
    if (control().gpu_of_opengl < 0) return invalid_graphics_context;
    *count = 1;
    *devices = control().gpu_of_opengl;
    return success;
  });
}

Result cuGraphicsGLRegisterImage(Handle* resource, unsigned texture, unsigned target,
                                 unsigned flags) {
  return call(__func__, needs_context, [&] {
    if (lacks_mipmaps(texture)) return invalid_value;
    const std::array<GLint, 3> shape = shape_of(texture);
    for (const TexelKind& kind : kinds) {
      if (kind.internal != shape[2] || target != GL_TEXTURE_2D) continue;
      *resource = new Resource{texture, shape, kind, (flags & register_for_surfaces) != 0, {}};
      ++control().registered_textures;
      return success;
    }
    return invalid_value;
  });
}

Result cuGraphicsUnregisterResource(Handle resource) {
  return call(__func__, needs_context, [&] {
    const std::unique_ptr<Resource> gone(static_cast<Resource*>(resource));
    if (gone->mapped) --control().mapped_textures;
    writable_arrays().erase(gone->mapped.get());
    --control().registered_textures;
  });
}

Result cuGraphicsMapResources(unsigned /*count*/, Handle* resources, Handle /*stream*/) {
  return call(__func__, needs_context, [&] {
    Resource& resource = *static_cast<Resource*>(*resources);
    if (resource.mapped) return already_mapped;
    if (shape_of(resource.texture) != resource.shape) return invalid_value;
    const auto [width, height, internal] = resource.shape;
    const TexelKind& kind = resource.kind;
    std::vector<char> bytes(std::size_t{1} * width * height * kind.bytes);
    with_plain_rows(GL_PACK_SWAP_BYTES, GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING, [&] {
      glGetTextureImage(resource.texture, 0, kind.channels, kind.type,
                        static_cast<GLsizei>(bytes.size()), bytes.data());
    });
    resource.mapped = std::make_unique<Array>(Array{width, height, kind.bytes, std::move(bytes)});
    if (resource.takes_surfaces) writable_arrays().insert(resource.mapped.get());
    ++control().mapped_textures;
    return success;
  });
}

Result cuGraphicsUnmapResources(unsigned /*count*/, Handle* resources, Handle stream) {
  return call(__func__, needs_context, [&] {
    Resource& resource = *static_cast<Resource*>(*resources);
    if (!resource.mapped) return not_mapped;
    stream_of(stream).drain();
    const std::unique_ptr<Array> array = std::move(resource.mapped);
    writable_arrays().erase(array.get());
    with_plain_rows(
        GL_UNPACK_SWAP_BYTES, GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING, [&] {
          glTextureSubImage2D(resource.texture, 0, 0, 0, array->width, array->height,
                              resource.kind.channels, resource.kind.type, array->bytes.data());
        });
    --control().mapped_textures;
    return success;
  });
}

Result cuGraphicsSubResourceGetMappedArray(Handle* array, Handle resource, unsigned /*layer*/,
                                           unsigned /*level*/) {
  return call(__func__, needs_context, [&] {
    *array = static_cast<Resource*>(resource)->mapped.get();
    return *array != nullptr ? success : not_mapped;
  });
}

Result cuSurfObjectCreate(unsigned long long* surface, const ArrayResource* resource) {
  return call(__func__, needs_context, [&] {
    if (!writable_arrays().contains(resource->array)) return invalid_value;
    *surface = reinterpret_cast<std::uintptr_t>(resource->array);
    ++control().surfaces;
    return success;
  });
}

Result cuSurfObjectDestroy(unsigned long long /*surface*/) {
  return call(__func__, needs_context, [] { --control().surfaces; });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
