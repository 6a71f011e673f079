#pragma once

// The header that every operator's file includes: helpers that read arguments and lower steps.

#include <optional>

#include <pixfuse/ops.hpp>

#include "base/fail.hpp"
#include "image/format.hpp"
#include "ops/graph.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_is_kept =
    "Kept. Premultiplied colour is made straight first.";

// These overloads turn an argument of a public C++ function into a step's `Argument`.
Argument argument(const Color& color);
Argument argument(const NumberList& list);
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

  /// Returns a colour channel. A gray paint has the same value in every channel.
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
/// is relative to `white`.
Real list_number(const Step& step, std::string_view parameter, std::size_t index, Planner& planner,
                 double white = 1, double scale = 1);

/// The parameters `border` and `value`, which say what a step reads past the picture's edge.
Parameter border_parameter();
Parameter border_value_parameter();
/// Throws if the step has a `value` without border=constant.
void check_border(const Step& step);

/// Interpolates linearly in the first row of a table. `place` is clamped to the range 0 to `last`.
Real interpolate(Planner& planner, PictureId table, Real last, Real place, int slot = 0);

/// The picture that an image argument stands for, in its own format and size.
Pixel second_picture(const Step& step, std::string_view parameter, Planner& planner);
/// Returns `second_picture`, and requires it to have the current picture's size. Both pictures are
/// unpremultiplied.
Pixel matching_picture(const Step& step, std::string_view parameter, Planner& planner);

/// The pixel's BT.601 luma, which is what the step `gray` gives by default.
Value luma_of(const Pixel& pixel);

}  // namespace pixfuse::detail
