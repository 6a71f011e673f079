#pragma once

// Seeded random pipelines, with their formats and layouts.

#include <array>
#include <string>
#include <vector>

#include "support/pictures.hpp"

namespace test {

/// Returns random text to follow `border=`, such as "wrap" or "constant, value=40%".
std::string random_border(Random& random);

/// The steps that a recipe draws from. `plain` has box blurs and simple pixel steps. `rich` has
/// steps that read positions, tables or second pictures. `neighbours` has filters and geometry.
enum class Family { plain, rich, neighbours };

/// A random pipeline with its formats and layouts, which together decide the kernels to compile.
/// Compiling is the slow part of a test, so each recipe is run at several sizes.
struct Recipe {
  Recipe(Random& random, Family family);

  /// Returns a random width and height at which the reference runs the pipeline quickly.
  [[nodiscard]] std::array<int, 2> size(Random& random) const;

  std::vector<std::string> steps;
  pf::Pipeline pipeline;
  pf::Format input;
  pf::Format output;
  Placement source;
  Placement target;
};

}  // namespace test
