#pragma once

// All that an operator's file needs.

#include <optional>

#include <pixfuse/ops.hpp>

#include "base/fail.hpp"
#include "image/format.hpp"
#include "ops/graph.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_is_kept =
    "Kept. Premultiplied colour is made straight first.";

// From the arguments of the C++ functions.
Argument argument(const Color& color);
Argument argument(const ImageArgument& picture);

template <class T>
Argument argument(const std::optional<T>& value) {
  if (!value) return {};
  if constexpr (std::is_same_v<T, Number>) {
    return *value;
  } else {
    return argument(*value);
  }
}

/// A colour argument as run-time numbers, in the sample's units.
struct Paint {
  Paint(const Step& step, std::string_view parameter, Planner& planner);

  /// Gray is all three.
  [[nodiscard]] Real operator[](std::size_t channel) const { return color[channel % color.size()]; }

  Reals color;
  std::optional<Real> alpha;
};

/// A colour argument's numbers in the sample's units, with any alpha last.
std::vector<double> color_levels(const Step& step, std::string_view parameter, const Pixel& pixel);

/// A parameter's number, as a run-time number that each item may set.
Real number_argument(const Step& step, std::string_view parameter, Planner& planner);
/// A parameter's pixel value in the sample's units, as a run-time number that each item may set.
Real level_argument(const Step& step, std::string_view parameter, Planner& planner);

/// One number of a list, times `scale`, as a run-time number that each item may set. A percentage
/// is of `white`.
Real list_number(const Step& step, std::string_view parameter, std::size_t index, Planner& planner,
                 double white = 1, double scale = 1);

/// The two parameters that follow what a step reads past the edge, and their check.
Parameter border_parameter();
Parameter border_value_parameter();
void check_border(const Step& step);

/// The value at `place`, from 0 to `last`, of a table's first row, interpolated.
Real interpolate(Planner& planner, PictureId table, Real last, Real place, int slot = 0);

/// The picture that an image argument stands for, in its own format and size.
Pixel second_picture(const Step& step, std::string_view parameter, Planner& planner);
/// The same, which must have the present picture's size. Both are made straight.
Pixel matching_picture(const Step& step, std::string_view parameter, Planner& planner);

/// As the step `gray` makes it, by default.
Value luma_of(const Pixel& pixel);

}  // namespace pixfuse::detail
