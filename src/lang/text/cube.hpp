#pragma once

#include <array>
#include <memory>
#include <string>

#include "ir/constant_table.hpp"

namespace pixfuse::detail {

/// The contents of a .cube file: a curve for each channel (a 1D LUT), a lattice (a 3D LUT), or
/// both. With both, the curves' results are looked up in the lattice.
struct Cube {
  struct Part {
    int size = 0;  ///< Entries along a side, or 0 if the file has no such part.
    /// The input values of red, green and blue that the first and the last entries stand for.
    std::array<double, 3> lowest = {0, 0, 0};
    std::array<double, 3> highest = {1, 1, 1};
    /// The entries, as rgb32f. A lattice has a row for each value of blue, and red varies fastest.
    std::shared_ptr<const ConstantTable> table = {};
  };

  std::string path;
  Part curves;
  Part lattice;
  /// Whether the table's inputs, and its outputs, have black at 64/1023 and white at 940/1023.
  bool takes_video_range = false;
  bool gives_video_range = false;
};

/// Reads a .cube file. Errors name the file, and the line if one is at fault.
std::shared_ptr<const Cube> read_cube(const std::string& path);

}  // namespace pixfuse::detail
