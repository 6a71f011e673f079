#pragma once

// Takes a picture's boxes, keypoints and masks through the geometry of a pipeline. Coordinates are
// continuous: the pixel (0, 0) covers 0 to 1 along both axes. docs/training.md is the manual.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include <pixfuse/export.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

namespace detail {
struct Moves;
}

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

/// What one run of a pipeline does to the positions in its input.
class PIXFUSE_API Geometry {
 public:
  /// Describes the run that has this input and these options, whose seed must be the run's own.
  /// The views' data may be null. Throws if a step, such as `remap`, moves pixels in a way that
  /// no matrix describes.
  Geometry(const Pipeline& pipeline, const View& input, const RunOptions& options);
  explicit Geometry(std::shared_ptr<const detail::Moves> moves);
  // Declaring the copy operations suppresses the moves, so an object that was moved from works.
  Geometry(const Geometry&) = default;
  Geometry& operator=(const Geometry&) = default;
  ~Geometry() = default;

  /// The 3×3 matrix, row by row, that takes (x, y, 1) in the input to its place in the result.
  [[nodiscard]] std::array<double, 9> matrix() const;

  /// Returns the box around what the result shows of a box, or nothing if none of it is shown.
  [[nodiscard]] std::optional<Box> follow(const Box& box) const;
  /// Returns a point's place in the result, which may be outside it.
  [[nodiscard]] Point follow(Point point) const;
  /// Whether the result shows a point of the input.
  [[nodiscard]] bool shows(Point point) const;

  /// Returns the pipeline that takes a mask of the input's size to the result's mask. It copies the
  /// nearest pixels, and gives `fill` where the picture gets a constant border.
  [[nodiscard]] Pipeline for_masks(double fill = 0) const;
  /// Returns a pipeline that needs no input. It makes a gray8 picture of the result's size, which
  /// is 1 where the result shows the input, and 0 in padding and in empty corners.
  [[nodiscard]] Pipeline valid_pixels() const;

 private:
  std::shared_ptr<const detail::Moves> moves_;
};

}  // namespace pixfuse
