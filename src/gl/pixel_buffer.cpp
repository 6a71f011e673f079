#include "gl/pixel_buffer.hpp"

#include <utility>

#include "base/fail.hpp"
#include "gl/scopes.hpp"
#include "image/check_view.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::opengl {

void PixelBuffer::upload(const Storage& storage, const Use& fill) {
  const TransferScope scope(context_, pixel_unpack_buffer, object_.name());
  reserve(pixel_unpack_buffer, storage);
  with_mapped(pixel_unpack_buffer, storage, fill);
  context_.glTexSubImage2D(texture_2d, 0, 0, 0, storage.width, storage.height,
                           storage.texel.channels, storage.texel.type, nullptr);
}

void PixelBuffer::download(const Storage& storage, const Use& read) {
  const TransferScope scope(context_, pixel_pack_buffer, object_.name());
  reserve(pixel_pack_buffer, storage);
  // Luminance reads back as red.
  const Enum channels = storage.texel.channels == luminance ? red : storage.texel.channels;
  context_.glGetTexImage(texture_2d, 0, channels, storage.texel.type, nullptr);
  with_mapped(pixel_pack_buffer, storage, read);
}

void PixelBuffer::reserve(Enum target, const Storage& storage) {
  check_shape(storage.width, storage.height, storage.texel.format, "texture");
  const std::ptrdiff_t wanted =
      std::ptrdiff_t{storage.width} * storage.height * pixel_bytes(storage.texel.format);
  if (wanted == size_bytes_) return;
  context_.glBufferData(target, wanted, nullptr,
                        target == pixel_pack_buffer ? stream_read : stream_draw);
  size_bytes_ = wanted;
}

void PixelBuffer::with_mapped(Enum target, const Storage& storage, const Use& use) {
  void* const pixels = context_.glMapBufferRange(
      target, 0, size_bytes_,
      target == pixel_pack_buffer ? map_read_bit : map_write_bit | map_invalidate_buffer_bit);
  if (pixels == nullptr) {
    fail(ErrorCode::out_of_memory,
         "texture: OpenGL has no room for a pixel buffer of {} bytes (error {:#06x})",
         std::exchange(size_bytes_, 0), context_.glGetError());
  }
  try {
    use(packed_view(pixels, storage.width, storage.height, storage.texel.format,
                    Layout::interleaved, Memory::host));
  } catch (...) {
    context_.glUnmapBuffer(target);
    throw;
  }
  if (context_.glUnmapBuffer(target) == 0) {
    fail(ErrorCode::device_failure,
         "texture: OpenGL lost the pixel buffer, as it may when the screen's mode changes; run "
         "again");
  }
}

}  // namespace pixfuse::detail::opengl
