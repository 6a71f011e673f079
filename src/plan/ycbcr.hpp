#pragma once

#include "plan/real.hpp"

namespace pixfuse::detail {

/// One way of coding colour as Y, Cb and Cr.
class Ycbcr {
 public:
  /// `full` is the highest code, and `middle` the code of no colour. A limited range is 219 and 224
  /// parts of the 256 that make twice the middle.
  Ycbcr(bool is_bt709, bool is_limited, double full, double middle);

  /// From red, green and blue that are `white` at full scale. Not rounded.
  [[nodiscard]] Triple encode(const Triple& rgb, double white) const;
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
