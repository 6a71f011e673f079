#include "codec/png/inflater.hpp"

#include <algorithm>
#include <utility>

#include <igzip_lib.h>

namespace pixfuse::detail::io::png {

Inflater::Inflater(std::function<Bytes()> next_input)
    : next_input_(std::move(next_input)), state_(std::make_shared<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_ZLIB;
}

std::size_t Inflater::read(std::span<std::uint8_t> to) {
  inflate_state& state = *state_;
  std::size_t filled = 0;
  while (filled < to.size() && status_ == ISAL_DECOMP_OK && !has_ended()) {
    state.next_out = &to[filled];
    state.avail_out = std::min<std::size_t>(to.size() - filled, 1 << 30);
    const std::uint32_t available = state.avail_in;
    status_ = isal_inflate(&state);
    const std::size_t count = state.next_out - &to[filled];
    filled += count;
    if (count > 0 || status_ != ISAL_DECOMP_OK || has_ended()) continue;
    if (state.avail_in > 0) {
      if (state.avail_in == available) status_ = ISAL_INVALID_BLOCK;
      continue;
    }
    const Bytes more = next_input_();
    if (more.empty()) break;
    state.next_in = const_cast<std::uint8_t*>(more.data());
    state.avail_in = more.size();
  }
  return filled;
}

bool Inflater::has_ended() const {
  return status_ == ISAL_DECOMP_OK && state_->block_state == ISAL_BLOCK_FINISH;
}

std::string_view Inflater::problem() const {
  if (status_ == ISAL_DECOMP_OK) return {};
  return status_ == ISAL_INCORRECT_CHECKSUM ? "its compressed data has a wrong checksum"
                                            : "its compressed data is invalid";
}

}  // namespace pixfuse::detail::io::png
