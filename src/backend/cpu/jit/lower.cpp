// Turns a recipe's instructions into vector code, with the arithmetic of math/sample.hpp.

#include "backend/cpu/jit/vector_builder.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu::jit {
namespace {

using enum Comparison;

Lanes real(math::Function function, Lanes a) {
  return real_function(function, a, {}, {});
}

Lanes within(Lanes value, Operand low, Operand high) {
  return apply(VectorOp::least, {apply(VectorOp::greatest, {value, low}), high});
}

// A float just under a half is added, so that no sum rounds up to a whole number that it is below.
Lanes rounded(Lanes value, Sample type) {
  const auto full = static_cast<float>(full_scale(type));
  if (type != Sample::s16) {
    // These four operations spread over more of a processor's units than the usual ones do. NaN
    // becomes the least integer, and so 0.
    const Lanes raised = apply(VectorOp::times_plus, {value, 1.0F, 0x1.fffffep-2F});
    return apply(VectorOp::maximum, {truncate(apply(VectorOp::least, {full, raised})), 0});
  }
  const Lanes kept = within(where(value, unordered, value, 0.0F, value), -full - 1, full);
  return add(truncate(apply(VectorOp::round_down, {kept + kept})), 1) >> 1;
}

// For every sample of every integer type, this gives the same float as dividing by full scale.
Lanes share_of(Lanes sample, Sample type) {
  const auto high = static_cast<float>(1 / full_scale(type));
  const auto low = static_cast<float>(1 / full_scale(type) - high);
  return apply(VectorOp::times_plus, {to_float(sample), high, to_float(sample) * low});
}

Lanes saturated(Lanes value, Sample type) {
  const Lanes raised = apply(VectorOp::maximum, {value, lowest_value(type)});
  return type == Sample::s16 ? apply(VectorOp::minimum, {raised, INT16_MAX}) : raised;
}

// Dividing by 2^n - 1 is multiplying by 2^-n + 2^-2n, and so on.
Lanes premultiplied(Lanes color, Lanes alpha, Sample type) {
  const int bits = 8 * sample_bytes(type);
  const Lanes raised = add(multiply(color, alpha), 1 << (bits - 1));
  const auto high = [=](Lanes value) { return apply(VectorOp::shift_right, {value}, bits); };
  return high(add(raised, high(raised)));
}

Lanes unpremultiplied_byte(Lanes color, Lanes alpha) {
  const Lanes dividend = to_float(add(subtract(color << 8, color), alpha >> 1));
  return where(to_float(alpha), equal, 0.0F, 0,
               truncate(apply(VectorOp::least, {dividend / to_float(alpha), 255.0F})));
}

Lanes packed_half(Lanes value, Sample half) {
  if (half == Sample::f16)
    return where(value, unordered, value, 0x7e00, apply(VectorOp::to_half, {value}));
  const Lanes bits = real(math::Function::canonical, value);
  return apply(VectorOp::shift_right, {add(add(bits, 0x7fff), (bits >> 16) & 1)}, 16);
}

Lanes unpacked_half(Lanes bits, Sample half) {
  if (half == Sample::bf16) return bits << 16;
  const Lanes shifted = (bits & 0x7fff) << 13;
  return where(to_float(bits & 0x7c00), equal, float{0x7c00}, shifted | math::float_infinity_bits,
               shifted * 0x1p112F) |
         (bits & 0x8000) << 16;
}

class Lowerer {
 public:
  explicit Lowerer(const Recipe& recipe)
      : recipe_(recipe),
        builder_(recipe.vector_bytes,
                 recipe.vector_bytes / (recipe.is_packed ? sample_bytes(recipe.code[0].type) : 4)) {
  }

  VectorCode run() {
    const int vectors = fills_a_vector() ? 4 / sample_bytes(result_type()) : 1;
    for (int phase = 0; phase < recipe_.phases; ++phase)
      vectors > 1 ? fill_vector(phase * vectors, vectors) : make_vector(phase);
    return builder_.finish();
  }

 private:
  [[nodiscard]] Sample result_type() const {
    return recipe_.code[recipe_.outputs[0].values[0]].type;
  }

  void compute_values(int vector) {
    builder_.move_to(vector);
    phase_ = vector % recipe_.phases;
    values_.clear();
    for (const Instruction& instruction : recipe_.code)
      values_.push_back(recipe_.is_packed ? packed(instruction) : widened(instruction));
  }

  void make_vector(int vector) {
    compute_values(vector);
    for (const Output& output : recipe_.outputs) {
      const Sample type = recipe_.code[output.values[0]].type;
      std::vector<Lanes> slots;
      for (const Value value : output.values)
        slots.push_back(with_kept_samples(values_[value], type));
      if (!recipe_.is_packed) {
        store_samples(builder_, output.stream, type, slots);
        continue;
      }
      builder_.append({VectorOp::store,
                       {slots[0].id, -1, -1, -1},
                       recipe_.vector_bytes,
                       output.stream,
                       sample_bytes(type)});
    }
  }

  // Whether the recipe is worth repeating until its small results fill a vector. They are then
  // narrowed together, in fewer instructions.
  [[nodiscard]] bool fills_a_vector() const {
    constexpr std::size_t most_instructions = 24;
    const Sample type = result_type();
    return !recipe_.is_packed && recipe_.outputs.size() == 1 &&
           recipe_.outputs[0].values.size() == 1 && (type == Sample::u8 || type == Sample::u16) &&
           recipe_.code.size() <= most_instructions;
  }

  void fill_vector(int first, int count) {
    const Output& output = recipe_.outputs[0];
    std::vector<Lanes> results;
    for (int vector = first; vector < first + count; ++vector) {
      compute_values(vector);
      results.push_back(with_kept_samples(values_[output.values[0]], result_type()));
    }
    builder_.move_to(first);
    store_narrowed(builder_, output.stream, result_type(), results);
  }

  [[nodiscard]] Lanes operand(const Instruction& instruction, int k) const {
    return instruction.operands[k] == no_value ? Lanes{} : values_[instruction.operands[k]];
  }

  Lanes number(int index) { return builder_.append({.op = VectorOp::number, .immediate = index}); }

  Lanes load_packed(const Access& access) {
    return builder_.append(
        {.op = VectorOp::load, .stream = access.stream, .stride_bytes = access.stride_bytes});
  }

  Lanes with_kept_samples(Lanes made, Sample type) {
    const int period = recipe_.kept_period;
    if (period == 0) return made;
    const int lane_bytes = recipe_.is_packed ? sample_bytes(type) : 4;
    VectorBytes is_kept{};
    for (int i = 0; i < most_vector_bytes; ++i)
      is_kept[i] = i / lane_bytes % period == period - 1 ? 0xff : 0;
    const Access& source = recipe_.accesses[0];
    const Lanes given =
        recipe_.is_packed ? load_packed(source) : load_samples(builder_, source, type);
    return made ^ ((made ^ given) & builder_.constant(is_kept));
  }

  Lanes look_up_bytes(Lanes bytes, int first_number) {
    const auto half = [&](int first) {
      return apply(VectorOp::permute_two, {bytes, number(first), number(first + 1)}, 1);
    };
    return apply(VectorOp::choose_bytes, {bytes, half(first_number + 2), half(first_number)});
  }

  Lanes packed(const Instruction& instruction) {
    const Lanes a = operand(instruction, 0);
    const Lanes b = operand(instruction, 1);
    const auto on = [&](VectorOp op, Lanes first, Lanes second) {
      return apply(op, {first, second}, static_cast<int>(instruction.type));
    };
    switch (instruction.opcode) {
      case Opcode::input: return load_packed(recipe_.accesses[instruction.immediate]);
      case Opcode::number: return number(instruction.immediate);
      case Opcode::lookup: return look_up_bytes(a, instruction.immediate);
      case Opcode::subtract: return on(VectorOp::packed_subtract, a, b);
      case Opcode::distance:
        return on(VectorOp::packed_add, on(VectorOp::packed_subtract, a, b),
                  on(VectorOp::packed_subtract, b, a));
      default:
        return apply(VectorOp::packed_choose,
                     {a, number(instruction.immediate), b & number(instruction.immediate + 1)},
                     static_cast<int>(instruction.type));
    }
  }

  Lanes on_floats(const Instruction& instruction, Lanes a, Lanes b, Lanes c) {
    const auto weighed = [&](int k, Lanes value) {
      return static_cast<float>(instruction.weights[k]) / 32768 * value;
    };
    const auto canonical = [](Lanes value) { return real(math::Function::canonical, value); };
    switch (instruction.opcode) {
      case Opcode::mix: return canonical(weighed(0, a) + weighed(1, b) + weighed(2, c));
      case Opcode::subtract: return canonical(a - b);
      case Opcode::distance: return canonical((a - b) & INT32_MAX);
      case Opcode::above: return where(number(instruction.immediate), less, a, b, 0);
      case Opcode::premultiply: return canonical(a * b);
      default: return where(b, less_equal, 0.0F, 0.0F, canonical(a / b));
    }
  }

  Lanes on_integers(const Instruction& instruction, Lanes a, Lanes b, Lanes c) {
    const auto weighed = [&](int k, Lanes value) {
      return multiply(value, instruction.weights[k]);
    };
    switch (instruction.opcode) {
      case Opcode::mix:
        return add(add(weighed(0, a), weighed(1, b)), add(weighed(2, c), 16384)) >> 15;
      case Opcode::subtract: return saturated(subtract(a, b), instruction.type);
      case Opcode::distance:
        return saturated(apply(VectorOp::maximum, {subtract(a, b), subtract(b, a)}),
                         instruction.type);
      case Opcode::above: return (subtract(number(instruction.immediate), a) >> 31) & b;
      case Opcode::premultiply: return premultiplied(a, b, instruction.type);
      default: return unpremultiplied_byte(a, b);
    }
  }

  Lanes gather(int stream, Lanes offsets) {
    return builder_.append(
        {.op = VectorOp::gather, .operands = {offsets.id, -1, -1, -1}, .stream = stream});
  }

  Lanes fetched(const Instruction& fetch) {
    const auto offset = [&](int axis) {
      const Lanes place = within(operand(fetch, axis), 0.0F, number(fetch.immediate + axis));
      return multiply(truncate(place), number(fetch.immediate + 2 + axis));
    };
    const Lanes word = gather(fetch.picture, add(offset(0), offset(1)));
    return fetch.type == Sample::f32
               ? word
               : apply(VectorOp::shift_right, {word}, 8 * fetch.weights[0]) & 255;
  }

  Lanes widened(const Instruction& instruction) {
    const Lanes a = operand(instruction, 0);
    const Lanes b = operand(instruction, 1);
    const Lanes c = operand(instruction, 2);
    const Sample type = instruction.type;
    switch (instruction.opcode) {
      case Opcode::input:
        return load_samples(builder_, recipe_.accesses[instruction.immediate], type);
      case Opcode::number: return number(instruction.immediate + instruction.weights[0] * phase_);
      case Opcode::fetch: return fetched(instruction);
      case Opcode::lookup:
        if (instruction.picture == in_numbers) return look_up_bytes(a, instruction.immediate) & 255;
        return apply(VectorOp::shift_right_each,
                     {gather(instruction.picture, a & 252), (a & 3) << 3}) &
               255;
      case Opcode::convert:
        if (type == Sample::f32) return share_of(a, recipe_.code[instruction.operands[0]].type);
        // From u8 to s16, a level is 128 times itself, and 127 / 255 of itself, rounded.
        if (recipe_.code[instruction.operands[0]].type == Sample::u8)
          return add(a << 7, multiply(add(a, 1), 127 * 32897) >> 23);
        // From u16 to u8, multiplying divides by 257.
        if (recipe_.code[instruction.operands[0]].type == Sample::u16)
          return apply(VectorOp::shift_right, {multiply(add(a, 128), 65281)}, 24);
        return rounded(a * static_cast<float>(full_scale(type)), type);
      case Opcode::widen: return to_float(a);
      case Opcode::round: return rounded(a, type);
      case Opcode::pack: return packed_half(a, static_cast<Sample>(instruction.immediate));
      case Opcode::unpack: return unpacked_half(a, static_cast<Sample>(instruction.immediate));
      case Opcode::real:
        return real_function(static_cast<math::Function>(instruction.immediate), a, b, c);
      default:
        return type == Sample::f32 ? on_floats(instruction, a, b, c)
                                   : on_integers(instruction, a, b, c);
    }
  }

  const Recipe& recipe_;
  VectorBuilder builder_;
  std::vector<Lanes> values_;
  int phase_ = 0;
};

}  // namespace

bool can_compile(const Instruction& instruction, Sample operand_type) {
  switch (instruction.opcode) {
    case Opcode::fetch:
      return instruction.reach == math::Reach::absolute &&
             instruction.edge == math::Edge::replicate &&
             (instruction.type == Sample::f32 || instruction.type == Sample::u8) &&
             instruction.immediate != presence_slot && instruction.operands[0] != no_value &&
             instruction.operands[1] != no_value;
    case Opcode::premultiply: return instruction.type != Sample::s16;
    case Opcode::unpremultiply: return sample_bytes(instruction.type) != 2;
    case Opcode::convert:
      return instruction.type == Sample::f32 || operand_type == Sample::f32 ||
             (instruction.type == Sample::s16 && operand_type == Sample::u8) ||
             (instruction.type == Sample::u8 && operand_type == Sample::u16);
    case Opcode::real: return has_real_function(static_cast<math::Function>(instruction.immediate));
    default: return instruction.opcode >= Opcode::lookup && instruction.opcode != Opcode::average;
  }
}

bool can_pack(const Instruction& instruction) {
  const bool is_unsigned = instruction.type == Sample::u8 || instruction.type == Sample::u16;
  switch (instruction.opcode) {
    case Opcode::input:
    case Opcode::number:
    case Opcode::subtract:
    case Opcode::distance:
    case Opcode::above: return is_unsigned;
    case Opcode::lookup: return instruction.picture == in_numbers;
    default: return false;
  }
}

VectorCode lower(const Recipe& recipe) {
  return Lowerer(recipe).run();
}

}  // namespace pixfuse::detail::cpu::jit
