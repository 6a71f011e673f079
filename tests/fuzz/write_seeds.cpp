// Writes the inputs that each fuzzer starts from, into a folder of its name in the one given.

#include "support/file_bytes.hpp"
#include "support/files.hpp"
#include "support/sample_files.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  std::vector<test::SampleFile> seeds = test::sample_files();
  for (const bool is_big_endian : {false, true})
    seeds.push_back({"exif", test::camera_exif(6, is_big_endian)});
  for (const pf::OperatorInfo& step : pf::operators()) seeds.push_back({"text", step.example});
  seeds.push_back({"text", "box_blur($n, border=constant, value=50%) | threshold(-1.5e2)"});
  for (std::size_t i = 0; i < seeds.size(); ++i)
    test::write_text(std::filesystem::path(argv[1]) / seeds[i].parser / std::to_string(i),
                     seeds[i].bytes);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
