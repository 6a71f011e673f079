#include "plan/ycbcr.hpp"

namespace pixfuse::detail {

Ycbcr::Ycbcr(bool is_bt709, bool is_limited, double full, double middle)
    : red_(is_bt709 ? 0.2126 : 0.299),
      blue_(is_bt709 ? 0.0722 : 0.114),
      green_(1 - red_ - blue_),
      middle_(middle),
      black_(is_limited ? middle / 8 : 0),
      luma_range_(is_limited ? middle * 219 / 128 : full),
      chroma_range_(is_limited ? middle * 224 / 128 : full) {}

Ycbcr::Ycbcr(Format frame)
    : Ycbcr(
          frame.channels == Channels::yuv420_bt709 || frame.channels == Channels::yuv420_bt709_full,
          frame.channels == Channels::yuv420_bt601 || frame.channels == Channels::yuv420_bt709,
          frame.sample == Sample::u8 ? 255 : 1023, frame.sample == Sample::u8 ? 128 : 512) {}

Triple Ycbcr::recode(const Triple& codes, const Ycbcr& to) const {
  const auto chroma = [&](Real code) {
    return (code - middle_) * (to.chroma_range_ / chroma_range_) + to.middle_;
  };
  return {(codes[0] - black_) * (to.luma_range_ / luma_range_) + to.black_, chroma(codes[1]),
          chroma(codes[2])};
}

Triple Ycbcr::decode(const Triple& codes, double white) const {
  const Real luma = (codes[0] - black_) * (white / luma_range_);
  const Real cb = codes[1] - middle_;
  const Real cr = codes[2] - middle_;
  const double to_blue = 2 * (1 - blue_) * white / chroma_range_;
  const double to_red = 2 * (1 - red_) * white / chroma_range_;
  return {times_plus(cr, to_red, luma),
          times_plus(cb, -to_blue * blue_ / green_, times_plus(cr, -to_red * red_ / green_, luma)),
          times_plus(cb, to_blue, luma)};
}

}  // namespace pixfuse::detail
