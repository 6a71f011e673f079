#pragma once

#include <cstdint>
#include <string_view>

#include <pixfuse/pipeline.hpp>

namespace pixfuse::detail {

/// Gives each plane without data a made-up address of its own, aligned as an allocation is, so that
/// the view can be checked and bound. Nothing reads from these addresses.
class Placeholders {
 public:
  /// Checks the view, and returns it with an address for each plane. Errors call it `role`.
  View fill(const View& view, std::string_view role);
  /// Returns the options with an address for each plane of each named input.
  RunOptions fill(RunOptions options);

  /// Returns a made-up address for a measurement's numbers.
  static double* values();

 private:
  // The next address to give out. It lies past the array at `values()`, and on a 64-bit machine
  // past all real memory too.
  std::uintptr_t next_ = (UINTPTR_MAX >> 8) + 1;
};

}  // namespace pixfuse::detail
