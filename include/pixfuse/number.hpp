#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/export.hpp>

namespace pixfuse {

namespace detail {
struct Distribution;
}

/// A step's numeric argument: a plain number, `percent(50)`, `named("level")` or `uniform(0, 1)`.
class Number {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets box_blur(5) be written so.
  Number(double value) : value_(value) {}

  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] bool is_percent() const { return is_percent_; }
  [[nodiscard]] bool is_named() const { return is_named_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_random() const { return distribution_ != nullptr; }
  /// Whether the number is the same in every run.
  [[nodiscard]] bool is_constant() const { return !is_named() && !is_random(); }

  friend Number percent(double value);
  friend Number named(std::string name);

 private:
  friend struct detail::Distribution;

  double value_;
  bool is_percent_ = false;
  bool is_named_ = false;
  std::string name_;
  std::shared_ptr<const detail::Distribution> distribution_;
};

/// Makes a percentage of full scale, which means the same at any depth. In pipeline text,
/// `percent(50)` is written `50%`.
inline Number percent(double value) {
  Number number(value);
  number.is_percent_ = true;
  return number;
}

/// Stands for a number that each run takes from `RunOptions::numbers`. In pipeline text,
/// `named("level")` is written `$level`.
inline Number named(std::string name) {
  Number number(0);
  number.is_named_ = true;
  number.name_ = std::move(name);
  return number;
}

// These three stand for a number that each run draws, from `RunOptions::seed`. Their arguments
// can't be random themselves.

/// Draws evenly between two bounds. Where a step takes a whole number, both bounds are included.
PIXFUSE_API Number uniform(const Number& low, const Number& high);
/// Draws from a normal distribution, and clamps the result to the range that the step accepts.
PIXFUSE_API Number normal(const Number& mean, const Number& deviation);
/// Draws one of the values, each as likely as the others.
PIXFUSE_API Number choice(const std::vector<Number>& values);

}  // namespace pixfuse
