#include "gl/scopes.hpp"

#include <utility>

#include "base/fail.hpp"

namespace pixfuse::detail::opengl {
namespace {

// GL_PACK_ or GL_UNPACK_: SWAP_BYTES, LSB_FIRST, ROW_LENGTH, SKIP_ROWS, SKIP_PIXELS and ALIGNMENT,
// whose numbers follow one another.
constexpr Enum pack_swap_bytes = 0x0d00;
constexpr Enum unpack_swap_bytes = 0x0cf0;
constexpr std::array plain_store{0, 0, 0, 0, 0, 1};

// GL_MAP_COLOR, then the scale and bias of red, green, blue and alpha.
constexpr std::array<std::pair<Enum, float>, 9> plain_transfer{{{0x0d10, 0},
                                                                {0x0d14, 1},
                                                                {0x0d15, 0},
                                                                {0x0d18, 1},
                                                                {0x0d19, 0},
                                                                {0x0d1a, 1},
                                                                {0x0d1b, 0},
                                                                {0x0d1c, 1},
                                                                {0x0d1d, 0}}};

}  // namespace

TextureScope::TextureScope(const Context& context, Name texture)
    : context_(context), callers_(context.integer(texture_binding_2d)) {
  context.glBindTexture(texture_2d, texture);
  if (std::cmp_equal(context.integer(texture_binding_2d), texture)) return;
  context.glGetError();
  fail(ErrorCode::invalid_argument,
       "texture {}: it was made for another target; it must be a GL_TEXTURE_2D", texture);
}

TransferScope::TransferScope(const Context& context, Enum target, Name buffer)
    : context_(context),
      target_(target),
      callers_buffer_(context.integer(target == pixel_pack_buffer ? pixel_pack_buffer_binding
                                                                  : pixel_unpack_buffer_binding)) {
  context.glBindBuffer(target, buffer);
  for (std::size_t i = 0; i < plain_store.size(); ++i) {
    callers_store_[i] = context.integer(store_setting(i));
    context.glPixelStorei(store_setting(i), plain_store[i]);
  }
  for (std::size_t i = 0; context.glPixelTransferf != nullptr && i < plain_transfer.size(); ++i) {
    context.glGetFloatv(plain_transfer[i].first, &callers_transfer_[i]);
    context.glPixelTransferf(plain_transfer[i].first, plain_transfer[i].second);
  }
}

TransferScope::~TransferScope() {
  for (std::size_t i = 0; context_.glPixelTransferf != nullptr && i < plain_transfer.size(); ++i)
    context_.glPixelTransferf(plain_transfer[i].first, callers_transfer_[i]);
  for (std::size_t i = 0; i < plain_store.size(); ++i)
    context_.glPixelStorei(store_setting(i), callers_store_[i]);
  context_.glBindBuffer(target_, callers_buffer_);
}

Enum TransferScope::store_setting(std::size_t index) const {
  return (target_ == pixel_pack_buffer ? pack_swap_bytes : unpack_swap_bytes) + index;
}

}  // namespace pixfuse::detail::opengl
