#pragma once

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// An integer convolution's result is the floor of `bias` plus `unit` times its weighted sum of
/// samples. Doubles hold both exactly.
struct RealScaling {
  explicit RealScaling(const math::Scaling& scaling);

  double unit;
  double bias;
};

/// Makes a strip of a convolution of integers. Returns false, having done nothing, if summing the
/// taps would be quicker.
bool convolve_by_fourier(const StripTask& task, const Convolution& convolution);

}  // namespace pixfuse::detail::cpu
