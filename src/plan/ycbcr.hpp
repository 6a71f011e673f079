#pragma once

#include "plan/real.hpp"

namespace pixfuse::detail {

/// One way of coding colour as Y, Cb and Cr.
class Ycbcr {
 public:
  /// `full` is the highest code, and `middle` the code of no colour. A limited range is 219 and 224
  /// parts of the 256 that make twice the middle.
  Ycbcr(bool is_bt709, bool is_limited, double full, double middle);

  /// That of a video frame, whose codes have 8 or 10 bits.
  explicit Ycbcr(Format frame);

  /// From red, green and blue that are `white` at full scale. Not rounded. They are a formula's
  /// `Real`s, or plain numbers.
  template <class Level>
  [[nodiscard]] std::array<Level, 3> encode(const std::array<Level, 3>& rgb, double white) const {
    const Level luma = rgb[0] * red_ + rgb[1] * green_ + rgb[2] * blue_;
    const double chroma = chroma_range_ / white / 2;
    return {luma * (luma_range_ / white) + black_,
            (rgb[2] - luma) * (chroma / (1 - blue_)) + middle_,
            (rgb[0] - luma) * (chroma / (1 - red_)) + middle_};
  }

  /// The codes of the same colour in a coding that differs only in its depth. Not rounded.
  [[nodiscard]] Triple recode(const Triple& codes, const Ycbcr& to) const;
  [[nodiscard]] Triple decode(const Triple& codes, double white) const;

 private:
  double red_;
  double blue_;
  double green_;
  double middle_;
  double black_;
  double luma_range_;
  double chroma_range_;
};

}  // namespace pixfuse::detail
