#pragma once

#include <string>

#include "settings.hpp"

namespace viewer {

/// The variable that holds the time, in seconds.
inline const std::string time_name = "t";

/// The slider for a `$name` that is a number. Its range covers the common values; others can be
/// typed.
struct Knob {
  std::string name;
  std::string use;  ///< Where the name is used, such as "radius of box_blur".
  bool is_whole;
  double low;
  double high;
  double start;
};

/// Chooses a variable's slider. `white` is full scale in the input's units.
Knob knob_for(const pf::VariableInfo& variable, double white);

}  // namespace viewer
