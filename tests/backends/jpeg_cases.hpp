#pragma once

// Seeded JPEG files of every kind that the GPU codes, which libjpeg writes without pixfuse's help.

#include <string>

#include "support/backend.hpp"
#include "support/pictures.hpp"

namespace test {

enum class Content { photograph, flat, page, noise };

pf::Image picture_of(Random& random, Content content, int width, int height, bool is_gray);

struct JpegRecipe {
  /// The sampling factors, across and down, of luma and then of chroma.
  std::array<int, 4> sampling = {2, 2, 1, 1};
  int quality = 90;
  int restart_interval = 0;
  bool optimizes = false;
  bool leaves_out_tables = false;  ///< As a motion JPEG's frame does. It can't then optimise.
};

std::string written_by_libjpeg(const pf::Image& picture, const JpegRecipe& recipe);

/// A picture of any content, with sides from 1 to `longest_side`.
pf::Image any_picture(Random& random, int longest_side);
JpegRecipe any_recipe(Random& random);

/// The file with some bytes changed, added or removed, mostly within its scan.
std::string damaged(Random& random, std::string file);

/// Tests of the GPU's JPEG codec.
class GpuJpegTest : public BackendTest {
 protected:
  /// How many seeded files a test makes. With PIXFUSE_TEST_ENDURANCE, 16 series make over 20,000.
  static int file_count();
  static int longest_side();

  Random random{static_cast<Random::result_type>(random_series())};
};

}  // namespace test
