#include "backend/cpu/pixel/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backend/cpu/pixel/fetch.hpp"
#include "backend/cpu/strip.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cpu {
namespace {

// The size of a register. It is small enough that a usual program's registers stay in the
// first-level cache. A very short program with no channels to split or merge has few registers, and
// takes the larger, streaming size.
constexpr std::size_t usual_block_bytes = 2048;
constexpr std::size_t streaming_block_bytes = 8192;
// Up to this many registers still fit the first-level cache at twice the usual size.
constexpr std::size_t few_blocks = 10;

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
  mirrored = is_mirrored(view);
  is_sample_array = cpu::is_sample_array(view);
  has_interleaved_slots = plane_count(view) < channel_count(view.format);
}

Interpreter::Interpreter(const Program& program, const BoundStage& bound, const View& source,
                         const View* target)
    : program_(with_numbers(program, bound.numbers)),
      bound_(bound),
      reads_source_(program.has(Opcode::input)),
      source_(&source),
      target_(target) {
  if (program.has(Opcode::other)) other_.emplace(&bound.other.value());
  const bool other_is_alike =
      !other_ || (other_->is_sample_array &&
                  channel_count(other_->view.format) == channel_count(source.format));
  if (source_.is_sample_array && target_.is_sample_array && other_is_alike) {
    if (const auto each = program_for_each_sample(program_, channel_count(source.format))) {
      work_on_samples(*each);
    } else if (source_.has_interleaved_slots && target_.has_interleaved_slots &&
               !overlap(source, target_.view)) {
      shuffle_ = Shuffle::of(program_, source.format);
    }
  }
  if (source_.is_sample_array) find_leading_mix();
  uniform_ = uniform_in(program_.code);
  const Opcode last = program_.code.back().opcode;
  writes_directly_ = target_.is_sample_array && !target_.has_interleaved_slots &&
                     last != Opcode::input && last != Opcode::other && !uniform_.back();

  const bool streams = (writes_directly_ || target == nullptr) && program_.code.size() <= 4 &&
                       (leading_mix_ != no_value || !source_.has_interleaved_slots);
  assign_registers(streams);
  for (Value i = 0; i < std::ssize(program_.code); ++i) {
    if (uniform_[i]) compute(i, {}, block_pixels_);
  }
}

// Gives each instruction a block of memory for its result. A block is reused once its value has
// been read for the last time.
void Interpreter::assign_registers(bool streams) {
  const auto size = static_cast<Value>(program_.code.size());
  std::vector<Value> last_use(size, size);
  for (Value i = 0; i < size; ++i) {
    for (const Value operand : program_.code[i].operands) {
      if (operand != no_value) last_use[operand] = i;
    }
  }
  for (const Value output : program_.outputs) last_use[output] = size;

  const std::size_t slots = source_.slots.size();
  std::size_t blocks = (other_ ? 3 : 2) * slots;
  std::vector<std::size_t> places(size);
  std::vector<std::size_t> spare;
  for (Value i = 0; i < size; ++i) {
    if (spare.empty() || uniform_[i]) spare.push_back(blocks++);
    places[i] = spare.back();
    spare.pop_back();
    for (const Value operand : program_.code[i].operands) {
      if (operand == no_value || uniform_[operand] || last_use[operand] != i) continue;
      spare.push_back(places[operand]);
      last_use[operand] = size;
    }
  }

  const std::size_t block_bytes = streams                ? streaming_block_bytes
                                  : blocks <= few_blocks ? 2 * usual_block_bytes
                                                         : usual_block_bytes;
  block_pixels_ = block_bytes / widest_sample_bytes(program_, source_.view.format);
  memory_ = Buffer(blocks * block_bytes);
  const auto block = [&](std::size_t place) { return memory_.data() + place * block_bytes; };
  staging_ = block(0);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    source_.slots[slot] = block(slots + slot);
    if (other_) other_->slots[slot] = block(2 * slots + slot);
  }
  for (const std::size_t place : places) registers_.push_back(block(place));
}

void Interpreter::work_on_samples(const Program& each_sample) {
  program_ = each_sample;
  items_per_pixel_ = channel_count(source_.view.format);
  for (Side* const side : {&source_, &target_, other_ ? &*other_ : &source_}) {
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

void Interpreter::run(Position from, Position to, std::int64_t count, std::int64_t image_y) {
  from.x *= items_per_pixel_;
  to.x *= items_per_pixel_;
  count *= items_per_pixel_;
  if (program_.is_identity && source_.is_sample_array && target_.is_sample_array) {
    std::memmove(sample_address(target_.view, to.x, to.y, 0),
                 sample_address(source_.view, from.x, from.y, 0),
                 count * pixel_bytes(source_.view.format));
    return;
  }
  if (program_.is_identity && source_.mirrored && plane_count(source_.view) == 1 &&
      target_.is_sample_array) {
    return copy_mirrored(sample_address(source_.view, from.x, from.y, 0),
                         pixel_bytes(source_.view.format), count,
                         sample_address(target_.view, to.x, to.y, 0));
  }
  if (shuffle_) {
    return shuffle_->run(sample_address(source_.view, from.x, from.y, 0), count,
                         sample_address(target_.view, to.x, to.y, 0));
  }
  const auto block = static_cast<std::int64_t>(block_pixels_);
  for (std::int64_t done = 0; done < count; done += block) {
    const auto length = static_cast<std::size_t>(std::min(block, count - done));
    if (writes_directly_) registers_.back() = sample_address(target_.view, to.x + done, to.y, 0);
    const Arrays outputs = evaluate({from.x + done, from.y}, image_y, length);
    if (!writes_directly_) store(outputs, {to.x + done, to.y}, length);
  }
}

Arrays Interpreter::evaluate(Position from, std::int64_t image_y, std::size_t count) {
  const Arrays inputs =
      reads_source_ && leading_mix_ == no_value ? load(source_, from, count) : Arrays{};
  const Arrays others =
      other_ ? load(*other_, {from.x, bound_.other->row(static_cast<std::int32_t>(image_y))}, count)
             : Arrays{};
  for (Value i = 0; i < std::ssize(program_.code); ++i) {
    const Instruction& instruction = program_.code[i];
    if (i == leading_mix_) {
      mix_pixels(sample_address(source_.view, from.x, from.y, 0),
                 channel_count(source_.view.format), leading_weights_, count, registers_[i]);
    } else if (instruction.opcode == Opcode::input) {
      registers_[i] = inputs[instruction.immediate];
    } else if (instruction.opcode == Opcode::other) {
      registers_[i] = others[instruction.immediate];
    } else if (!uniform_[i]) {
      compute(i, {from.x, image_y}, count);
    }
  }
  Arrays outputs{};
  std::ranges::transform(program_.outputs, outputs.begin(),
                         [&](Value value) { return registers_[value]; });
  return outputs;
}

void Interpreter::compute(Value value, Position at, std::size_t count) {
  const Instruction& instruction = program_.code[value];
  Arrays operands{};
  bool are_uniform = true;
  Sample operand_type = instruction.type;
  for (std::size_t k = 0; k < instruction.operands.size(); ++k) {
    const Value operand = instruction.operands[k];
    if (operand == no_value) continue;
    operands[k] = registers_[operand];
    are_uniform = are_uniform && uniform_[operand];
    operand_type = program_.code[operand].type;
  }
  std::byte* const result = registers_[value];
  const auto floats = [](std::byte* bytes) { return reinterpret_cast<float*>(bytes); };
  const auto fill = [&](std::int64_t number) {
    std::fill_n(floats(result), count, static_cast<float>(number));
  };
  const auto x = static_cast<int>(at.x + bound_.domain.columns.begin);
  const auto y = static_cast<int>(at.y + bound_.domain.rows.begin);
  switch (instruction.opcode) {
    case Opcode::x:
      for (int i = 0; i < static_cast<int>(count); ++i)
        floats(result)[i] = static_cast<float>(x + i);
      return;
    case Opcode::y: return fill(y);
    case Opcode::width: return fill(bound_.whole_domain.width);
    case Opcode::height: return fill(bound_.whole_domain.height);
    case Opcode::lookup:
      return look_up(bound_.lookups[instruction.immediate], operands[0], count, result);
    case Opcode::fetch:
      // A block may span several rows unless the program reads its position, and `x` then means
      // nothing.
      return fetch(
          {instruction, bound_.fetched[instruction.picture], program_.reads_position ? x : 0, y,
           count, floats(operands[0]), floats(operands[1]), are_uniform},
          result);
    default: return execute(instruction, operand_type, operands, count, result);
  }
}

Arrays Interpreter::load(const Side& side, Position from, std::size_t count) {
  const View& view = side.view;
  std::byte* first = sample_address(view, from.x, from.y, 0);
  if ((side.dense || side.mirrored) && side.has_interleaved_slots) {
    if (side.mirrored) {
      copy_mirrored(first, pixel_bytes(view.format), count, staging_);
      first = staging_;
    } else if (!side.is_sample_array) {
      std::memcpy(staging_, first, count * pixel_bytes(view.format));
      first = staging_;
    }
    deinterleave(first, view.format, count, side.slots);
    return side.slots;
  }
  if (side.is_sample_array) return {first};
  for (int slot = 0; slot < channel_count(view.format); ++slot) {
    first = sample_address(view, from.x, from.y, slot);
    const int bytes = sample_bytes(view.format.sample);
    if (side.mirrored) {
      copy_mirrored(first, bytes, count, side.slots[slot]);
    } else {
      copy_samples(first, pixel_stride(view, slot), side.slots[slot], bytes, view.format.sample,
                   count);
    }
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
