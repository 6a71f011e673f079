#pragma once

// Lets vector code be written as C++ formulas. Each operation appends an instruction, unless an
// equal one is there already.

#include <bit>
#include <map>

#include "backend/cpu/jit/vector_code.hpp"

namespace pixfuse::detail::cpu::jit {

class VectorBuilder;

/// A vector that the code computes. The arithmetic operators take its lanes as floats.
struct Lanes {
  VectorBuilder* builder = nullptr;
  int id = -1;
};

/// A vector, or a number to put in all its lanes.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor): lets formulas have literals.
  Operand(Lanes given) : lanes(given) {}
  Operand(float number) : bits(std::bit_cast<std::int32_t>(number)) {}
  Operand(std::int32_t number) : bits(number) {}
  // NOLINTEND(google-explicit-constructor)

  Lanes lanes;
  std::int32_t bits = 0;
};

class VectorBuilder {
 public:
  VectorBuilder(int vector_bytes, int pixels) : made_{{}, {}, vector_bytes, pixels} {}

  Lanes append(VectorInstruction instruction);
  /// From now on, loads and stores start at this one of the code's vectors of pixels.
  void move_to(int vector) {
    vector_ = vector;
    made_.vectors = std::max(made_.vectors, vector + 1);
  }
  Lanes constant(const VectorBytes& bytes);
  Lanes vector_of(const Operand& operand);
  [[nodiscard]] const VectorInstruction& maker_of(Lanes lanes) const {
    return made_.code[lanes.id];
  }
  [[nodiscard]] const VectorBytes& bytes_of(Lanes constant) const {
    return made_.constants[maker_of(constant).immediate];
  }
  [[nodiscard]] int pixels() const { return made_.pixels; }
  /// Returns the code, without what no store depends on.
  VectorCode finish();

 private:
  VectorCode made_;
  int vector_ = 0;
  std::map<VectorInstruction, int> known_;
};

/// At least one operand must be a vector.
Lanes apply(VectorOp op, std::initializer_list<Operand> operands, int immediate = 0);

inline Lanes operator+(Operand a, Operand b) {
  return apply(VectorOp::plus, {a, b});
}
inline Lanes operator-(Operand a, Operand b) {
  return apply(VectorOp::minus, {a, b});
}
inline Lanes operator*(Operand a, Operand b) {
  return apply(VectorOp::times, {a, b});
}
inline Lanes operator/(Operand a, Operand b) {
  return apply(VectorOp::quotient, {a, b});
}
inline Lanes operator&(Operand a, Operand b) {
  return apply(VectorOp::bits_and, {a, b});
}
inline Lanes operator|(Operand a, Operand b) {
  return apply(VectorOp::bits_or, {a, b});
}
inline Lanes operator^(Operand a, Operand b) {
  return apply(VectorOp::bits_xor, {a, b});
}
inline Lanes operator<<(Lanes a, int bits) {
  return apply(VectorOp::shift_left, {a}, bits);
}
/// Shifts signed integers.
inline Lanes operator>>(Lanes a, int bits) {
  return apply(VectorOp::shift_right_signed, {a}, bits);
}
inline Lanes add(Operand a, Operand b) {
  return apply(VectorOp::add, {a, b});
}
inline Lanes subtract(Operand a, Operand b) {
  return apply(VectorOp::subtract, {a, b});
}
inline Lanes multiply(Operand a, Operand b) {
  return apply(VectorOp::multiply, {a, b});
}
inline Lanes to_float(Lanes integers) {
  return apply(VectorOp::to_float, {integers});
}
inline Lanes truncate(Lanes floats) {
  return apply(VectorOp::truncate, {floats});
}
/// Compares floats, and picks between lanes of any type.
inline Lanes where(Operand a, Comparison how, Operand b, Operand yes, Operand no) {
  return apply(VectorOp::choose, {a, b, yes, no}, static_cast<int>(how));
}

/// Loads a sample of each pixel, into 32-bit lanes.
Lanes load_samples(VectorBuilder& builder, const Access& access, Sample type);
/// Interleaves the samples in some vectors' 32-bit lanes, and stores them.
void store_samples(VectorBuilder& builder, int stream, Sample type, std::span<const Lanes> slots);
/// Stores one vector of unsigned integers, from the 32-bit lanes of as many vectors as fill it.
void store_narrowed(VectorBuilder& builder, int stream, Sample type,
                    std::span<const Lanes> vectors);

/// Computes a function of floats, with the very operations of math/real.hpp.
Lanes real_function(math::Function function, Lanes a, Lanes b, Lanes c);
bool has_real_function(math::Function function);

}  // namespace pixfuse::detail::cpu::jit
