#include "backend/cpu/pixel/shuffle.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/pixel/shuffle.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void shuffle_pixels(const Shuffle shuffle, const std::uint8_t* from, std::size_t count,
                    std::uint8_t* to) {
#if HWY_TARGET != HWY_SCALAR
  // Each store writes some spare bytes, which the next store overwrites. The last pixels leave no
  // room for that, so they go one by one.
  const hn::Full128<std::uint8_t> d;
  const auto sources = hn::LoadU(d, shuffle.sources.data());
  const auto constants = hn::LoadU(d, shuffle.constants.data());
  const std::size_t least =
      Shuffle::table_bytes / std::min(shuffle.input_bytes, shuffle.output_bytes) + 1;
  for (; count >= least; count -= shuffle.pixels_at_once) {
    hn::StoreU(hn::Or(hn::TableLookupBytesOr0(hn::LoadU(d, from), sources), constants), d, to);
    from += shuffle.pixels_at_once * shuffle.input_bytes;
    to += shuffle.pixels_at_once * shuffle.output_bytes;
  }
#endif
  for (; count > 0; --count, from += shuffle.input_bytes) {
    for (std::size_t i = 0; i < shuffle.output_bytes; ++i)
      *to++ = shuffle.sources[i] == Shuffle::no_source ? shuffle.constants[i]
                                                       : from[shuffle.sources[i]];
  }
}

void reverse_row(const std::uint8_t* first, std::size_t size, std::size_t count, std::uint8_t* to) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // Each load ends with the pixel to be written first. Each store's spare bytes are overwritten by
  // the next store.
  const hn::Full128<std::uint8_t> d;
  const std::size_t at_once = 16 / size;
  std::array<std::uint8_t, 16> places{};
  for (std::size_t k = 0; k < at_once * size; ++k)
    places[k] = 16 - (k / size + 1) * size + k % size;
  const auto order = hn::LoadU(d, places.data());
  for (; (count - i) * size >= 16; i += at_once)
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, first + size - i * size - 16), order), d,
               to + i * size);
#endif
  for (; i < count; ++i) std::copy_n(first - i * size, size, to + i * size);
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(shuffle_pixels);
HWY_EXPORT(reverse_row);

void copy_mirrored(const std::byte* first, std::size_t pixel_bytes, std::size_t count,
                   std::byte* to) {
  HWY_DYNAMIC_DISPATCH(reverse_row)
  (reinterpret_cast<const std::uint8_t*>(first), pixel_bytes, count,
   reinterpret_cast<std::uint8_t*>(to));
}

std::optional<Shuffle> Shuffle::of(const Program& program, Format input) {
  const std::size_t input_bytes = pixel_bytes(input);
  const std::size_t output_bytes = program.outputs.size();
  Shuffle shuffle{input_bytes, output_bytes, table_bytes / std::max(input_bytes, output_bytes)};
  // With only one or two channels on either side, splitting and merging whole vectors is faster.
  if (input.sample != Sample::u8 || std::min(input_bytes, output_bytes) < 3) return std::nullopt;
  for (std::size_t i = 0; i < shuffle.pixels_at_once * output_bytes; ++i) {
    const Instruction& instruction = program.code[program.outputs[i % output_bytes]];
    const bool is_constant = instruction.opcode == Opcode::constant;
    if (instruction.type != Sample::u8 || (instruction.opcode != Opcode::input && !is_constant))
      return std::nullopt;
    shuffle.sources[i] =
        is_constant ? no_source : i / output_bytes * input_bytes + instruction.immediate;
    shuffle.constants[i] = is_constant ? instruction.immediate : 0;
  }
  return shuffle;
}

void Shuffle::run(const std::byte* from, std::size_t count, std::byte* to) const {
  HWY_DYNAMIC_DISPATCH(shuffle_pixels)
  (*this, reinterpret_cast<const std::uint8_t*>(from), count, reinterpret_cast<std::uint8_t*>(to));
}

}  // namespace pixfuse::detail::cpu
#endif
