#include "knob.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

namespace viewer {
namespace {

// The usual range and starting value of the parameters with these names.
struct Habit {
  std::string_view parameters;  // Each name has a space on both sides.
  double low;
  double high;
  double start;
};

constexpr auto habits = std::to_array<Habit>({
    {" degrees ", -180, 180, 30},
    {" sigma sigma_y sigma_space ", 0, 20, 2},
    {" radius radius_y ", 0, 50, 3},
    {" width height size ", 1, 2048, 256},
    {" x y all left right top bottom ", 0, 512, 0},
    {" factor g gamma scale clip ", 0.05, 4, 1},
    {" matrix kernel ", -2, 2, 1},
    {" cutoff ", 0, 0.25, 0.01},
    {" amount ", 0, 4, 0.5},
});

// The ranges of parameters that are pixel values, as fractions of full scale.
constexpr auto pixel_habits = std::to_array<Habit>({
    {" black offset ", 0, 1, 0},
    {" white ", 0, 1, 1},
    {" low sigma_color ", 0, 1, 0.2},
});

Habit habit_of(const pf::VariableInfo& variable, std::span<const Habit> known, Habit otherwise) {
  const auto found = std::ranges::find_if(known, [&](const Habit& habit) {
    return habit.parameters.find(" " + variable.parameter + " ") != std::string_view::npos;
  });
  return found != known.end() ? *found : otherwise;
}

}  // namespace

Knob knob_for(const pf::VariableInfo& variable, double white) {
  const bool is_pixel = variable.kind == pf::VariableInfo::Kind::pixel_value;
  const bool is_count = variable.kind == pf::VariableInfo::Kind::whole_number;
  const Habit fraction{"", 0, 1, 0.5};
  const Habit habit = is_pixel
                          ? habit_of(variable, pixel_habits, fraction)
                          : habit_of(variable, habits, is_count ? Habit{"", 0, 64, 8} : fraction);
  const bool is_whole = is_count || (is_pixel && white > 1);
  const auto fit = [&](double value) {
    value *= is_pixel ? white : 1;
    return std::clamp(is_whole ? std::round(value) : value, variable.lowest, variable.highest);
  };
  return {variable.name,   fmt::format("{} of {}", variable.parameter, variable.step),
          is_whole,        fit(habit.low),
          fit(habit.high), fit(habit.start)};
}

}  // namespace viewer
