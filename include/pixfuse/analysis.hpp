#pragma once

// Steps that find objects in a picture, and measure them. docs/operators.md describes each.

#include <optional>

#include <pixfuse/ops.hpp>

namespace pixfuse {

/// Whether a blob must touch the picture's edge.
enum class Touching { either, no, yes };

struct KeepOptions {
  std::optional<Number> max_area = {};
  Touching touching = Touching::either;
  Number connectivity = 8;
};

struct FillOptions {
  std::optional<Number> max_area = {};  ///< Larger holes stay.
  Number connectivity = 8;              ///< That of the blobs around the holes.
};

struct BlobOptions {
  /// A picture whose mean, least and greatest value under each blob are listed.
  std::optional<ImageArgument> values = {};
  bool shape = true;  ///< Whether to measure perimeters, axes and rotated rectangles.
};

/// Numbers the connected sets of pixels that aren't 0, as gray32i.
PIXFUSE_API Pipeline label(const Number& connectivity = 8);
/// Sets to 0 the blobs that fail a test.
PIXFUSE_API Pipeline keep_blobs(const Number& min_area = 1, const KeepOptions& options = {});
/// Makes white the sets of zeros that blobs enclose.
PIXFUSE_API Pipeline fill_holes(const FillOptions& options = {});
/// Ends a pipeline with a table that has a row for each label.
PIXFUSE_API Pipeline blobs(const BlobOptions& options = {});
/// Gives each label a colour, and the background black.
PIXFUSE_API Pipeline color_labels();
/// Gives each pixel its Euclidean distance to the nearest 0, as gray32f.
PIXFUSE_API Pipeline distance();

}  // namespace pixfuse
