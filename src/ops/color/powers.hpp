#pragma once

// The powers that colour spaces need, at a fifth of the cost of `power`. Each starts from a rough
// inverse root r of its base x, and corrects it with a polynomial in the excess x r^n - 1, fitted
// by least squares. They are within 1e-6 for a normal positive base, and exact for 1 and infinity.

#include <iterator>

#include "plan/real.hpp"

namespace pixfuse::detail {

/// 1 + first × excess + second × excess², and so on.
inline Real correction(Real excess, std::initializer_list<double> factors) {
  auto factor = std::rbegin(factors);
  Real sum = *factor;
  while (++factor != std::rend(factors)) sum = times_plus(sum, excess, *factor);
  return times_plus(sum, excess, 1);
}

inline Real cube_root(Real x) {
  const Real r = Real::apply(math::Function::rough_inverse_cube_root, {x});
  const Real rough = x * r * r;
  return rough * correction(times_plus(rough, r, -1),
                            {-0.666569223, 0.552075926, -0.453640885, 0.255732589});
}

/// x to the power of 12/5.
inline Real srgb_power(Real x) {
  const Real r = Real::apply(math::Function::rough_inverse_fifth_root, {x});
  const Real third = x * r;
  const Real excess = times_plus(third, (r * r) * (r * r), -1);
  return third * third * third *
         correction(excess, {-0.599994935, 0.479772447, -0.412496387, 0.34868277, -0.242790444,
                             0.0938193139});
}

/// x to the power of 5/12, which is 1 - 1/3 - 1/4.
inline Real srgb_root(Real x) {
  const Real r = Real::apply(math::Function::rough_inverse_cube_root, {x});
  const Real s = Real::apply(math::Function::rough_inverse_fourth_root, {x});
  return x * r * s *
         correction(times_plus(x * r, r * r, -1),
                    {-0.333304206, 0.221174915, -0.160716167, 0.0848330559}) *
         correction(times_plus(x * (s * s), s * s, -1),
                    {-0.249955227, 0.154982541, -0.105574661, 0.0496449689});
}

}  // namespace pixfuse::detail
