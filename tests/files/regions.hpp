#pragma once

// Reads parts of files through Reader::select_region, to compare them with whole reads.

#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "image/rect.hpp"
#include "support/pictures.hpp"

namespace test {

using pf::detail::Rect;

/// What a reader is asked to do besides selecting a region.
struct ReaderSettings {
  bool is_lenient = false;
  bool converts_to_srgb = false;
  bool leaves_out_color = false;
  int reduction = 1;
  int threads = 1;
  int strip_rows = 7;
};

struct RegionRead {
  Rect region;  ///< The rectangle that the reader gave.
  std::string pixels;
  std::vector<std::string> losses;
  std::uint64_t need_bytes = 0;
};

/// Reads the wanted rectangle of a file, or else all of it, and finishes the reader.
RegionRead read_region(const std::string& file, std::optional<Rect> wanted,
                       const ReaderSettings& settings = {});

/// Whether random regions of a file have the pixels and losses of a whole read.
testing::AssertionResult regions_match(Random& random, const std::string& file,
                                       ReaderSettings settings = {}, int count = 8);

}  // namespace test
