// The instructions that change a sample's type, and the functions of floats.

#include <type_traits>

#include "backend/cpu/pixel/blocks.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/pixel/float_blocks.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::size_t;

template <class T, class From>
HWY_INLINE auto converted(From sample) {
  if constexpr (sizeof(From) == 1 && sizeof(T) == 4) {
    // 1/255 is 0x0.010101... Both products are exact, and their sum rounds as the quotient does.
    return sample * 0x10101p-24F + sample * 0x10101p-48F;
  } else {
    return math::convert<T, From>(sample);
  }
}

// Computes `math::round_to` of each value times `scale`, as (floor(2 × value) + 1) / 2, which is
// exact. The compiler's own vector code for `round_to` is far slower.
template <class T>
void round_all(const float* from, float scale, size_t count, T* result) {
  using Traits = math::Traits<T>;
  const auto rounded = [=](auto words, size_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(words)> d;
    auto twice = hn::Mul(hn::LoadU(d, from + i), hn::Set(d, 2 * scale));
    if constexpr (Traits::lowest == 0) {
      twice = hn::IfThenElseZero(hn::Gt(twice, hn::Zero(d)), twice);
    } else {
      twice =
          hn::Max(hn::IfThenElseZero(hn::Eq(twice, twice), twice), hn::Set(d, 2 * Traits::lowest));
    }
    const auto offset = hn::Set(d, math::to_integer);
    const auto moved = hn::Add(hn::Floor(hn::Min(twice, hn::Set(d, 2 * Traits::full))), offset);
    return hn::ShiftRight<1>(
        hn::Sub(hn::BitCast(words, moved), hn::Set(words, math::to_bits(math::to_integer) - 1)));
  };
  size_t done = 0;
  if constexpr (sizeof(T) == 1) done = generate_bytes(count, result, {result, result}, rounded);
  for_each_vector<std::int32_t>(count - done, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<T, decltype(d)> samples;
    hn::StoreU(hn::DemoteTo(samples, rounded(d, done + i)), samples, result + done + i);
  });
}

template <class T, class From>
void change_type(const Instruction& instruction, const From* from, size_t count, T* result) {
  const auto each = [=](auto compute) HWY_ATTR { generate(result, 0, count, compute); };
  const bool is_f16 = instruction.immediate == static_cast<int>(Sample::f16);
  if (instruction.opcode == Opcode::convert) {
    if constexpr (std::is_same_v<From, float>) {
      return round_all(from, math::Traits<T>::full, count, result);
    } else {
      return each([=](size_t i) HWY_ATTR { return converted<T>(from[i]); });
    }
  }
  if constexpr (std::is_same_v<T, float>) {
    if (instruction.opcode == Opcode::widen) {
      return for_each_vector<std::int32_t>(count, [=](auto d, size_t i) HWY_ATTR {
        const hn::Rebind<float, decltype(d)> reals;
        fetch_ahead(d, from + i, 1, 1024);
        hn::StoreU(hn::ConvertTo(reals, load_wide(d, from + i)), reals, result + i);
      });
    }
    if constexpr (std::is_same_v<From, math::u16>) {
      if (is_f16) return each([=](size_t i) HWY_ATTR { return math::unpack_f16(from[i]); });
      each([=](size_t i) HWY_ATTR { return math::unpack_bf16(from[i]); });
    }
  }
  if constexpr (std::is_same_v<From, float>) {
    if (instruction.opcode == Opcode::round) return round_all(from, 1, count, result);
    if constexpr (std::is_same_v<T, math::u16>) {
      if (is_f16) return each([=](size_t i) HWY_ATTR { return math::pack_f16(from[i]); });
      each([=](size_t i) HWY_ATTR { return math::pack_bf16(from[i]); });
    }
  }
}

void apply_function(math::Function function, const float* a, const float* b, const float* c,
                    size_t count, float* result) {
#define PIXFUSE_OPERANDS_1 a[i]
#define PIXFUSE_OPERANDS_2 a[i], b[i]
#define PIXFUSE_OPERANDS_3 a[i], b[i], c[i]
#define PIXFUSE_CASE(name, operands)                                                        \
  case math::Function::name:                                                                \
    for (size_t i = 0; i < count; ++i) result[i] = math::name(PIXFUSE_OPERANDS_##operands); \
    return;
  switch (function) { PIXFUSE_REAL_FUNCTIONS(PIXFUSE_CASE) }
}

void float_block(const Instruction& instruction, Sample operand_type, const Arrays& operands,
                 size_t count, std::byte* result) {
  if (instruction.opcode == Opcode::real) {
    const auto floats = [&](int i) HWY_ATTR { return reinterpret_cast<const float*>(operands[i]); };
    return apply_function(static_cast<math::Function>(instruction.immediate), floats(0), floats(1),
                          floats(2), count, reinterpret_cast<float*>(result));
  }
  visit_sample(instruction.type, [&]<class T>(T) HWY_ATTR {
    visit_sample(operand_type, [&]<class From>(From) HWY_ATTR {
      if constexpr (!std::is_same_v<T, From>)
        change_type(instruction, reinterpret_cast<const From*>(operands[0]), count,
                    reinterpret_cast<T*>(result));
    });
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(float_block);

void execute_on_floats(const Instruction& instruction, Sample operand_type, const Arrays& operands,
                       std::size_t count, std::byte* result) {
  HWY_DYNAMIC_DISPATCH(float_block)(instruction, operand_type, operands, count, result);
}

}  // namespace pixfuse::detail::cpu
#endif
