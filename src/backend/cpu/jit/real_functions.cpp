// The functions of math/real.hpp as vector code. Each has the same operations in the same order,
// and so gives the same bits.

#include "backend/cpu/jit/vector_builder.hpp"
#include "base/fail.hpp"

namespace pixfuse::detail::cpu::jit {
namespace {

using math::Function;
using enum Comparison;

// As in math/real.hpp, these two give `a` if either operand is NaN.
Lanes least_of(Operand a, Operand b) {
  return apply(VectorOp::least, {b, a});
}

Lanes greatest_of(Operand a, Operand b) {
  return apply(VectorOp::greatest, {b, a});
}

Lanes floor_of(Lanes value) {
  return apply(VectorOp::round_down, {value});
}

// A condition that is a comparison's 1 or 0 needn't be computed.
Lanes chosen(Lanes condition, Lanes yes, Lanes no) {
  VectorBuilder& builder = *condition.builder;
  const int one = builder.vector_of(1.0F).id;
  const int zero = builder.vector_of(0.0F).id;
  VectorInstruction test = builder.maker_of(condition);
  if (test.op != VectorOp::choose || test.operands[2] != one || test.operands[3] != zero)
    return where(condition, unequal, 0.0F, yes, no);
  test.operands[2] = yes.id;
  test.operands[3] = no.id;
  return builder.append(test);
}

Lanes exp_of(Lanes exponent) {
  const Lanes x = least_of(greatest_of(exponent, -152.0F), 129.0F);
  const Lanes shifted = x + math::to_integer;
  const Lanes whole = subtract(shifted, math::to_bits(math::to_integer));
  const Lanes t = (x - (shifted - math::to_integer)) * 0.693147181F;
  const Lanes tail = 1.0F / 24 + t * (1.0F / 120 + t * (1.0F / 720 + t * (1.0F / 5040)));
  const Lanes series = 1.0F + t * (1.0F + t * (0.5F + t * (1.0F / 6 + t * tail)));
  const Lanes half = whole >> 1;
  return series * (add(half, 127) << 23) * (add(subtract(whole, half), 127) << 23);
}

Lanes log_of(Lanes value) {
  constexpr int root_of_half = 0x3f3504f3;
  constexpr float tiny = 0x1p-126F;
  constexpr int infinity = math::float_infinity_bits;
  const Lanes bits =
      subtract(where(value, less, tiny, value * 0x1p24F, value) & INT32_MAX, root_of_half);
  const Lanes near_one = add(bits & 0x7fffff, root_of_half);
  const Lanes s = (near_one - 1.0F) / (near_one + 1.0F);
  const Lanes q = s * s;
  const Lanes series = s + s * q * (1.0F / 3 + q * (0.2F + q * (1.0F / 7 + q * (1.0F / 9))));
  const Lanes result =
      to_float(subtract(bits >> 23, where(value, less, tiny, 24, 0))) + series * 2.88539008F;
  return where(0.0F, less, value, where(value, less, infinity, result, value),
               where(value, equal, 0.0F, infinity | INT32_MIN, math::float_nan_bits));
}

Lanes power_of(Lanes base, Lanes exponent) {
  const Lanes size = exp_of(exponent * log_of(base & INT32_MAX));
  const Lanes if_whole =
      where(floor_of(exponent * 0.5F) * 2.0F, equal, exponent, size, size ^ INT32_MIN);
  const Lanes if_negative =
      where(floor_of(exponent), equal, exponent, if_whole, math::float_nan_bits);
  Lanes result = where(base, less, 0.0F, if_negative, size);
  result = where(exponent, equal, 1.0F, base, result);
  result = where(base, equal, 1.0F, 1.0F, result);
  return where(exponent, equal, 0.0F, 1.0F, result);
}

Lanes times_plus(Operand a, Operand b, Operand c) {
  return apply(VectorOp::times_plus, {a, b, c});
}

Lanes rough_inverse_root(Lanes base, int degree) {
  const math::RoughRoot how(degree);
  return subtract(how.start, multiply(base >> 16, how.factor));
}

Lanes shifted_sine(Lanes radians, float shift) {
  const auto within_a_turn = [](Lanes half_turns) {
    return times_plus(floor_of(times_plus(half_turns, 0.5F, 0.5F)), -2.0F, half_turns);
  };
  const Lanes product = radians * math::inverse_pi;
  const Lanes high = within_a_turn(product);
  const Lanes second = radians * math::inverse_pi_second;
  const Lanes third = times_plus(radians, math::inverse_pi_third,
                                 times_plus(radians, math::inverse_pi_second, second ^ INT32_MIN));
  const Lanes low =
      within_a_turn(within_a_turn(times_plus(radians, math::inverse_pi, product ^ INT32_MIN)) +
                    within_a_turn(second) + third);
  const Lanes shifted = high + low + shift + math::to_integer;
  const Lanes t = (high - (shifted - math::to_integer - shift) + low) * math::pi;
  const Lanes q = t * t;
  const Lanes tail = times_plus(
      q, times_plus(q, times_plus(q, 1.6059e-10F, -1.0F / 39916800), 1.0F / 362880), -1.0F / 5040);
  const Lanes series =
      times_plus(t * q, times_plus(q, times_plus(q, tail, 1.0F / 120), -1.0F / 6), t);
  return least_of(greatest_of(series, -1.0F), 1.0F) ^ shifted << 31;
}

Lanes stirred(Lanes bits) {
  const auto folded = [](Lanes own, int shift) {
    return own ^ apply(VectorOp::shift_right, {own}, shift);
  };
  return folded(multiply(folded(multiply(folded(bits, 16), 0x7feb352d), 15),
                         static_cast<std::int32_t>(0x846ca68bU)),
                16);
}

Lanes scatter_of(Lanes x, Lanes y, Lanes seed) {
  const auto plain = [](Lanes own) {
    return real_function(Function::canonical, own + 0.0F, {}, {});
  };
  Lanes bits = stirred(add(plain(seed), static_cast<std::int32_t>(0x9e3779b9U)));
  bits = stirred(add(bits, plain(y)));
  bits = stirred(add(bits, stirred(plain(x))));
  return to_float(apply(VectorOp::shift_right, {bits}, 8)) * 0x1p-24F;
}

}  // namespace

bool has_real_function(Function function) {
  return function <= Function::cosine;
}

Lanes real_function(Function function, Lanes a, Lanes b, Lanes c) {
  switch (function) {
    case Function::plus: return a + b;
    case Function::minus: return a - b;
    case Function::times: return a * b;
    case Function::quotient: return a / b;
    case Function::least: return least_of(a, b);
    case Function::greatest: return greatest_of(a, b);
    case Function::less: return where(a, less, b, 1.0F, 0.0F);
    case Function::less_equal: return where(a, less_equal, b, 1.0F, 0.0F);
    case Function::equal: return where(a, equal, b, 1.0F, 0.0F);
    case Function::choose: return chosen(a, b, c);
    case Function::round_down: return floor_of(a);
    case Function::magnitude: return a & INT32_MAX;
    case Function::square_root: return apply(VectorOp::square_root, {a});
    case Function::canonical: return where(a, unordered, a, math::float_nan_bits, a);
    case Function::times_plus: return times_plus(a, b, c);
    case Function::rough_inverse_cube_root: return rough_inverse_root(a, 3);
    case Function::rough_inverse_fourth_root: return rough_inverse_root(a, 4);
    case Function::rough_inverse_fifth_root: return rough_inverse_root(a, 5);
    case Function::sine: return shifted_sine(a, 0);
    case Function::cosine: return shifted_sine(a, 0.5F);
    case Function::scatter: return scatter_of(a, b, c);
    case Function::binary_exp: return exp_of(a);
    case Function::binary_log: return log_of(a);
    case Function::power: return power_of(a, b);
    default: fail(ErrorCode::internal, "a function has no vector code");
  }
}

}  // namespace pixfuse::detail::cpu::jit
