#include <numbers>

#include <fmt/ranges.h>

#include "ops/step.hpp"
#include "ops/warping.hpp"
#include "plan/weights.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The places of OpenCV's distortion coefficients in their list.
enum Coefficient : std::size_t { k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tilt_x, tilt_y };

// The places of a camera's numbers in its matrix.
enum CameraEntry : std::size_t { focal_x, skew, center_x, focal_y = 4, center_y };

struct Point {
  Real x;
  Real y;
};

void check_undistort(const Step& step) {
  check_fill(step);
  if (has_unbound_numbers(step)) return;
  for (const std::string_view name : {"camera", "new_camera"}) {
    if (!step.has(name)) continue;
    const std::vector<double> m = step.values(name);
    if (m[focal_x] == 0 || m[focal_y] == 0 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1) {
      fail(
          ErrorCode::invalid_pipeline,
          "undistort: {} is [{}]; it must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row, where fx "
          "and fy aren't 0",
          name, fmt::join(m, ", "));
    }
  }
}

// Where an ideal lens would show the result's pixel, on the plane at a distance of 1.
Point ideal_point(const Step& step, Planner& planner) {
  const std::string_view name = step.has("new_camera") ? "new_camera" : "camera";
  const auto entry = [&](CameraEntry which) { return list_number(step, name, which, planner); };
  const auto inverse = [&](CameraEntry which) {
    return planner.number(
        per_item(step, [=](const Step& own) { return 1 / own.values(name)[which]; }));
  };
  const Real y = (planner.position(Opcode::y) - entry(center_y)) * inverse(focal_y);
  return {(planner.position(Opcode::x) - entry(center_x) - entry(skew) * y) * inverse(focal_x), y};
}

// Projects a point onto a sensor that is tilted about both axes.
Point on_tilted_sensor(Point point, const Step& step, Planner& planner) {
  const auto sine = [&](Coefficient angle, double more_half_turns) {
    return planner.number(per_item(step, [=](const Step& own) {
      return portable_sine(own.values("distortion")[angle] / std::numbers::pi + more_half_turns);
    }));
  };
  const Real sin_x = sine(tilt_x, 0);
  const Real cos_x = sine(tilt_x, 0.5);
  const Real sin_y = sine(tilt_y, 0);
  const Real cos_y = sine(tilt_y, 0.5);
  const Real depth = sin_y * point.x - cos_y * sin_x * point.y + cos_x * cos_y;
  return {cos_x * point.x / depth, (cos_y * point.y - sin_x * sin_y * point.x) / depth};
}

Point distorted(Point ideal, const Step& step, Planner& planner) {
  const std::size_t count = step.find<List>("distortion")->items.size();
  const auto given = [&](Coefficient which) {
    return which < count ? list_number(step, "distortion", which, planner) : Real(0);
  };
  const Real x = ideal.x;
  const Real y = ideal.y;
  const Real r2 = x * x + y * y;
  const auto series = [&](Coefficient first, Coefficient second, Coefficient third) {
    return 1 + r2 * (given(first) + r2 * (given(second) + r2 * given(third)));
  };
  const Real radial = count > k4 ? series(k1, k2, k3) / series(k4, k5, k6) : series(k1, k2, k3);
  Point point{x * radial + 2 * given(p1) * x * y + given(p2) * (r2 + 2 * x * x),
              y * radial + given(p1) * (r2 + 2 * y * y) + 2 * given(p2) * x * y};
  if (count > s1) {
    point = {point.x + r2 * (given(s1) + r2 * given(s2)),
             point.y + r2 * (given(s3) + r2 * given(s4))};
  }
  return count > tilt_x ? on_tilted_sensor(point, step, planner) : point;
}

void lower_undistort(const Step& step, Planner& planner) {
  const Point seen = distorted(ideal_point(step, planner), step, planner);
  const auto entry = [&](CameraEntry which) { return list_number(step, "camera", which, planner); };
  const Real column = entry(focal_x) * seen.x + entry(skew) * seen.y + entry(center_x);
  const Real row = entry(focal_y) * seen.y + entry(center_y);
  ProgramBuilder& program = planner.program();
  Pixel places{&program, planner.pixel().domain, {column.in(program), row.in(program)}};
  planner.hold(places);
  Warp warp = warp_of(step, planner);
  warp.mapping.kind = math::Mapping::Kind::maps;
  planner.remap(warp, places, places);
}

}  // namespace

Operator define_undistort() {
  return {
      .name = "undistort",
      .summary = "Corrects the distortion of a calibrated lens.",
      .details =
          "It takes the camera matrix and the distortion coefficients that cv::calibrateCamera "
          "gives, and makes the picture that an ideal lens would have taken, at the same size. It "
          "reads the positions that cv::undistort does, to within a hundredth of a pixel at 4K. "
          "Interpolation is the same as in warp_affine, and what the lens didn't see is 0 by "
          "default.",
      .alpha = alpha_weights_color,
      .example = "undistort([130, 0, 80, 0, 130, 50, 0, 0, 1], [0.4, 0.1, 0, 0])",
      .parameters = with_interpolation(
          {{.name = "camera",
            .kind = Parameter::Kind::numbers,
            .help = "The camera matrix, row by row and in pixels: [fx, 0, cx, 0, fy, cy, 0, 0, 1].",
            .positional = true,
            .required = true,
            .counts = {9}},
           {.name = "distortion",
            .kind = Parameter::Kind::numbers,
            .help = "The lens's coefficients, in OpenCV's order: k1, k2, p1, p2, and then perhaps "
                    "k3; k4 to k6; s1 to s4; and the sensor's two tilts, in radians.",
            .positional = true,
            .required = true,
            .counts = {4, 5, 8, 12, 14}},
           {.name = "new_camera",
            .kind = Parameter::Kind::numbers,
            .help = "The camera matrix of the result, such as cv::getOptimalNewCameraMatrix gives. "
                    "By default it is that of the input.",
            .counts = {9}}},
          Border::constant),
      .check = check_undistort,
      .lower = lower_undistort,
  };
}

}  // namespace detail

Pipeline undistort(const NumberList& camera, const NumberList& distortion,
                   const UndistortOptions& options) {
  return detail::bordered_step(
      "undistort",
      {detail::argument(camera), detail::argument(distortion), detail::argument(options.new_camera),
       static_cast<int>(options.filter), detail::argument(options.color)},
      options);
}

}  // namespace pixfuse
