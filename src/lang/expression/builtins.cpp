// The operators and functions of `map` expressions, each written in terms of `Real`.

#include <limits>
#include <numbers>
#include <numeric>

#include "lang/expression/expression.hpp"

namespace pixfuse::detail {
namespace {

using Arguments = std::span<const Real>;
using math::Function;
namespace numbers = std::numbers;

// The most arguments that `min` and `max` take.
constexpr std::size_t many = 64;
// The cost of a slow function, such as `sin` or `pow`. An addition costs 1.
constexpr int costly = 4;

Real truth(Real value) {
  return choose(value, 1, 0);
}

Real root(Real value) {
  return Real::apply(Function::square_root, {value});
}

Real exp2_of(Real value) {
  return Real::apply(Function::binary_exp, {value});
}

Real log2_of(Real value) {
  return Real::apply(Function::binary_log, {value});
}

Real sine(Real value) {
  return Real::apply(Function::sine, {value});
}

Real cosine(Real value) {
  return Real::apply(Function::cosine, {value});
}

Real angle(Real y, Real x) {
  return Real::apply(Function::angle, {y, x});
}

// sqrt(1 - value^2), factored so that it stays accurate near 1 and -1.
Real other_side(Real value) {
  return root((1 - value) * (1 + value));
}

// The Euclidean length of the arguments. Scaling them by a power of two keeps their squares in
// range, and adds no rounding error.
Real length(Arguments a) {
  Real longest = 0;
  for (const Real& side : a) longest = greatest(longest, magnitude(side));
  const Real scale = choose(longest > 0x1p50, 0x1p-70, choose(longest < 0x1p-50, 0x1p90, 1));
  Real sum = 0;
  for (const Real& side : a) sum = sum + (side * scale) * (side * scale);
  return root(sum) / scale;
}

Real smoothstep(Arguments a) {
  const Real t = clamped((a[2] - a[0]) / (a[1] - a[0]), 0, 1);
  return t * t * (3 - 2 * t);
}

constexpr auto all = std::to_array<Builtin>({
    {"+", 2, 2, 1, [](Arguments a) { return a[0] + a[1]; }},
    {"-", 1, 2, 1, [](Arguments a) { return a.size() == 1 ? -a[0] : a[0] - a[1]; }},
    {"*", 2, 2, 1, [](Arguments a) { return a[0] * a[1]; }},
    {"/", 2, 2, 1, [](Arguments a) { return a[0] / a[1]; }},
    {"%", 2, 2, costly,
     [](Arguments a) {
       return Real::apply(Function::remainder_of, {a[0], a[1]});
     }},
    {"<", 2, 2, 1, [](Arguments a) { return a[0] < a[1]; }},
    {"<=", 2, 2, 1, [](Arguments a) { return a[0] <= a[1]; }},
    {">", 2, 2, 1, [](Arguments a) { return a[0] > a[1]; }},
    {">=", 2, 2, 1, [](Arguments a) { return a[0] >= a[1]; }},
    {"==", 2, 2, 1, [](Arguments a) { return equal(a[0], a[1]); }},
    {"!=", 2, 2, 1, [](Arguments a) { return 1 - equal(a[0], a[1]); }},
    {"!", 1, 1, 1, [](Arguments a) { return equal(a[0], 0); }},
    {"&&", 2, 2, 1, [](Arguments a) { return choose(a[0], truth(a[1]), 0); }},
    {"||", 2, 2, 1, [](Arguments a) { return choose(a[0], 1, truth(a[1])); }},
    {"abs", 1, 1, 1, [](Arguments a) { return magnitude(a[0]); }},
    {"acos", 1, 1, costly, [](Arguments a) { return angle(other_side(a[0]), a[0]); }},
    {"asin", 1, 1, costly, [](Arguments a) { return angle(a[0], other_side(a[0])); }},
    {"atan", 1, 2, costly, [](Arguments a) { return angle(a[0], a.size() == 1 ? Real(1) : a[1]); }},
    {"atan2", 2, 2, costly, [](Arguments a) { return angle(a[0], a[1]); }},
    {"ceil", 1, 1, 1, [](Arguments a) { return -round_down(-a[0]); }},
    {"clamp", 3, 3, 1, [](Arguments a) { return clamped(a[0], a[1], a[2]); }},
    {"cos", 1, 1, costly, [](Arguments a) { return cosine(a[0]); }},
    {"degrees", 1, 1, 1, [](Arguments a) { return a[0] * (180 / numbers::pi); }},
    {"exp", 1, 1, costly, [](Arguments a) { return exp2_of(a[0] * numbers::log2e); }},
    {"exp2", 1, 1, costly, [](Arguments a) { return exp2_of(a[0]); }},
    {"floor", 1, 1, 1, [](Arguments a) { return round_down(a[0]); }},
    {"fract", 1, 1, 1, [](Arguments a) { return a[0] - round_down(a[0]); }},
    {"hypot", 2, 3, costly, length},
    {"inversesqrt", 1, 1, 1, [](Arguments a) { return 1 / root(a[0]); }},
    {"isinf", 1, 1, 1,
     [](Arguments a) { return magnitude(a[0]) > std::numeric_limits<float>::max(); }},
    {"isnan", 1, 1, 1, [](Arguments a) { return 1 - equal(a[0], a[0]); }},
    {"length", 2, 3, costly, length},
    {"lerp", 3, 3, 1, [](Arguments a) { return between(a[0], a[1], a[2]); }},
    {"log", 1, 1, costly, [](Arguments a) { return log2_of(a[0]) * numbers::ln2; }},
    {"log10", 1, 1, costly,
     [](Arguments a) { return log2_of(a[0]) * (numbers::ln2 / numbers::ln10); }},
    {"log2", 1, 1, costly, [](Arguments a) { return log2_of(a[0]); }},
    {"max", 2, many, 1,
     [](Arguments a) { return std::accumulate(a.begin() + 1, a.end(), a[0], greatest); }},
    {"min", 2, many, 1,
     [](Arguments a) { return std::accumulate(a.begin() + 1, a.end(), a[0], least); }},
    {"mix", 3, 3, 1, [](Arguments a) { return between(a[0], a[1], a[2]); }},
    {"mod", 2, 2, costly,
     [](Arguments a) { return Real::apply(Function::remainder_of, {a[0], a[1]}); }},
    {"noise", 2, 3, costly,
     [](Arguments a) { return scatter(a[0], a[1], a.size() == 2 ? Real(0) : a[2]); }},
    {"pow", 2, 2, costly, [](Arguments a) { return power(a[0], a[1]); }},
    {"radians", 1, 1, 1, [](Arguments a) { return a[0] * (numbers::pi / 180); }},
    {"round", 1, 1, 1, [](Arguments a) { return round_half_up(a[0]); }},
    {"saturate", 1, 1, 1, [](Arguments a) { return clamped(a[0], 0, 1); }},
    {"select", 3, 3, 1, [](Arguments a) { return choose(a[0], a[1], a[2]); }},
    {"sign", 1, 1, 1, [](Arguments a) { return (a[0] > 0) - (a[0] < 0); }},
    {"sin", 1, 1, costly, [](Arguments a) { return sine(a[0]); }},
    {"smoothstep", 3, 3, costly, smoothstep},
    {"sqrt", 1, 1, 1, [](Arguments a) { return root(a[0]); }},
    {"step", 2, 2, 1, [](Arguments a) { return a[1] >= a[0]; }},
    {"tan", 1, 1, costly, [](Arguments a) { return sine(a[0]) / cosine(a[0]); }},
    {"tanh", 1, 1, costly,
     [](Arguments a) { return 1 - 2 / (exp2_of(a[0] * (2 * numbers::log2e)) + 1); }},
    {"trunc", 1, 1, 1,
     [](Arguments a) { return choose(a[0] < 0, -round_down(-a[0]), round_down(a[0])); }},
});

}  // namespace

std::span<const Builtin> builtins() {
  return all;
}

}  // namespace pixfuse::detail
