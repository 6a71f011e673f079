#include "plan/real.hpp"

#include "base/fail.hpp"

namespace pixfuse::detail {

using math::Function;

Real Real::apply(Function function, std::initializer_list<Real> operands) {
  ProgramBuilder* program = nullptr;
  for (const Real& operand : operands) {
    if (operand.program_ != nullptr) program = operand.program_;
  }
  if (program == nullptr) fail(ErrorCode::internal, "a formula has an operation on literals alone");
  std::array values{no_value, no_value, no_value};
  std::size_t count = 0;
  for (const Real& operand : operands) values.at(count++) = operand.in(*program);
  return {*program, program->real(function, values[0], values[1], values[2])};
}

Real operator+(Real a, Real b) {
  return Real::apply(Function::plus, {a, b});
}

Real operator-(Real a, Real b) {
  return Real::apply(Function::minus, {a, b});
}

Real operator*(Real a, Real b) {
  return Real::apply(Function::times, {a, b});
}

Real operator/(Real a, Real b) {
  return Real::apply(Function::quotient, {a, b});
}

Real operator-(Real a) {
  return a * -1;
}

Real operator<(Real a, Real b) {
  return Real::apply(Function::less, {a, b});
}

Real operator<=(Real a, Real b) {
  return Real::apply(Function::less_equal, {a, b});
}

Real operator>(Real a, Real b) {
  return b < a;
}

Real operator>=(Real a, Real b) {
  return b <= a;
}

Real equal(Real a, Real b) {
  return Real::apply(Function::equal, {a, b});
}

Real choose(Real condition, Real yes, Real no) {
  return Real::apply(Function::choose, {condition, yes, no});
}

Real least(Real a, Real b) {
  return Real::apply(Function::least, {a, b});
}

Real greatest(Real a, Real b) {
  return Real::apply(Function::greatest, {a, b});
}

Real clamped(Real value, Real low, Real high) {
  return least(greatest(value, low), high);
}

Real round_down(Real value) {
  return Real::apply(Function::round_down, {value});
}

Real round_half_up(Real value) {
  const Real whole = round_down(value);
  return whole + (value - whole >= 0.5);
}

Real round_to_even(Real value) {
  return value + math::to_integer - math::to_integer;
}

Real magnitude(Real value) {
  return Real::apply(Function::magnitude, {value});
}

Real power(Real base, Real exponent) {
  return Real::apply(Function::power, {base, exponent});
}

Real scatter(Real x, Real y, Real seed) {
  return Real::apply(Function::scatter, {x, y, seed});
}

Real between(Real from, Real to, Real share) {
  return from * (1 - share) + to * share;
}

Real modulo(Real value, Real divisor) {
  return value - divisor * round_down(value / divisor);
}

Real times_plus(Real a, Real b, Real c) {
  return Real::apply(Function::times_plus, {a, b, c});
}

Real dot(const Triple& values, const Triple& weights) {
  return values[0] * weights[0] + values[1] * weights[1] + values[2] * weights[2];
}

}  // namespace pixfuse::detail
