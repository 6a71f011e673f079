#include "cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/format.hpp"
#include "core/view.hpp"
#include "cpu/strip.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Small enough that a usual program's registers stay in the first-level cache.
constexpr std::size_t block_bytes = 1024;

std::size_t widest_sample_bytes(const Program& program, Format source) {
  int widest = sample_bytes(source.sample);
  for (const Instruction& instruction : program.code) {
    widest = std::max(widest, sample_bytes(instruction.type));
  }
  return widest;
}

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

std::ptrdiff_t pixel_stride(const View& view, int slot) {
  return view.planes[view.layout == Layout::planar ? slot : 0].pixel_stride_bytes;
}

bool has_interleaved_slots(const View& view) {
  return plane_count(view) < channel_count(view.format);
}

}  // namespace

Interpreter::Interpreter(const Program& program, const View& source, const View& target)
    : program_(program),
      source_{source, is_dense(source), is_sample_array(source)},
      target_{target, is_dense(target), is_sample_array(target)},
      block_pixels_(block_bytes / widest_sample_bytes(program, source.format)),
      memory_((2 * input_slots_.size() + program.code.size()) * block_bytes) {
  std::byte* next = memory_.data();
  const auto take = [&](std::size_t blocks) { return std::exchange(next, next + blocks * block_bytes); };
  staging_ = take(input_slots_.size());
  for (std::byte*& slot : input_slots_) slot = take(1);
  for (const Instruction& instruction : program.code) {
    registers_.push_back(take(1));
    if (instruction.opcode == Opcode::constant) {
      execute(instruction, instruction.type, {}, block_pixels_, registers_.back());
    }
  }
}

void Interpreter::run(Position from, Position to, std::int64_t count) {
  if (program_.is_identity && source_.is_sample_array && target_.is_sample_array) {
    std::memmove(sample_address(target_.view, to.x, to.y, 0),
                 sample_address(source_.view, from.x, from.y, 0),
                 count * pixel_bytes(source_.view.format));
    return;
  }
  const auto block = static_cast<std::int64_t>(block_pixels_);
  for (std::int64_t done = 0; done < count; done += block) {
    const std::size_t pixels = std::min(block, count - done);
    const Arrays inputs = load({from.x + done, from.y}, pixels);
    for (std::size_t i = 0; i < program_.code.size(); ++i) {
      const Instruction& instruction = program_.code[i];
      if (instruction.opcode == Opcode::input) {
        registers_[i] = inputs[instruction.immediate];
      } else if (instruction.opcode != Opcode::constant) {
        Arrays operands{};
        for (std::size_t k = 0; k < instruction.operands.size(); ++k) {
          if (instruction.operands[k] != no_value) operands[k] = registers_[instruction.operands[k]];
        }
        execute(instruction, program_.code[instruction.operands[0]].type, operands, pixels,
                registers_[i]);
      }
    }
    Arrays outputs{};
    std::ranges::transform(program_.outputs, outputs.begin(), [&](Value v) { return registers_[v]; });
    store(outputs, {to.x + done, to.y}, pixels);
  }
}

Arrays Interpreter::load(Position from, std::size_t count) {
  const View& view = source_.view;
  std::byte* first = sample_address(view, from.x, from.y, 0);
  if (source_.dense && has_interleaved_slots(view)) {
    if (!source_.is_sample_array) {
      std::memcpy(staging_, first, count * pixel_bytes(view.format));
      first = staging_;
    }
    deinterleave(first, view.format, count, input_slots_);
    return input_slots_;
  }
  if (source_.is_sample_array) return {first};
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    copy_samples(sample_address(view, from.x, from.y, slot), pixel_stride(view, slot),
                 input_slots_[slot], sample_bytes(view.format.sample), view.format.sample, count);
  }
  return input_slots_;
}

void Interpreter::store(const Arrays& slots, Position to, std::size_t count) {
  const View& view = target_.view;
  if (target_.dense && has_interleaved_slots(view)) {
    std::byte* const first = sample_address(view, to.x, to.y, 0);
    interleave(slots, view.format, count, target_.is_sample_array ? first : staging_);
    if (!target_.is_sample_array) std::memcpy(first, staging_, count * pixel_bytes(view.format));
    return;
  }
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    copy_samples(slots[slot], sample_bytes(view.format.sample), sample_address(view, to.x, to.y, slot),
                 pixel_stride(view, slot), view.format.sample, count);
  }
}

}  // namespace pixfuse::detail::cpu
