#pragma once

#include <cstdint>
#include <string_view>

#include <pixfuse/pipeline.hpp>

namespace pixfuse::detail {

/// Gives planes without data an address of their own, aligned as an allocation is. Nothing reads
/// it.
class Placeholders {
 public:
  /// Checks the view too. `role` is what an error calls it.
  View fill(const View& view, std::string_view role);
  /// The same for each named input.
  RunOptions fill(RunOptions options);

  /// For a measurement's numbers.
  static double* values();

 private:
  // Past any numbers, and in 64 bits past all real memory too.
  std::uintptr_t next_ = (UINTPTR_MAX >> 8) + 1;
};

}  // namespace pixfuse::detail
