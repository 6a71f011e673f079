#include "backend/cpu/pixel/routine_runner.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cpu/jit/vector_code.hpp"

namespace pixfuse::detail::cpu {

RoutineRunner::RoutineRunner(const CompiledPart& part)
    : part_(part),
      reads_gaps_(std::ranges::any_of(
          part.streams,
          [](const CompiledPart::Stream& own) { return own.used_bytes < own.stride_bytes; })),
      frame_(part.routine->frame_bytes) {}

void RoutineRunner::set_number(std::size_t index, std::int32_t bits, int lane_bytes) {
  const auto own = static_cast<std::uint32_t>(bits);
  const std::uint32_t word = lane_bytes == 1   ? (own & 0xff) * 0x1010101
                             : lane_bytes == 2 ? (own & 0xffff) * 0x10001
                                               : own;
  constexpr std::size_t words = jit::most_vector_bytes / sizeof word;
  std::fill_n(
      frame_.data<std::uint32_t>() + sizeof(jit::Routine::FrameHead) / sizeof word + index * words,
      words, word);
}

void RoutineRunner::set_numbers(std::size_t index, std::span<const std::byte> bytes) {
  std::memcpy(frame_.data() + sizeof(jit::Routine::FrameHead) + index * jit::most_vector_bytes,
              bytes.data(), bytes.size());
}

// The count is a multiple of the channels that a routine on interleaved samples may tell apart.
std::size_t RoutineRunner::pixels_before_alignment() const {
  const auto target = std::ranges::find(part_.streams, CompiledPart::Stream::Kind::target,
                                        &CompiledPart::Stream::kind);
  if (target == part_.streams.end()) return 0;
  const auto start =
      reinterpret_cast<std::uintptr_t>(head().streams[target - part_.streams.begin()]);
  const std::size_t step = part_.routine->step;
  for (std::size_t pixels = 0; pixels < step; pixels += step % 3 == 0 ? 3 : 4) {
    if ((start + pixels * target->stride_bytes) % jit::most_vector_bytes == 0) return pixels;
  }
  return 0;
}

void RoutineRunner::run(std::size_t count) {
  const jit::Routine& routine = *part_.routine;
  // A store that straddles two cache lines takes twice as long.
  constexpr std::size_t least_aligned_pixels = 8192;
  if (const std::size_t first = count >= least_aligned_pixels ? pixels_before_alignment() : 0) {
    auto streams = head().streams;
    run_on_copies(0, first);
    for (std::size_t i = 0; i < part_.streams.size(); ++i)
      head().streams[i] =
          static_cast<const std::byte*>(streams[i]) + first * part_.streams[i].stride_bytes;
    count -= first;
  }
  const std::size_t whole = (count - (reads_gaps_ ? 1 : 0)) / routine.step * routine.step;
  head().pixels = whole;
  if (whole > 0) routine.run(&head());
  if (whole < count) run_on_copies(whole, count - whole);
}

// Runs one turn of the code on copies of the last pixels, which don't fill it.
void RoutineRunner::run_on_copies(std::size_t first, std::size_t count) {
  using Kind = CompiledPart::Stream::Kind;
  const std::size_t step = part_.routine->step;
  if (copies_.data() == nullptr) {
    std::size_t size_bytes = 0;
    for (const CompiledPart::Stream& stream : part_.streams)
      size_bytes += step * stream.stride_bytes;
    copies_ = Buffer(size_bytes);
    std::memset(copies_.data(), 0, size_bytes);
  }
  const auto streams = head().streams;
  const auto for_each_copy = [&](const auto& visit) {
    std::byte* copy = copies_.data();
    for (std::size_t i = 0; i < part_.streams.size(); ++i) {
      const auto [kind, index, stride, used] = part_.streams[i];
      if (stride == 0) continue;
      head().streams[i] = copy;
      visit(kind == Kind::target || kind == Kind::result_block,
            static_cast<std::byte*>(const_cast<void*>(streams[i])) + first * stride, copy,
            (count - 1) * stride + used);
      copy += step * stride;
    }
  };
  for_each_copy([](bool is_written, const std::byte* own, std::byte* copy, std::size_t size_bytes) {
    if (!is_written) std::memcpy(copy, own, size_bytes);
  });
  head().pixels = step;
  part_.routine->run(&head());
  for_each_copy([](bool is_written, std::byte* own, const std::byte* copy, std::size_t size_bytes) {
    if (is_written) std::memcpy(own, copy, size_bytes);
  });
}

}  // namespace pixfuse::detail::cpu
