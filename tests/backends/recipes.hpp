#pragma once

// Seeded random pipelines, with their formats and layouts.

#include <array>
#include <string>
#include <vector>

#include "support/pictures.hpp"

namespace test {

/// What follows `border=`.
std::string random_border(Random& random);

enum class Family { plain, rich, neighbours };

/// What decides a kernel. Each is tried at several sizes, since compiling is the slow part.
struct Recipe {
  Recipe(Random& random, Family family);

  [[nodiscard]] std::array<int, 2> size(Random& random) const;

  std::vector<std::string> steps;
  pf::Pipeline pipeline;
  pf::Format input;
  pf::Format output;
  Placement source;
  Placement target;
};

}  // namespace test
