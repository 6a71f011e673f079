#pragma once

#include <string>
#include <utility>

namespace pixfuse {

/// A step's numeric argument: a plain number, `percent(50)` or `named("level")`.
class Number {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets box_blur(5) be written so.
  Number(double value) : value_(value) {}

  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] bool is_percent() const { return is_percent_; }
  [[nodiscard]] bool is_named() const { return is_named_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  friend Number percent(double value);
  friend Number named(std::string name);

 private:
  double value_;
  bool is_percent_ = false;
  bool is_named_ = false;
  std::string name_;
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

}  // namespace pixfuse
