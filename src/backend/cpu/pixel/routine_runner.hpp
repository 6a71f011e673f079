#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/cpu/pixel/program_setup.hpp"
#include "base/buffer.hpp"

namespace pixfuse::detail::cpu {

/// Gives a program's machine code its frame, and runs it on any number of pixels.
class RoutineRunner {
 public:
  explicit RoutineRunner(const CompiledPart& part);

  /// Fills each lane of a number's vector with the low `lane_bytes` of `bits`.
  void set_number(std::size_t index, std::int32_t bits, int lane_bytes);
  /// Fills the vectors of several numbers, from `index` on.
  void set_numbers(std::size_t index, std::span<const std::byte> bytes);
  void set_stream(std::size_t index, const void* start) { head().streams[index] = start; }
  /// Runs the code. The streams that it walks along must be set again before the next run.
  void run(std::size_t count);

 private:
  [[nodiscard]] jit::Routine::FrameHead& head() const {
    return *frame_.data<jit::Routine::FrameHead>();
  }
  [[nodiscard]] std::size_t pixels_before_alignment() const;
  void run_on_copies(std::size_t first, std::size_t count);

  const CompiledPart& part_;
  /// Whether the code would read past the last pixel, as it does in the gaps between the others.
  bool reads_gaps_;
  Buffer frame_;
  Buffer copies_;
};

}  // namespace pixfuse::detail::cpu
