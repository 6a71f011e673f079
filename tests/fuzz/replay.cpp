// Replaces libFuzzer in the tests' own builds. It tries the files in some folders, and then seeded
// mutations of them.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "support/files.hpp"

void try_input(const std::uint8_t* data, std::size_t size);

namespace {

constexpr int runs_per_folder = 2000;

void change(std::string& bytes, const std::string& other, std::mt19937& random) {
  constexpr std::array<char, 6> edges{0, 1, 0x7f, '\x80', '\xff', '9'};
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t length = 1 + random() % 8;
  const std::string piece = other.substr(random() % other.size(), length);
  switch (random() % 8) {
    case 0: bytes.erase(at, length); break;
    case 1: bytes.insert(at, piece); break;
    case 2: bytes.replace(at, piece.size(), piece); break;
    case 3: bytes.resize(at); break;
    case 4:
    case 5: bytes.replace(at, 1, 1, edges.at(random() % edges.size())); break;
    default: bytes.replace(at, 1, 1, static_cast<char>(random()));
  }
}

// Runs the target on a copy with no spare bytes, so that a sanitizer sees a read past the end.
void try_bytes(const std::string& bytes) {
  const std::vector<std::uint8_t> exact(bytes.begin(), bytes.end());
  try_input(exact.data(), exact.size());
}

}  // namespace

int main(int argc, char** argv) try {
  for (const char* const folder : std::span(argv, argc).subspan(1)) {
    std::vector<std::string> seeds;
    for (const auto& file : std::filesystem::directory_iterator(folder))
      seeds.push_back(test::read_text(file.path()));
    std::ranges::sort(seeds);
    std::ranges::for_each(seeds, try_bytes);
    std::mt19937 random(1);
    for (int run = 0; run < runs_per_folder; ++run) {
      std::string bytes = seeds.at(run % seeds.size());
      for (int i = 0; i <= run % 3; ++i) change(bytes, seeds[random() % seeds.size()], random);
      try_bytes(bytes);
    }
  }
  return argc > 1 ? 0 : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
