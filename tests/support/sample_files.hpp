#pragma once

#include <string>
#include <vector>

namespace test {

struct SampleFile {
  std::string parser;  ///< The name of the fuzz target that reads it.
  std::string bytes;
};

/// Small valid files of each format and of many of its kinds.
std::vector<SampleFile> sample_files();

}  // namespace test
