#pragma once

// The `map` step, which runs a formula of your own for each pixel. docs/map.md is the manual.

#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include <pixfuse/export.hpp>
#include <pixfuse/number.hpp>
#include <pixfuse/ops.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

/// Sets what a formula reads past the picture's edge, through `v[dx, dy]` or `sample`.
struct MapOptions {
  Border border = Border::replicate;
  std::optional<Number> value = {};  ///< For `Border::constant`, in the sample's units.
};

namespace detail {
struct Trace;
}

namespace fx {

/// A float in a formula, which may differ from pixel to pixel. Arithmetic on a `Value` computes
/// nothing yet: it is recorded, to be run later on any device.
class PIXFUSE_API Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): lets formulas have numbers in them.
  Value(double literal);
  /// Accepts `percent(50)`, or `named("t")` for a number that each run supplies.
  Value(const Number& number);
  // NOLINTEND(google-explicit-constructor)
  // Declaring the copy operations suppresses the moves, so a value that was moved from still works.
  Value(const Value&) = default;
  Value& operator=(const Value&) = default;
  ~Value() = default;

  /// A value isn't known until the pipeline runs, so C++ can't branch on it. Use `select`.
  explicit operator bool() const = delete;

  /// Records a call of an operator or a function of the expression language, such as "+" or "sin".
  static Value call(std::string_view name, std::initializer_list<Value> arguments);

 private:
  friend struct detail::Trace;
  explicit Value(std::shared_ptr<const detail::Trace> trace);

  std::shared_ptr<const detail::Trace> trace_;
};

/// One of the input's channels, scaled so that full scale is 1.
class PIXFUSE_API Channel : public Value {
 public:
  /// Allows `auto sum = p.v; sum += ...`. After an assignment the variable is no longer one of the
  /// input's channels, so reading its neighbours is an error.
  Channel& operator=(const Value& value) {
    Value::operator=(value);
    return *this;
  }

  /// Reads the channel at a neighbouring pixel: `p.v(-1, 0)` is the pixel to the left.
  [[nodiscard]] Value operator()(const Value& dx, const Value& dy) const;
  /// Reads the channel at any position, with bilinear interpolation.
  [[nodiscard]] Value sample(const Value& x, const Value& y) const;

 private:
  friend struct Pixel;
  explicit Channel(const char* name);
};

/// A formula's argument: the input's channels at one pixel, the pixel's position, and the picture's
/// size.
struct PIXFUSE_API Pixel {
  Pixel();

  /// Short for `v.sample(at_x, at_y)`.
  [[nodiscard]] Value sample(const Value& at_x, const Value& at_y) const {
    return v.sample(at_x, at_y);
  }

  Channel v;  ///< The channel that is being set.
  Channel r;
  Channel g;
  Channel b;
  Channel a;
  Channel gray;
  Value x;
  Value y;
  Value width;
  Value height;
};

/// A formula returns this to set channels by name. Channels that it doesn't set are kept.
struct Set {
  std::optional<Value> v = {};  ///< The value of each colour channel that isn't named below.
  std::optional<Value> r = {};
  std::optional<Value> g = {};
  std::optional<Value> b = {};
  std::optional<Value> gray = {};
  std::optional<Value> a = {};
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PIXFUSE_FX_1(function, name)      \
  inline Value function(const Value& a) { \
    return Value::call(name, {a});        \
  }
#define PIXFUSE_FX_2(function, name)                      \
  inline Value function(const Value& a, const Value& b) { \
    return Value::call(name, {a, b});                     \
  }
#define PIXFUSE_FX_3(function, name)                                      \
  inline Value function(const Value& a, const Value& b, const Value& c) { \
    return Value::call(name, {a, b, c});                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
// The parentheses around some names stop other headers' macros, such as `min`, from expanding.
PIXFUSE_FX_1(operator-, "-")
PIXFUSE_FX_1(operator!, "!")
PIXFUSE_FX_2(operator+, "+")
PIXFUSE_FX_2(operator-, "-")
PIXFUSE_FX_2(operator*, "*")
PIXFUSE_FX_2(operator/, "/")
PIXFUSE_FX_2(operator%, "%")
PIXFUSE_FX_2(operator<, "<")
PIXFUSE_FX_2(operator<=, "<=")
PIXFUSE_FX_2(operator>, ">")
PIXFUSE_FX_2(operator>=, ">=")
PIXFUSE_FX_2(operator==, "==")
PIXFUSE_FX_2(operator!=, "!=")
PIXFUSE_FX_2(operator&&, "&&")
PIXFUSE_FX_2(operator||, "||")
PIXFUSE_FX_1(abs, "abs")
PIXFUSE_FX_1(acos, "acos")
PIXFUSE_FX_1(asin, "asin")
PIXFUSE_FX_1(atan, "atan")
PIXFUSE_FX_1(ceil, "ceil")
PIXFUSE_FX_1(cos, "cos")
PIXFUSE_FX_1(degrees, "degrees")
PIXFUSE_FX_1(exp, "exp")
PIXFUSE_FX_1(exp2, "exp2")
PIXFUSE_FX_1(floor, "floor")
PIXFUSE_FX_1(fract, "fract")
PIXFUSE_FX_1(inversesqrt, "inversesqrt")
PIXFUSE_FX_1((isinf), "isinf")
PIXFUSE_FX_1((isnan), "isnan")
PIXFUSE_FX_1(log, "log")
PIXFUSE_FX_1(log10, "log10")
PIXFUSE_FX_1(log2, "log2")
PIXFUSE_FX_1(radians, "radians")
PIXFUSE_FX_1(round, "round")
PIXFUSE_FX_1(saturate, "saturate")
PIXFUSE_FX_1(sign, "sign")
PIXFUSE_FX_1(sin, "sin")
PIXFUSE_FX_1(sqrt, "sqrt")
PIXFUSE_FX_1(tan, "tan")
PIXFUSE_FX_1(tanh, "tanh")
PIXFUSE_FX_1(trunc, "trunc")
PIXFUSE_FX_2(atan2, "atan2")
PIXFUSE_FX_2(hypot, "hypot")
PIXFUSE_FX_2((max), "max")
PIXFUSE_FX_2((min), "min")
PIXFUSE_FX_2(mod, "mod")
PIXFUSE_FX_2(noise, "noise")
PIXFUSE_FX_2(pow, "pow")
PIXFUSE_FX_2(step, "step")
PIXFUSE_FX_3(clamp, "clamp")
PIXFUSE_FX_3(hypot, "hypot")
PIXFUSE_FX_3(lerp, "lerp")
PIXFUSE_FX_3((max), "max")
PIXFUSE_FX_3((min), "min")
PIXFUSE_FX_3(mix, "mix")
PIXFUSE_FX_3(noise, "noise")
PIXFUSE_FX_3(select, "select")
PIXFUSE_FX_3(smoothstep, "smoothstep")

#undef PIXFUSE_FX_1
#undef PIXFUSE_FX_2
#undef PIXFUSE_FX_3

inline Value& operator+=(Value& a, const Value& b) { return a = a + b; }
inline Value& operator-=(Value& a, const Value& b) { return a = a - b; }
inline Value& operator*=(Value& a, const Value& b) { return a = a * b; }
inline Value& operator/=(Value& a, const Value& b) { return a = a / b; }
// clang-format on

}  // namespace fx

/// Makes a step from an expression in text, such as "1 - v" or "r=g, g=r".
PIXFUSE_API Pipeline map(std::string_view expression, const MapOptions& options = {});

/// Makes a step that sets channels to recorded values.
PIXFUSE_API Pipeline map(const fx::Set& channels, const MapOptions& options = {});

/// Makes a step from a C++ function, such as `[](auto p) { return 1 - p.v; }`. `formula` is called
/// once, now, with an `fx::Pixel`, and its arithmetic is recorded. It must return an `fx::Set`, or
/// one `fx::Value`, which sets every colour channel.
template <class Formula>
requires std::is_invocable_v<Formula&, const fx::Pixel&> Pipeline
map(Formula formula, const MapOptions& options = {}) {
  const fx::Pixel pixel;
  if constexpr (std::is_same_v<std::decay_t<decltype(formula(pixel))>, fx::Set>) {
    return pixfuse::map(formula(pixel), options);
  } else {
    return pixfuse::map(fx::Set{.v = fx::Value(formula(pixel))}, options);
  }
}

}  // namespace pixfuse
