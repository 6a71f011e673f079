#pragma once

#include <cstddef>
#include <functional>

#include <pixfuse/view.hpp>

#include "gl/storage.hpp"

namespace pixfuse::detail::opengl {

/// Owns an OpenGL texture or buffer. The destructor can delete it only if its context is current;
/// otherwise it lasts until the context is destroyed.
class Object {
 public:
  using Delete = void(PIXFUSE_GL_CALL*)(int count, const Name* names);

  Object(const Context& context, void(PIXFUSE_GL_CALL* generate)(int, Name*), Delete remove)
      : context_(context), remove_(remove) {
    generate(1, &name_);
  }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() {
    if (context_.is_current()) remove_(1, &name_);
  }

  [[nodiscard]] Name name() const { return name_; }

 private:
  const Context& context_;
  Delete remove_;
  Name name_ = 0;
};

/// A pixel buffer object, mapped into host memory, through which pixels enter or leave the bound
/// texture.
class PixelBuffer {
 public:
  /// Receives a view of the mapped pixels, which are packed, with the texture's row 0 first.
  using Use = std::function<void(const View&)>;

  explicit PixelBuffer(const Context& context)
      : context_(context), object_(context, context.glGenBuffers, context.glDeleteBuffers) {}

  /// Has `fill` write the pixels, and copies them to the texture. If `fill` throws, the texture is
  /// unchanged.
  void upload(const Storage& storage, const Use& fill);
  void download(const Storage& storage, const Use& read);

 private:
  void reserve(Enum target, const Storage& storage);
  void with_mapped(Enum target, const Storage& storage, const Use& use);

  const Context& context_;
  Object object_;
  std::ptrdiff_t size_bytes_ = 0;
};

}  // namespace pixfuse::detail::opengl
