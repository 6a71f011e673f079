#include "cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/format.hpp"
#include "core/view.hpp"
#include "cpu/strip.hpp"

namespace pixfuse::detail::cpu {
namespace {

// Small enough that a usual program's registers stay in the first-level cache. A program of one
// step, with no channels to split or merge, has few to keep there.
constexpr std::size_t usual_block_bytes = 2048;
constexpr std::size_t streaming_block_bytes = 8192;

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

}  // namespace

Interpreter::Side::Side(const View* pixels) {
  if (pixels == nullptr) return;
  view = *pixels;
  dense = is_dense(view);
  is_sample_array = cpu::is_sample_array(view);
  has_interleaved_slots = plane_count(view) < channel_count(view.format);
}

Interpreter::Interpreter(const Program& program, const View& source, const View* target,
                         const View* other)
    : program_(program), source_(&source), target_(target) {
  if (other != nullptr) {
    other_.emplace(other);
  } else if (source_.is_sample_array && target_.is_sample_array) {
    if (const auto each = program_for_each_sample(program, channel_count(source.format))) {
      work_on_samples(*each);
    } else if (source_.has_interleaved_slots && target_.has_interleaved_slots &&
               !overlap(source, target_.view)) {
      shuffle_ = Shuffle::of(program, source.format);
    }
  }
  if (source_.is_sample_array) find_leading_mix();
  const Opcode last = program_.code.back().opcode;
  writes_directly_ = target_.is_sample_array && !target_.has_interleaved_slots &&
                     last != Opcode::input && last != Opcode::other && last != Opcode::constant;

  const bool streams = (writes_directly_ || target == nullptr) && program_.code.size() <= 4 &&
                       (leading_mix_ != no_value || !source_.has_interleaved_slots);
  const std::size_t block_bytes = streams ? streaming_block_bytes : usual_block_bytes;
  block_pixels_ = block_bytes / widest_sample_bytes(program_, source.format);
  memory_ = Buffer(((other_ ? 3 : 2) * source_.slots.size() + program_.code.size()) * block_bytes);
  std::byte* next = memory_.data();
  const auto take = [&](std::size_t blocks) {
    return std::exchange(next, next + blocks * block_bytes);
  };
  staging_ = take(source_.slots.size());
  for (std::byte*& slot : source_.slots) slot = take(1);
  if (other_) {
    for (std::byte*& slot : other_->slots) slot = take(1);
  }
  for (const Instruction& instruction : program_.code) {
    registers_.push_back(take(1));
    if (instruction.opcode == Opcode::constant) {
      execute(instruction, instruction.type, {}, block_pixels_, registers_.back());
    }
  }
}

void Interpreter::work_on_samples(const Program& each_sample) {
  program_ = each_sample;
  items_per_pixel_ = channel_count(source_.view.format);
  for (Side* const side : {&source_, &target_}) {
    side->view.format = {Channels::gray, side->view.format.sample};
    side->view.planes[0].pixel_stride_bytes = pixel_bytes(side->view.format);
    side->has_interleaved_slots = false;
  }
}

void Interpreter::find_leading_mix() {
  const auto is_input = [&](Value value) {
    return value != no_value && program_.code[value].opcode == Opcode::input;
  };
  const auto reads_input = [&](const Instruction& instruction) {
    return std::ranges::any_of(instruction.operands, is_input);
  };
  if (channel_count(source_.view.format) < 3 || std::ranges::any_of(program_.outputs, is_input) ||
      std::ranges::count_if(program_.code, reads_input) != 1) {
    return;
  }
  const auto reader = std::ranges::find_if(program_.code, reads_input);
  if (const auto weights = weights_by_slot(program_, *reader); weights && (*weights)[3] == 0) {
    leading_mix_ = static_cast<Value>(reader - program_.code.begin());
    std::copy_n(weights->begin(), leading_weights_.size(), leading_weights_.begin());
  }
}

void Interpreter::run(Position from, Position to, std::int64_t count, std::int64_t other_y) {
  from.x *= items_per_pixel_;
  to.x *= items_per_pixel_;
  count *= items_per_pixel_;
  if (program_.is_identity && source_.is_sample_array && target_.is_sample_array) {
    std::memmove(sample_address(target_.view, to.x, to.y, 0),
                 sample_address(source_.view, from.x, from.y, 0),
                 count * pixel_bytes(source_.view.format));
    return;
  }
  if (shuffle_) {
    return shuffle_->run(sample_address(source_.view, from.x, from.y, 0), count,
                         sample_address(target_.view, to.x, to.y, 0));
  }
  const auto block = static_cast<std::int64_t>(block_pixels_);
  for (std::int64_t done = 0; done < count; done += block) {
    const auto length = static_cast<std::size_t>(std::min(block, count - done));
    if (writes_directly_) registers_.back() = sample_address(target_.view, to.x + done, to.y, 0);
    const Arrays outputs = evaluate({from.x + done, from.y}, other_y, length);
    if (!writes_directly_) store(outputs, {to.x + done, to.y}, length);
  }
}

Arrays Interpreter::evaluate(Position from, std::int64_t other_y, std::size_t count) {
  const Arrays inputs = leading_mix_ == no_value ? load(source_, from, count) : Arrays{};
  const Arrays others = other_ ? load(*other_, {from.x, other_y}, count) : Arrays{};
  for (Value i = 0; i < std::ssize(program_.code); ++i) {
    const Instruction& instruction = program_.code[i];
    if (i == leading_mix_) {
      mix_pixels(sample_address(source_.view, from.x, from.y, 0),
                 channel_count(source_.view.format), leading_weights_, count, registers_[i]);
    } else if (instruction.opcode == Opcode::input) {
      registers_[i] = inputs[instruction.immediate];
    } else if (instruction.opcode == Opcode::other) {
      registers_[i] = others[instruction.immediate];
    } else if (instruction.opcode != Opcode::constant) {
      Arrays operands{};
      for (std::size_t k = 0; k < instruction.operands.size(); ++k) {
        if (instruction.operands[k] != no_value) operands[k] = registers_[instruction.operands[k]];
      }
      execute(instruction, program_.code[instruction.operands[0]].type, operands, count,
              registers_[i]);
    }
  }
  Arrays outputs{};
  std::ranges::transform(program_.outputs, outputs.begin(),
                         [&](Value value) { return registers_[value]; });
  return outputs;
}

Arrays Interpreter::load(const Side& side, Position from, std::size_t count) {
  const View& view = side.view;
  std::byte* first = sample_address(view, from.x, from.y, 0);
  if (side.dense && side.has_interleaved_slots) {
    if (!side.is_sample_array) {
      std::memcpy(staging_, first, count * pixel_bytes(view.format));
      first = staging_;
    }
    deinterleave(first, view.format, count, side.slots);
    return side.slots;
  }
  if (side.is_sample_array) return {first};
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    copy_samples(sample_address(view, from.x, from.y, slot), pixel_stride(view, slot),
                 side.slots[slot], sample_bytes(view.format.sample), view.format.sample, count);
  }
  return side.slots;
}

void Interpreter::store(const Arrays& slots, Position to, std::size_t count) {
  const View& view = target_.view;
  if (target_.dense && target_.has_interleaved_slots) {
    std::byte* const first = sample_address(view, to.x, to.y, 0);
    interleave(slots, view.format, count, target_.is_sample_array ? first : staging_);
    if (!target_.is_sample_array) std::memcpy(first, staging_, count * pixel_bytes(view.format));
    return;
  }
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    copy_samples(slots[slot], sample_bytes(view.format.sample),
                 sample_address(view, to.x, to.y, slot), pixel_stride(view, slot),
                 view.format.sample, count);
  }
}

}  // namespace pixfuse::detail::cpu
