#include "backend/cpu/pixel/blocks.hpp"

#include <cstdlib>
#include <type_traits>

#include "image/format.hpp"
#include "math/sample.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/pixel/blocks.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::size_t;

template <class T>
struct TypedArrays {
  explicit TypedArrays(const Arrays& arrays)
      : a(reinterpret_cast<T*>(arrays[0])),
        b(reinterpret_cast<T*>(arrays[1])),
        c(reinterpret_cast<T*>(arrays[2])),
        d(reinterpret_cast<T*>(arrays[3])) {}

  T* a;
  T* b;
  T* c;
  T* d;
};

template <int Slots, class T>
void split(const T* pixels, size_t count, TypedArrays<T> to) {
  for_each_vector<T>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> v0, v1, v2, v3;  // NOLINT(readability-isolate-declaration)
    fetch_ahead(d, pixels + Slots * i, Slots);
    if constexpr (Slots == 2) hn::LoadInterleaved2(d, pixels + 2 * i, v0, v1);
    if constexpr (Slots == 3) hn::LoadInterleaved3(d, pixels + 3 * i, v0, v1, v2);
    if constexpr (Slots == 4) hn::LoadInterleaved4(d, pixels + 4 * i, v0, v1, v2, v3);
    hn::StoreU(v0, d, to.a + i);
    hn::StoreU(v1, d, to.b + i);
    if constexpr (Slots > 2) hn::StoreU(v2, d, to.c + i);
    if constexpr (Slots > 3) hn::StoreU(v3, d, to.d + i);
  });
}

template <int Slots, class T>
void merge(TypedArrays<T> from, size_t count, T* pixels) {
  for_each_vector<T>(count, [=](auto d, size_t i) HWY_ATTR {
    const auto v0 = hn::LoadU(d, from.a + i);
    const auto v1 = hn::LoadU(d, from.b + i);
    if constexpr (Slots == 2) {
      hn::StoreInterleaved2(v0, v1, d, pixels + 2 * i);
    } else if constexpr (Slots == 3) {
      hn::StoreInterleaved3(v0, v1, hn::LoadU(d, from.c + i), d, pixels + 3 * i);
    } else {
      hn::StoreInterleaved4(v0, v1, hn::LoadU(d, from.c + i), hn::LoadU(d, from.d + i), d,
                            pixels + 4 * i);
    }
  });
}

// Calls visit(T{}, slots) with an unsigned T of the sample's size, and the slots as a constant.
template <class Visit>
void visit_interleaved(Format format, const Visit& visit) {
  visit_sample(format.sample, [&]<class S>(S) HWY_ATTR {
    const hwy::UnsignedFromSize<sizeof(S)> bits{};
    switch (channel_count(format)) {
      case 2: return visit(bits, std::integral_constant<int, 2>());
      case 3: return visit(bits, std::integral_constant<int, 3>());
      default: return visit(bits, std::integral_constant<int, 4>());
    }
  });
}

void deinterleave_block(const std::byte* pixels, Format format, size_t count, const Arrays& slots) {
  visit_interleaved(format, [&]<class T>(T, auto slot_count) HWY_ATTR {
    split<slot_count()>(reinterpret_cast<const T*>(pixels), count, TypedArrays<T>(slots));
  });
}

void interleave_block(const Arrays& slots, Format format, size_t count, std::byte* pixels) {
  visit_interleaved(format, [&]<class T>(T, auto slot_count) HWY_ATTR {
    merge<slot_count()>(TypedArrays<T>(slots), count, reinterpret_cast<T*>(pixels));
  });
}

#if HWY_TARGET == HWY_SCALAR
template <class Load>
size_t mix_bytes(const std::array<std::int32_t, 3>& /*weights*/, size_t /*count*/,
                 math::u8* /*result*/, const Load& /*load*/) {
  return 0;
}
#else
// Does a `mix` of 8-bit samples in whole vectors, and returns how many samples it did. Each 16-bit
// lane holds two neighbouring samples, which are mixed in turn, so nothing is shuffled. A weight is
// split into its top 8 and low 7 bits. The three top parts sum to at most 256, and so do the low
// parts, which keeps both sums of products within 16 bits.
template <class Load>
size_t mix_bytes(const std::array<std::int32_t, 3>& weights, size_t count, math::u8* result,
                 const Load load) {
  const hn::ScalableTag<math::u16> d;
  const hn::Repartition<math::u8, decltype(d)> bytes;
  const auto set = [=](int value) HWY_ATTR { return hn::Set(d, static_cast<math::u16>(value)); };
  const std::array high{set(weights[0] >> 7), set(weights[1] >> 7), set(weights[2] >> 7)};
  const std::array low{set(weights[0] & 127), set(weights[1] & 127), set(weights[2] & 127)};
  const auto times_256 = [=](auto a, auto b, auto c) HWY_ATTR {
    const auto dot = [=](const auto& w) HWY_ATTR { return a * w[0] + b * w[1] + c * w[2]; };
    return dot(high) + hn::ShiftRight<7>(dot(low)) + set(128);
  };
  const auto low_byte = set(0xff);
  size_t i = 0;
  for (; i + hn::Lanes(bytes) <= count; i += hn::Lanes(bytes)) {
    std::array<hn::Vec<decltype(bytes)>, 4> samples;
    load(bytes, i, samples);
    const auto a = hn::BitCast(d, samples[0]);
    const auto b = hn::BitCast(d, samples[1]);
    const auto c = hn::BitCast(d, samples[2]);
    const auto even = times_256(a & low_byte, b & low_byte, c & low_byte);
    const auto odd = times_256(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b), hn::ShiftRight<8>(c));
    const auto both = hn::ShiftRight<8>(even) | hn::AndNot(low_byte, odd);
    hn::StoreU(hn::BitCast(bytes, both), bytes, result + i);
  }
  return i;
}
#endif

template <int Slots>
void mix_interleaved(const math::u8* pixels, const std::array<std::int32_t, 3>& w, size_t count,
                     math::u8* result) {
  size_t i = mix_bytes(w, count, result, [=](auto d, size_t first, auto& v) HWY_ATTR {
    fetch_ahead(d, pixels + Slots * first, Slots);
    if constexpr (Slots == 3) hn::LoadInterleaved3(d, pixels + 3 * first, v[0], v[1], v[2]);
    if constexpr (Slots == 4) hn::LoadInterleaved4(d, pixels + 4 * first, v[0], v[1], v[2], v[3]);
  });
  for (; i < count; ++i) {
    const math::u8* const pixel = pixels + Slots * i;
    result[i] =
        static_cast<math::u8>(math::mix<math::u8>(pixel[0], pixel[1], pixel[2], w[0], w[1], w[2]));
  }
}

void mix_pixel_block(const std::byte* pixels, int slots, const std::array<std::int32_t, 3>& weights,
                     size_t count, std::byte* result) {
  (slots == 3 ? mix_interleaved<3> : mix_interleaved<4>)(reinterpret_cast<const math::u8*>(pixels),
                                                         weights, count,
                                                         reinterpret_cast<math::u8*>(result));
}

// Runs the instruction if it has a routine of its own for 8-bit samples. Returns how many samples
// were done, which is 0 if it has none.
size_t execute_on_bytes(const Instruction& instruction, TypedArrays<math::u8> in, size_t count,
                        math::u8* result) {
  if (instruction.opcode == Opcode::mix) {
    return mix_bytes(instruction.weights, count, result, [=](auto d, size_t i, auto& v) HWY_ATTR {
      v[0] = hn::LoadU(d, in.a + i);
      v[1] = hn::LoadU(d, in.b + i);
      v[2] = hn::LoadU(d, in.c + i);
    });
  }
  if (instruction.opcode == Opcode::subtract) {
    for_each_vector<math::u8>(count, [=](auto d, size_t i) HWY_ATTR {
      fetch_ahead(d, in.b + i, 1);
      fetch_ahead(d, result + i, 1);
      hn::StoreU(hn::SaturatedSub(hn::LoadU(d, in.a + i), hn::LoadU(d, in.b + i)), d, result + i);
    });
    return count;
  }
  if (instruction.opcode == Opcode::above && instruction.immediate >= 0) {
    const auto level = static_cast<math::u8>(instruction.immediate);
    for_each_vector<math::u8>(count, [=](auto d, size_t i) HWY_ATTR {
      fetch_ahead(d, in.a + i, 1);
      fetch_ahead(d, result + i, 1);
      const auto is_above = hn::Gt(hn::LoadU(d, in.a + i), hn::Set(d, level));
      hn::StoreU(hn::IfThenElseZero(is_above, hn::LoadU(d, in.b + i)), d, result + i);
    });
    return count;
  }
  return 0;
}

template <class T>
void execute_as(const Instruction& instruction, TypedArrays<T> in, size_t count, T* result) {
  size_t done = 0;
  if constexpr (sizeof(T) == 1) done = execute_on_bytes(instruction, in, count, result);
  const auto each = [=](auto compute) HWY_ATTR { generate(result, done, count, compute); };
  const auto immediate = math::from_bits<T>(instruction.immediate);
  const auto w = instruction.weights;
  switch (instruction.opcode) {
    case Opcode::constant:
    case Opcode::number: return each([=](size_t) HWY_ATTR { return immediate; });
    case Opcode::mix:
      return each([=](size_t i) HWY_ATTR {
        return math::mix<T>(in.a[i], in.b[i], in.c[i], w[0], w[1], w[2]);
      });
    case Opcode::average:
      return each([=](size_t i) HWY_ATTR { return math::average<T>(in.a[i], in.b[i], in.c[i]); });
    case Opcode::subtract:
      return each([=](size_t i) HWY_ATTR { return math::subtract<T>(in.a[i], in.b[i]); });
    case Opcode::distance:
      return each([=](size_t i) HWY_ATTR { return math::distance<T>(in.a[i], in.b[i]); });
    case Opcode::above:
      return each([=](size_t i) HWY_ATTR { return math::above<T>(in.a[i], in.b[i], immediate); });
    case Opcode::premultiply:
      return each([=](size_t i) HWY_ATTR { return math::premultiply<T>(in.a[i], in.b[i]); });
    case Opcode::unpremultiply:
      return each([=](size_t i) HWY_ATTR { return math::unpremultiply<T>(in.a[i], in.b[i]); });
    default: return;
  }
}

void execute_block(const Instruction& instruction, const Arrays& operands, size_t count,
                   std::byte* result) {
  visit_sample(instruction.type, [&]<class T>(T) HWY_ATTR {
    execute_as(instruction, TypedArrays<T>(operands), count, reinterpret_cast<T*>(result));
  });
}

int avx_vector_bytes() {
  return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 ? HWY_LANES(std::uint8_t) : 0;
}

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(deinterleave_block);
HWY_EXPORT(interleave_block);
HWY_EXPORT(mix_pixel_block);
HWY_EXPORT(execute_block);
HWY_EXPORT(avx_vector_bytes);
HWY_EXPORT(target_name);

namespace {

[[maybe_unused]] const bool has_read_simd_limit = [] {
  const char* const chosen = std::getenv("PIXFUSE_NO_AVX512");
  if (HWY_ARCH_X86 != 0 && chosen != nullptr && *chosen != '\0') hwy::DisableTargets(HWY_AVX3);
  return true;
}();

}  // namespace

void deinterleave(const std::byte* pixels, Format format, std::size_t count, const Arrays& slots) {
  HWY_DYNAMIC_DISPATCH(deinterleave_block)(pixels, format, count, slots);
}

void interleave(const Arrays& slots, Format format, std::size_t count, std::byte* pixels) {
  HWY_DYNAMIC_DISPATCH(interleave_block)(slots, format, count, pixels);
}

void mix_pixels(const std::byte* pixels, int slots, const std::array<std::int32_t, 3>& weights,
                std::size_t count, std::byte* result) {
  HWY_DYNAMIC_DISPATCH(mix_pixel_block)(pixels, slots, weights, count, result);
}

void execute(const Instruction& instruction, Sample operand_type, const Arrays& operands,
             std::size_t count, std::byte* result) {
  if (instruction.opcode >= Opcode::convert)
    return execute_on_floats(instruction, operand_type, operands, count, result);
  HWY_DYNAMIC_DISPATCH(execute_block)(instruction, operands, count, result);
}

int x86_vector_bytes() {
  return HWY_DYNAMIC_DISPATCH(avx_vector_bytes)();
}

std::string simd_target() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace pixfuse::detail::cpu
#endif
