#pragma once

#include <string>

#include "settings.hpp"

namespace viewer {

/// The name whose value is the time, in seconds.
inline const std::string time_name = "t";

/// The slider of a `$number`. It covers the values that people mostly want; others can be typed.
struct Knob {
  std::string name;
  std::string use;  ///< Such as "radius of box_blur".
  bool is_whole;
  double low;
  double high;
  double start;
};

/// `white` is full scale in the input's units.
Knob knob_for(const pf::VariableInfo& variable, double white);

}  // namespace viewer
