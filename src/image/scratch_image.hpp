#pragma once

#include <cstdint>

#include "base/buffer.hpp"
#include "image/view.hpp"

namespace pixfuse::detail {

/// Packed host pixels that aren't initialised.
class ScratchImage {
 public:
  ScratchImage() = default;
  ScratchImage(std::int32_t width, std::int32_t height, Format format)
      : view_(packed_view(width, height, format, Memory::host)),
        memory_(std::int64_t{width} * height * pixel_bytes(format)) {
    view_.planes[0].data = memory_.data();
  }

  [[nodiscard]] const View& view() const { return view_; }

  template <class T = std::byte>
  [[nodiscard]] T* row(std::int64_t y) const {
    return reinterpret_cast<T*>(address_of(view_.planes[0], 0, y));
  }

 private:
  View view_;
  Buffer memory_;
};

}  // namespace pixfuse::detail
