#pragma once

// Formulas that write a pixel program. Each operation appends an instruction on floats.

#include <array>
#include <initializer_list>

#include "plan/builder.hpp"

namespace pixfuse::detail {

/// A float of each pixel, or a literal. Each operation needs an operand that isn't a literal.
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

// C++ leaves open the order in which a call's arguments are made, so compilers order a formula's
// instructions differently. That changes no result.
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Real operator-(Real a);

// Each is 1 or 0.
Real operator<(Real a, Real b);
Real operator<=(Real a, Real b);
Real operator>(Real a, Real b);
Real operator>=(Real a, Real b);
Real equal(Real a, Real b);

/// `yes` unless the condition is 0.
Real choose(Real condition, Real yes, Real no);
/// These give their first argument if any is NaN.
Real least(Real a, Real b);
Real greatest(Real a, Real b);
Real clamped(Real value, Real low, Real high);
Real round_down(Real value);
Real round_half_up(Real value);
/// Ties go to even, for sizes below 2^22.
Real round_to_even(Real value);
Real magnitude(Real value);
Real power(Real base, Real exponent);
Real scatter(Real x, Real y, Real seed);
/// From `from` at 0 to `to` at 1.
Real between(Real from, Real to, Real share);
/// With the sign of the divisor. Exact for whole numbers below 2^24.
Real modulo(Real value, Real divisor);
Real dot(const Triple& values, const Triple& weights);

}  // namespace pixfuse::detail
