#pragma once

// Lets a step write its pixel program as a C++ formula. Each operation appends an instruction on
// floats.

#include <array>
#include <initializer_list>

#include "plan/builder.hpp"

namespace pixfuse::detail {

/// A float that a program computes for each pixel, or a literal. Each operation needs at least one
/// operand that isn't a literal.
class Real {
 public:
  Real() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): lets formulas have literals.
  Real(double literal) : literal_(literal) {}
  Real(ProgramBuilder& program, Value value) : program_(&program), value_(value) {}

  [[nodiscard]] Value in(ProgramBuilder& program) const {
    return program_ != nullptr ? value_ : program.constant(literal_, Sample::f32);
  }

  static Real apply(math::Function function, std::initializer_list<Real> operands);

 private:
  ProgramBuilder* program_ = nullptr;
  Value value_ = no_value;
  double literal_ = 0;
};

using Triple = std::array<Real, 3>;

// C++ leaves open the order in which a call's arguments are evaluated, so compilers order a
// formula's instructions differently. That changes no result.
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Real operator-(Real a);

// A comparison gives 1 if it holds, and otherwise 0.
Real operator<(Real a, Real b);
Real operator<=(Real a, Real b);
Real operator>(Real a, Real b);
Real operator>=(Real a, Real b);
Real equal(Real a, Real b);

/// Gives `no` where the condition is 0, and `yes` elsewhere.
Real choose(Real condition, Real yes, Real no);
/// `least`, `greatest` and `clamped` give their first argument if any argument is NaN.
Real least(Real a, Real b);
Real greatest(Real a, Real b);
Real clamped(Real value, Real low, Real high);
Real round_down(Real value);
Real round_half_up(Real value);
/// Rounds to the nearest whole number, with ties to even. The magnitude must be below 2^22.
Real round_to_even(Real value);
Real magnitude(Real value);
Real power(Real base, Real exponent);
/// A number in [0, 1) that looks random, and depends on the arguments alone.
Real scatter(Real x, Real y, Real seed);
/// Interpolates linearly, from `from` at a share of 0 to `to` at a share of 1.
Real between(Real from, Real to, Real share);
/// The remainder of a division, with the sign of the divisor. It is exact for whole numbers below
/// 2^24.
Real modulo(Real value, Real divisor);
/// a × b + c, rounded once.
Real times_plus(Real a, Real b, Real c);
inline double times_plus(double a, double b, double c) {
  return a * b + c;
}
/// Works as `dot` does, with two roundings fewer. `Level` is `Real` or a plain number.
template <class Level>
Level fused_dot(const std::array<Level, 3>& values, const std::array<Level, 3>& weights) {
  return times_plus(values[2], weights[2],
                    times_plus(values[1], weights[1], values[0] * weights[0]));
}
Real dot(const Triple& values, const Triple& weights);

}  // namespace pixfuse::detail
