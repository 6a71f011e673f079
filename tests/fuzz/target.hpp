#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

/// What each fuzz target defines.
void try_input(const std::uint8_t* data, std::size_t size);

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It isn't true that %s.\n", claim);
  std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's entry.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try_input(data, size);
  return 0;
}
