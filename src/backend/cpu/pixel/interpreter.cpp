#include "backend/cpu/pixel/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backend/cpu/jit/vector_code.hpp"
#include "backend/cpu/pixel/fetch.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cpu {
namespace {

void copy_samples(const std::byte* from, std::ptrdiff_t from_step, std::byte* to,
                  std::ptrdiff_t to_step, Sample sample, std::size_t count) {
  visit_sample(sample, [&]<class T>(T) {
    if (from_step == sizeof(T) && to_step == sizeof(T)) {
      std::memmove(to, from, count * sizeof(T));
      return;
    }
    for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i) {
      std::memcpy(to + i * to_step, from + i * from_step, sizeof(T));
    }
  });
}

}  // namespace

Interpreter::Interpreter(const Program& program, const BoundStage& bound, const View& source,
                         const View* target)
    : setup_(ProgramSetup::of(program, {program, bound, source, target})),
      bound_(bound),
      source_(source) {
  const ProgramSetup& setup = *setup_;
  if (target != nullptr) target_ = *target;
  if (bound.other) other_ = *bound.other;
  for (View* const view : {&source_, &target_, &other_}) {
    if (setup.items_per_pixel == 1) break;
    view->format = {Channels::gray, view->format.sample};
    view->planes[0].pixel_stride_bytes = pixel_bytes(view->format);
  }
  if (only_copies()) return;

  const std::size_t size = setup.program.code.size();
  const std::size_t blocks_bytes = round_up(setup.block_count * setup.block_bytes, sizeof(void*));
  memory_ = Buffer(blocks_bytes + size * sizeof(void*));
  values_ = {reinterpret_cast<std::byte**>(memory_.data() + blocks_bytes), size};
  for (Value i = 0; i < std::ssize(values_); ++i) {
    values_[i] = block(setup.places[i]);
    if (setup.is_uniform[i]) compute(i, {}, setup.has_block[i] ? setup.block_pixels : 1);
  }
  if (!setup.compiled) return;
  runner_.emplace(*setup.compiled);
  using Kind = CompiledPart::Number::Kind;
  for (std::size_t i = 0; i < setup.compiled->numbers.size(); ++i) {
    const CompiledPart::Number& number = setup.compiled->numbers[i];
    const Instruction& instruction = setup.program.code[number.value];
    if (number.kind == Kind::lookup) {
      runner_->set_numbers(i, std::as_bytes(std::span(bound.lookups[instruction.immediate])));
    } else if (number.kind == Kind::by_slot) {
      set_numbers_by_slot(i, number);
    } else if (number.kind != Kind::rest_of_lookup) {
      runner_->set_number(i, number_for(number),
                          setup.compiled->is_packed ? sample_bytes(instruction.type) : 4);
    }
  }
}

void Interpreter::set_numbers_by_slot(std::size_t index, const CompiledPart::Number& number) {
  const int slots = setup_->items_per_pixel;
  const int lanes = setup_->key.vector_bytes / 4;
  const std::array<Value, 4>& values = setup_->by_slot.at(number.value);
  std::array<std::int32_t, jit::most_vector_bytes / 4> words{};
  for (int i = 0; i < lanes; ++i) {
    words[i] = i >= slots ? words[i - slots]
                          : number_for({CompiledPart::Number::Kind::uniform,
                                        values[(number.phase * lanes + i) % slots]});
  }
  runner_->set_numbers(index, std::as_bytes(std::span(words)));
}

bool Interpreter::only_copies() const {
  const Layouts& sides = setup_->sides;
  return setup_->program.is_identity && sides.target.is_sample_array &&
         (sides.source.is_sample_array || (sides.source.mirrored && plane_count(source_) == 1));
}

Arrays Interpreter::slots_from(std::size_t place) const {
  return {block(place), block(place + 1), block(place + 2), block(place + 3)};
}

std::int32_t Interpreter::number_for(const CompiledPart::Number& number) const {
  using Kind = CompiledPart::Number::Kind;
  const Instruction& instruction = setup_->program.code[number.value];
  const auto level = [&] { return bound_.numbers[instruction.immediate]; };
  const auto table = [&]() -> const View& { return bound_.fetched[instruction.picture]; };
  switch (number.kind) {
    case Kind::level:
      if (!setup_->compiled->is_packed) return level();
      return static_cast<std::int32_t>(
          std::clamp(level() + 1.0, 0.0, full_scale(instruction.type)));
    case Kind::can_pass: return level() < full_scale(instruction.type) ? -1 : 0;
    case Kind::last_column: return encode_immediate(table().width - 1, Sample::f32);
    case Kind::last_row: return encode_immediate(table().height - 1, Sample::f32);
    case Kind::column_stride:
      return static_cast<std::int32_t>(table().planes[0].pixel_stride_bytes);
    case Kind::row_stride: return static_cast<std::int32_t>(table().planes[0].row_stride_bytes);
    default:
      return visit_sample(instruction.type, [&]<class T>(T) {
        return math::to_bits(math::Wide<T>{*reinterpret_cast<const T*>(values_[number.value])});
      });
  }
}

void Interpreter::run(Position from, Position to, std::int64_t count, std::int64_t image_y) {
  const ProgramSetup& setup = *setup_;
  from.x *= setup.items_per_pixel;
  to.x *= setup.items_per_pixel;
  count *= setup.items_per_pixel;
  if (values_.empty() || setup.shuffle) {
    const std::byte* const first = sample_address(source_, from.x, from.y, 0);
    std::byte* const result = sample_address(target_, to.x, to.y, 0);
    if (setup.shuffle) return setup.shuffle->run(first, count, result);
    if (!setup.sides.source.is_sample_array)
      return copy_mirrored(first, pixel_bytes(source_.format), count, result);
    std::memmove(result, first, count * pixel_bytes(source_.format));
    return;
  }
  if (!setup.uses_blocks) return run_compiled(from, to, image_y, count);
  const auto most = static_cast<std::int64_t>(setup.block_pixels);
  for (std::int64_t done = 0; done < count; done += most) {
    const auto length = static_cast<std::size_t>(std::min(most, count - done));
    const Position own{from.x + done, from.y};
    const Position place{to.x + done, to.y};
    if (setup.writes_directly) values_.back() = sample_address(target_, place.x, place.y, 0);
    if (setup.writes_directly || (setup.compiled && setup.compiled->writes_target)) {
      interpret(own, image_y, length);
      if (setup.compiled) run_compiled(own, place, image_y, length);
    } else {
      store(evaluate(own, image_y, length), place, length);
    }
  }
}

Arrays Interpreter::evaluate(Position from, std::int64_t image_y, std::size_t count) {
  interpret(from, image_y, count);
  if (runner_) {
    run_compiled(from, {}, image_y, count);
    return slots_from(ProgramSetup::result_slots);
  }
  Arrays outputs{};
  std::ranges::transform(setup_->program.outputs, outputs.begin(),
                         [&](Value value) { return values_[value]; });
  return outputs;
}

void Interpreter::run_compiled(Position from, Position to, std::int64_t image_y,
                               std::size_t count) {
  using Kind = CompiledPart::Stream::Kind;
  const auto start_of = [&](const CompiledPart::Stream& stream) -> const void* {
    switch (stream.kind) {
      case Kind::source: return sample_address(source_, from.x, from.y, stream.index);
      case Kind::other:
        return sample_address(other_, from.x, bound_.other->row(static_cast<std::int32_t>(image_y)),
                              stream.index);
      case Kind::target: return sample_address(target_, to.x, to.y, stream.index);
      case Kind::block: return values_[stream.index];
      case Kind::result_block: return block(ProgramSetup::result_slots + stream.index);
      case Kind::lookup: return bound_.lookups[stream.index].data();
      default:
        const Instruction& read = setup_->program.code[stream.index];
        return sample_address(bound_.fetched[read.picture], 0, 0,
                              read.type == Sample::u8 ? 0 : read.immediate);
    }
  };
  for (std::size_t i = 0; const CompiledPart::Stream& stream : setup_->compiled->streams)
    runner_->set_stream(i++, start_of(stream));
  runner_->run(count);
}

void Interpreter::interpret(Position from, std::int64_t image_y, std::size_t count) {
  const ProgramSetup& setup = *setup_;
  Arrays inputs{};
  Arrays others{};
  if (setup.loads_source)
    inputs = load(source_, setup.sides.source, from, count, slots_from(ProgramSetup::source_slots));
  if (setup.loads_other) {
    others = load(other_, setup.sides.other,
                  {from.x, bound_.other->row(static_cast<std::int32_t>(image_y))}, count,
                  slots_from(ProgramSetup::other_slots));
  }
  for (Value i = 0; i < std::ssize(values_); ++i) {
    if (!setup.has_block[i] || setup.is_uniform[i]) continue;
    const Instruction& instruction = setup.program.code[i];
    if (i == setup.leading_mix) {
      mix_pixels(sample_address(source_, from.x, from.y, 0), channel_count(source_.format),
                 setup.leading_weights, count, values_[i]);
    } else if (instruction.opcode == Opcode::input) {
      values_[i] = inputs[instruction.immediate];
    } else if (instruction.opcode == Opcode::other) {
      values_[i] = others[instruction.immediate];
    } else {
      compute(i, {from.x, image_y}, count);
    }
  }
}

void Interpreter::compute(Value value, Position at, std::size_t count) {
  const Program& program = setup_->program;
  Instruction instruction = program.code[value];
  if (instruction.takes_run_time_number())
    instruction.immediate = bound_.numbers[instruction.immediate];
  Arrays operands{};
  bool are_uniform = true;
  Sample operand_type = instruction.type;
  for (std::size_t k = 0; k < instruction.operands.size(); ++k) {
    const Value operand = instruction.operands[k];
    if (operand == no_value) continue;
    operands[k] = values_[operand];
    are_uniform = are_uniform && setup_->is_uniform[operand];
    operand_type = program.code[operand].type;
  }
  std::byte* const result = values_[value];
  const auto floats = [](std::byte* bytes) { return reinterpret_cast<float*>(bytes); };
  const auto fill = [&](std::int64_t number) {
    std::fill_n(floats(result), count, static_cast<float>(number));
  };
  switch (instruction.opcode) {
    case Opcode::x:
    case Opcode::y: return find_positions(instruction.opcode, at, count, floats(result));
    case Opcode::width: return fill(bound_.whole_domain.width);
    case Opcode::height: return fill(bound_.whole_domain.height);
    case Opcode::lookup:
      return look_up(bound_.lookups[instruction.immediate], operands[0], count, result);
    case Opcode::fetch:
      // A block that reads its neighbours lies in one row. In any other, the column means nothing.
      return fetch({instruction, bound_.fetched[instruction.picture],
                    instruction.reach != math::Reach::absolute
                        ? static_cast<int>(at.x + bound_.domain.columns.begin)
                        : 0,
                    static_cast<int>(at.y + bound_.domain.rows.begin), count, floats(operands[0]),
                    floats(operands[1]), are_uniform},
                   result);
    default: return execute(instruction, operand_type, operands, count, result);
  }
}

// A block may run on from one row to the next.
void Interpreter::find_positions(Opcode axis, Position at, std::size_t count,
                                 float* positions) const {
  const int width = source_.width;
  auto x = static_cast<int>(at.x % width);
  auto y = static_cast<int>(at.y + at.x / width + bound_.domain.rows.begin);
  for (const float* const end = positions + count; positions < end; x = 0, ++y) {
    const auto length = static_cast<int>(std::min<std::ptrdiff_t>(width - x, end - positions));
    if (axis == Opcode::y) {
      std::fill_n(positions, length, static_cast<float>(y));
    } else {
      const int first = x + bound_.domain.columns.begin;
      for (int i = 0; i < length; ++i) positions[i] = static_cast<float>(first + i);
    }
    positions += length;
  }
}

Arrays Interpreter::load(const View& view, const SideLayout& side, Position from, std::size_t count,
                         const Arrays& slots) {
  std::byte* const staging = block(ProgramSetup::staging);
  std::byte* first = sample_address(view, from.x, from.y, 0);
  if ((side.dense || side.mirrored) && side.has_interleaved_slots()) {
    if (side.mirrored) {
      copy_mirrored(first, pixel_bytes(view.format), count, staging);
      first = staging;
    } else if (!side.is_sample_array) {
      std::memcpy(staging, first, count * pixel_bytes(view.format));
      first = staging;
    }
    deinterleave(first, view.format, count, slots);
    return slots;
  }
  if (side.is_sample_array) return {first};
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    first = sample_address(view, from.x, from.y, slot);
    const int bytes = sample_bytes(view.format.sample);
    if (side.mirrored) {
      copy_mirrored(first, bytes, count, slots[slot]);
    } else {
      copy_samples(first, side.strides_bytes[slot], slots[slot], bytes, view.format.sample, count);
    }
  }
  return slots;
}

void Interpreter::store(const Arrays& slots, Position to, std::size_t count) {
  const View& view = target_;
  const SideLayout& side = setup_->sides.target;
  std::byte* const staging = block(ProgramSetup::staging);
  if (side.dense && side.has_interleaved_slots()) {
    std::byte* const first = sample_address(view, to.x, to.y, 0);
    interleave(slots, view.format, count, side.is_sample_array ? first : staging);
    if (!side.is_sample_array) std::memcpy(first, staging, count * pixel_bytes(view.format));
    return;
  }
  if (side.has_interleaved_slots()) {
    std::byte* const first = sample_address(view, to.x, to.y, 0);
    interleave(slots, view.format, count, staging);
    return visit_pixel_size(pixel_bytes(view.format), [=, step = side.strides_bytes[0]](auto size) {
      for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i)
        std::memcpy(first + i * step, staging + i * size, size);
    });
  }
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    copy_samples(slots[slot], sample_bytes(view.format.sample),
                 sample_address(view, to.x, to.y, slot), side.strides_bytes[slot],
                 view.format.sample, count);
  }
}

}  // namespace pixfuse::detail::cpu
