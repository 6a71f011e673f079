#pragma once

#include <array>
#include <memory>
#include <string>

#include "ir/constant_table.hpp"

namespace pixfuse::detail {

/// A .cube file: curves, a lattice, or curves that lead into a lattice.
struct Cube {
  struct Part {
    int size = 0;  ///< Entries along a side, or 0 if the file has no such part.
    /// The inputs, of red, green and blue, that the first and last entries are for.
    std::array<double, 3> lowest = {0, 0, 0};
    std::array<double, 3> highest = {1, 1, 1};
    /// rgb32f. A lattice has a row for each blue, and red runs fastest.
    std::shared_ptr<const ConstantTable> table = {};
  };

  std::string path;
  Part curves;
  Part lattice;
  /// Whether the table's inputs, and its outputs, have black at 64/1023 and white at 940/1023.
  bool takes_video_range = false;
  bool gives_video_range = false;
};

/// Errors name the file and the line.
std::shared_ptr<const Cube> read_cube(const std::string& path);

}  // namespace pixfuse::detail
