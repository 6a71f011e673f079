// Divides a pixel program between the interpreter and machine code. The interpreter keeps the
// uniform values, and each instruction that has no machine code, with all that it depends on.

#include <algorithm>

#include "backend/cpu/pixel/program_setup.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu {
namespace {

class PartCompiler {
  using Stream = CompiledPart::Stream;
  using Number = CompiledPart::Number;

 public:
  PartCompiler(const ProgramSetup& setup, std::vector<bool>& has_block)
      : setup_(setup),
        code_(setup.program.code),
        has_block_(has_block),
        renamed_(code_.size(), no_value) {}

  std::optional<CompiledPart> run() {
    find_interpreted();
    if (!is_worth_it()) return std::nullopt;
    recipe_.vector_bytes = setup_.key.vector_bytes;
    if (setup_.keeps_last) {
      recipe_.kept_period = setup_.items_per_pixel;
      access_for(side_stream(Stream::Kind::source, setup_.sides.source, 0), 0);
    }
    if (!setup_.by_slot.empty() && setup_.items_per_pixel == 3) recipe_.phases = 3;
    for (Value i = 0; i < std::ssize(code_); ++i) {
      if (!has_block_[i] && !setup_.is_uniform[i]) renamed_[i] = append(compiled(i));
    }
    add_outputs();
    recipe_.is_packed = part_.is_packed = setup_.by_slot.empty() && can_pack_all();
    recipe_.number_count = static_cast<int>(part_.numbers.size());
    if (!suits_samples() || std::ssize(part_.streams) > jit::Routine::most_streams)
      return std::nullopt;
    part_.routine = jit::Routine::of(recipe_);
    if (!part_.routine) return std::nullopt;
    return std::move(part_);
  }

 private:
  static bool is_read(const Instruction& instruction) {
    return instruction.opcode == Opcode::input || instruction.opcode == Opcode::other;
  }

  [[nodiscard]] const SideLayout& side_of(const Instruction& read) const {
    return read.opcode == Opcode::input ? setup_.sides.source : setup_.sides.other;
  }

  [[nodiscard]] bool can_compile(const Instruction& instruction) const {
    if (is_read(instruction)) {
      const SideLayout& side = side_of(instruction);
      const std::ptrdiff_t stride = side.strides_bytes[instruction.immediate];
      return jit::is_usable_stride(stride) &&
             stride >=
                 (side.is_planar ? sample_bytes(side.format.sample) : pixel_bytes(side.format));
    }
    const Value first = instruction.operands[0];
    if (first == no_value) return false;
    // The interpreter looks bytes up far faster than a gather does, if it has them at hand.
    if (instruction.opcode == Opcode::lookup)
      return holds_lookups_ || (!is_read(code_[first]) && !has_block_[first]);
    return jit::can_compile(instruction, code_[first].type) &&
           (instruction.opcode != Opcode::fetch || setup_.key.has_plain_tables);
  }

  void find_interpreted() {
    has_block_.assign(code_.size(), false);
    std::vector<Value> refused;
    for (Value i = 0; i < std::ssize(code_); ++i) {
      has_block_[i] = !setup_.is_uniform[i] && !can_compile(code_[i]);
      if (has_block_[i]) refused.push_back(i);
    }
    has_block_ = needed_by(code_, refused);
  }

  // The interpreter splits and merges channels in narrower lanes, so it is the better at that
  // alone.
  [[nodiscard]] bool is_worth_it() const {
    bool has_blocks = false;
    for (std::size_t i = 0; i < code_.size(); ++i) {
      if (!has_block_[i] && !setup_.is_uniform[i] && !is_read(code_[i])) return true;
      has_blocks = has_blocks || has_block_[i];
    }
    const Layouts& sides = setup_.sides;
    return !has_blocks && sides.target.dense &&
           (!sides.source.dense ||
            (sides.source.has_interleaved_slots() && sides.target.has_interleaved_slots()));
  }

  // Whether the recipe can tell a `SampleProgram`'s slots apart, and gains by that. Working on a
  // sample that is then copied costs more than parting the channels, unless the work is light.
  [[nodiscard]] bool suits_samples() const {
    constexpr int most_light_cost = 16;
    if (setup_.by_slot.empty() && !setup_.keeps_last) return true;
    if (std::ranges::count(has_block_, true) > 0) return false;
    if (!setup_.keeps_last) return true;
    int cost = 0;
    for (const Instruction& instruction : recipe_.code) cost += instruction.cost();
    const Format format = setup_.sides.source.format;
    return format == setup_.sides.target.format &&
           (recipe_.is_packed || (format.sample != Sample::u8 && cost <= most_light_cost));
  }

  Value append(const Instruction& instruction) {
    recipe_.code.push_back(instruction);
    return static_cast<Value>(recipe_.code.size()) - 1;
  }

  int add_number(Number::Kind kind, Value value, int phase = 0) {
    part_.numbers.push_back({kind, value, phase});
    return static_cast<int>(part_.numbers.size()) - 1;
  }

  int stream_for(const Stream& stream) {
    const auto found = std::ranges::find_if(part_.streams, [&](const Stream& known) {
      return known.kind == stream.kind && known.index == stream.index;
    });
    const auto index = static_cast<int>(found - part_.streams.begin());
    if (found == part_.streams.end()) part_.streams.push_back(stream);
    return index;
  }

  int side_stream(Stream::Kind kind, const SideLayout& side, int slot) {
    return stream_for(
        {kind, side.is_planar ? slot : 0, static_cast<int>(side.strides_bytes[slot]),
         side.is_planar ? sample_bytes(side.format.sample) : pixel_bytes(side.format)});
  }

  int access_for(int stream, int offset_bytes) {
    recipe_.accesses.push_back({stream, part_.streams[stream].stride_bytes, offset_bytes});
    return static_cast<int>(recipe_.accesses.size()) - 1;
  }

  // The recipe's name for a value. One that the interpreter computes is read at its first use.
  Value in_recipe(Value value) {
    if (renamed_[value] != no_value) return renamed_[value];
    const Sample type = code_[value].type;
    const int size = sample_bytes(type);
    Instruction read{setup_.is_uniform[value] ? Opcode::number : Opcode::input, type};
    if (setup_.by_slot.contains(value)) {
      read.immediate = add_number(Number::Kind::by_slot, value);
      read.weights[0] = 1;
      for (int phase = 1; phase < recipe_.phases; ++phase)
        add_number(Number::Kind::by_slot, value, phase);
    } else {
      read.immediate = setup_.is_uniform[value]
                           ? add_number(Number::Kind::uniform, value)
                           : access_for(stream_for({Stream::Kind::block, value, size, size}), 0);
    }
    return renamed_[value] = append(read);
  }

  Instruction compiled(Value value) {
    Instruction instruction = code_[value];
    for (Value& operand : instruction.operands) {
      if (operand != no_value) operand = in_recipe(operand);
    }
    if (is_read(instruction)) {
      const SideLayout& side = side_of(instruction);
      const int slot = instruction.immediate;
      const auto kind =
          instruction.opcode == Opcode::input ? Stream::Kind::source : Stream::Kind::other;
      return {.opcode = Opcode::input,
              .type = instruction.type,
              .immediate = access_for(side_stream(kind, side, slot),
                                      side.is_planar ? 0 : slot * sample_bytes(instruction.type))};
    }
    if (instruction.opcode == Opcode::above) {
      instruction.immediate = add_number(Number::Kind::level, value);
      add_number(Number::Kind::can_pass, value);
    } else if (instruction.opcode == Opcode::lookup && holds_lookups_) {
      instruction.picture = jit::in_numbers;
      instruction.immediate = add_number(Number::Kind::lookup, value);
      for (int quarter = 1; quarter < 4; ++quarter) add_number(Number::Kind::rest_of_lookup, value);
    } else if (instruction.opcode == Opcode::lookup) {
      instruction.picture = stream_for({Stream::Kind::lookup, instruction.immediate});
    } else if (instruction.opcode == Opcode::fetch) {
      // All fetches of one word of one picture's pixels share a stream, and their numbers.
      const bool is_of_bytes = instruction.type == Sample::u8;
      const auto is_alike = [&](const Instruction& earlier) {
        return earlier.opcode == Opcode::fetch && earlier.picture == instruction.picture &&
               (is_of_bytes || earlier.immediate == instruction.immediate);
      };
      const auto first = static_cast<Value>(std::ranges::find_if(code_, is_alike) - code_.begin());
      instruction.picture = stream_for({Stream::Kind::fetched, first});
      if (is_of_bytes) instruction.weights[0] = instruction.immediate;
      const auto known = std::ranges::find_if(part_.numbers, [&](const Number& number) {
        return number.kind == Number::Kind::last_column && number.value == first;
      });
      instruction.immediate = static_cast<int>(known - part_.numbers.begin());
      if (known != part_.numbers.end()) return instruction;
      for (const auto kind : {Number::Kind::last_column, Number::Kind::last_row,
                              Number::Kind::column_stride, Number::Kind::row_stride})
        add_number(kind, first);
    }
    return instruction;
  }

  void add_outputs() {
    const SideLayout& target = setup_.sides.target;
    part_.writes_target = target.dense;
    for (int slot = 0; slot < std::ssize(setup_.program.outputs); ++slot) {
      const Value value = in_recipe(setup_.program.outputs[slot]);
      const int size = sample_bytes(recipe_.code[value].type);
      const int stream = part_.writes_target
                             ? side_stream(Stream::Kind::target, target, slot)
                             : stream_for({Stream::Kind::result_block, slot, size, size});
      if (recipe_.outputs.empty() || recipe_.outputs.back().stream != stream)
        recipe_.outputs.push_back({stream, {}});
      recipe_.outputs.back().values.push_back(value);
    }
  }

  [[nodiscard]] bool can_pack_all() const {
    const Sample type = recipe_.code[0].type;
    return std::ranges::all_of(
               recipe_.code,
               [&](const Instruction& own) { return own.type == type && jit::can_pack(own); }) &&
           std::ranges::all_of(part_.streams, [&](const Stream& own) {
             return own.stride_bytes == sample_bytes(type);
           });
  }

  const ProgramSetup& setup_;
  const std::vector<Instruction>& code_;
  std::vector<bool>& has_block_;
  std::vector<Value> renamed_;
  bool holds_lookups_ = setup_.key.vector_bytes == 64 && jit::has_byte_permutes();
  jit::Recipe recipe_;
  CompiledPart part_;
};

}  // namespace

std::optional<CompiledPart> compile_part(const ProgramSetup& setup, std::vector<bool>& has_block) {
  return PartCompiler(setup, has_block).run();
}

}  // namespace pixfuse::detail::cpu
