#include "backend/cpu/pixel/shuffle.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cpu/pixel_size.hpp"
#include "backend/cpu/prefetch.hpp"
#include "image/view.hpp"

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

// Reverses whole vectors' worth of pixels, and returns how many. Each 16-byte block takes the whole
// pixels that fill all or three of its words. A store's spare bytes are overwritten later.
HWY_INLINE std::size_t reverse_vectors([[maybe_unused]] const std::uint8_t* first,
                                       [[maybe_unused]] std::size_t size,
                                       [[maybe_unused]] std::size_t count,
                                       [[maybe_unused]] std::uint8_t* to) {
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::int32_t> d;
  const hn::Repartition<std::uint8_t, decltype(d)> bytes;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  struct Orders {
    std::array<std::int32_t, lanes> spread;
    alignas(16) std::array<std::uint8_t, 16> within;
    std::array<std::int32_t, lanes> close;
  };
  static constexpr auto all_orders = [] {
    std::array<Orders, 17> all{};
    for (const std::size_t own : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const std::size_t words = own % 3 == 0 ? 3 : 4;
      for (std::size_t i = 0; i < lanes; ++i) {
        all[own].spread[i] = static_cast<std::int32_t>(lanes - (i / 4 + 1) * words + i % 4 % words);
        all[own].close[i] = static_cast<std::int32_t>((i / words * 4 + i % words) % lanes);
      }
      for (std::size_t i = 0; i < 4 * words; ++i)
        all[own].within[i] = 4 * words - (i / own + 1) * own + i % own;
    }
    return all;
  }();
  const auto spread = hn::SetTableIndices(d, all_orders[size].spread.data());
  const auto order = hn::LoadDup128(bytes, all_orders[size].within.data());
  const auto close = hn::SetTableIndices(d, all_orders[size].close.data());
  const std::size_t step = size % 3 == 0 ? 3 * lanes : 4 * lanes;
  for (; done + 4 * lanes <= count * size; done += step) {
    // The next row usually follows this one, and the processor wouldn't foresee that.
    prefetch_past(first, size + done);
    prefetch_past(to, done + 1024);
    const auto loaded = hn::BitCast(d, hn::LoadU(bytes, first + size - done - 4 * lanes));
    const auto turned =
        hn::TableLookupBytes(hn::BitCast(bytes, hn::TableLookupLanes(loaded, spread)), order);
    hn::StoreU(size % 3 != 0
                   ? turned
                   : hn::BitCast(bytes, hn::TableLookupLanes(hn::BitCast(d, turned), close)),
               bytes, to + done);
  }
#endif
  return done / size;
}

// `memcpy` is slow to start, and on some processors slow at the lengths of rows.
HWY_INLINE void copy_row(const std::uint8_t* from, std::size_t count, std::uint8_t* to,
                         std::ptrdiff_t next_bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  if (count < lanes || lanes == 1) return static_cast<void>(std::memcpy(to, from, count));
  hn::StoreU(hn::LoadU(d, from), d, to);
  HWY_UNROLL(2)
  for (std::size_t i = lanes - reinterpret_cast<std::uintptr_t>(to) % lanes; i + lanes <= count;
       i += lanes) {
    prefetch_past(from, next_bytes + i);
    prefetch_past(to, i + 1024);
    hn::Store(hn::LoadU(d, from + i), d, to + i);
  }
  hn::StoreU(hn::LoadU(d, from + count - lanes), d, to + count - lanes);
}

HWY_INLINE void reverse_row(const std::uint8_t* first, std::size_t size, std::size_t count,
                            std::uint8_t* to) {
  for (std::size_t i = reverse_vectors(first, size, count, to); i < count; ++i)
    std::memcpy(to + i * size, first - i * size, size);
}

void copy_all_rows(const Plane& from, const Plane& to, std::size_t count, std::int32_t rows) {
  const auto row_at = [](const Plane& plane, std::int32_t y) {
    return reinterpret_cast<std::uint8_t*>(address_of(plane, 0, y));
  };
  if (from.pixel_stride_bytes > 0) {
    for (std::int32_t y = 0; y < rows; ++y)
      copy_row(row_at(from, y), count * to.pixel_stride_bytes, row_at(to, y),
               from.row_stride_bytes);
    return;
  }
  visit_pixel_size(to.pixel_stride_bytes, [&](auto size) HWY_ATTR {
    if constexpr (size <= 16) {
      for (std::int32_t y = 0; y < rows; ++y)
        reverse_row(row_at(from, y), size, count, row_at(to, y));
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(shuffle_pixels);
HWY_EXPORT(copy_all_rows);

void copy_rows(const Plane& from, const Plane& to, std::size_t count, std::int32_t rows) {
  HWY_DYNAMIC_DISPATCH(copy_all_rows)(from, to, count, rows);
}

void copy_mirrored(const std::byte* first, std::size_t pixel_bytes, std::size_t count,
                   std::byte* to) {
  const auto stride = static_cast<std::ptrdiff_t>(pixel_bytes);
  copy_rows({const_cast<std::byte*>(first), 0, 0, -stride}, {to, 0, 0, stride}, count, 1);
}

std::optional<Shuffle> Shuffle::of(const Program& program, Format input) {
  const std::size_t input_bytes = pixel_bytes(input);
  const std::size_t size = sample_bytes(input.sample);
  const std::size_t output_bytes = program.outputs.size() * size;
  // With only one or two channels on either side, splitting and merging whole vectors is faster.
  if (size > 2 || std::min(input_bytes, output_bytes) < 3 * size) return std::nullopt;
  Shuffle shuffle{input_bytes, output_bytes, table_bytes / std::max(input_bytes, output_bytes)};
  for (std::size_t i = 0; i < shuffle.pixels_at_once * output_bytes; ++i) {
    const Instruction& instruction = program.code[program.outputs[i % output_bytes / size]];
    const bool is_constant = instruction.opcode == Opcode::constant;
    if (instruction.type != input.sample || (instruction.opcode != Opcode::input && !is_constant))
      return std::nullopt;
    shuffle.sources[i] =
        is_constant ? no_source
                    : i / output_bytes * input_bytes + instruction.immediate * size + i % size;
    shuffle.constants[i] = is_constant ? instruction.immediate >> 8 * (i % size) : 0;
  }
  return shuffle;
}

void Shuffle::run(const std::byte* from, std::size_t count, std::byte* to) const {
  HWY_DYNAMIC_DISPATCH(shuffle_pixels)
  (*this, reinterpret_cast<const std::uint8_t*>(from), count, reinterpret_cast<std::uint8_t*>(to));
}

}  // namespace pixfuse::detail::cpu
#endif
