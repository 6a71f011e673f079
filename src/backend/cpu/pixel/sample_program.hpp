#pragma once

#include <array>
#include <map>
#include <optional>

#include "ir/program.hpp"

namespace pixfuse::detail::cpu {

/// A program that runs on a row's interleaved samples as if they were gray pixels, so that its
/// channels needn't be parted and merged again.
struct SampleProgram {
  /// Returns nothing unless the program treats each of several slots in the same way, apart from
  /// the numbers that it uses for them, and from the last of four, which it may copy.
  static std::optional<SampleProgram> of(const Program& given, int slots);

  /// Whether the interpreter can run it. Otherwise only machine code can.
  [[nodiscard]] bool treats_all_alike() const { return !keeps_last && by_slot.empty(); }

  Program program;
  int slots = 1;
  bool keeps_last = false;  ///< Whether each pixel's last sample is to be copied instead.
  /// For each uniform value that differs between the slots, the value that each slot takes.
  std::map<Value, std::array<Value, 4>> by_slot = {};
};

}  // namespace pixfuse::detail::cpu
