#pragma once

#include <cstdint>

namespace pixfuse::detail {

/// Hashes two words into one, each of whose bits depends on all of theirs. Random steps' results
/// follow from it, so it must never change.
constexpr std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  const auto scramble = [](std::uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
  };
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  return scramble(scramble(first + golden) + golden * (second + 1));
}

}  // namespace pixfuse::detail
