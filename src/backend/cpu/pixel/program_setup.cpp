#include "backend/cpu/pixel/program_setup.hpp"

#include <algorithm>

#include "backend/cpu/strip.hpp"
#include "image/format.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cpu {
namespace {

// The size of a block. It is small enough that a usual program's blocks stay in the first-level
// cache. A very short program with no channels to split or merge has few blocks, and takes the
// larger, streaming size.
constexpr std::size_t usual_block_bytes = 2048;
constexpr std::size_t streaming_block_bytes = 8192;
// Up to this many values' blocks still fit the first-level cache at twice the usual size.
constexpr std::size_t few_blocks = 2;
// Fewer pixels than this aren't worth machine code.
constexpr std::int64_t least_compiled_pixels = 64;

std::size_t widest_sample_bytes(const Program& program, Format source) {
  int widest = sample_bytes(source.sample);
  for (const Instruction& instruction : program.code)
    widest = std::max(widest, sample_bytes(instruction.type));
  return widest;
}

bool is_plain_table(const PlacedView& picture) {
  constexpr std::int32_t most_side = 1 << 24;  // Floats hold every position up to it.
  if (sample_bytes(picture.format.sample) == 2) return true;
  if (picture.format.sample == Sample::u8 && pixel_bytes(picture.format) != 4) return false;
  const Extent extent = extent_of(picture, picture.planes[0]);
  return picture.held() == Rect::of(picture.whole) && picture.layout == Layout::interleaved &&
         std::max(picture.width, picture.height) <= most_side &&
         extent.end - extent.begin <= INT32_MAX;
}

}  // namespace

SideLayout::SideLayout(const View& view)
    : format(view.format),
      is_planar(view.layout == Layout::planar),
      dense(is_dense(view)),
      mirrored(is_mirrored(view)),
      is_sample_array(cpu::is_sample_array(view)) {
  for (int slot = 0; slot < slots(); ++slot)
    strides_bytes[slot] = view.planes[is_planar ? slot : 0].pixel_stride_bytes;
}

Layouts::Layouts(const Program& program, const BoundStage& bound, const View& from, const View* to)
    : source(from), has_plain_tables(std::ranges::all_of(bound.fetched, is_plain_table)) {
  if (to != nullptr) {
    target = SideLayout(*to);
    is_in_place = overlap(from, *to);
  }
  if (bound.other && program.has(Opcode::other)) other = SideLayout(*bound.other);
  if (std::int64_t{bound.whole_domain.width} * bound.whole_domain.height >= least_compiled_pixels)
    vector_bytes = jit::routine_vector_bytes();
}

std::shared_ptr<const ProgramSetup> ProgramSetup::of(const Program& program,
                                                     const Layouts& layouts) {
  return program.setups.find<ProgramSetup>(
      [&](const ProgramSetup& known) { return known.key == layouts; },
      [&] { return std::make_shared<const ProgramSetup>(program, layouts); });
}

ProgramSetup::ProgramSetup(const Program& given, const Layouts& layouts)
    : key(layouts), sides(layouts), program(given) {
  const int slots = key.source.slots();
  const bool are_alike =
      key.source.is_sample_array && key.target.is_sample_array &&
      (!given.has(Opcode::other) || (key.other.is_sample_array && key.other.slots() == slots));
  if (const auto each = are_alike ? SampleProgram::of(given, slots) : std::nullopt) {
    work_on_samples(*each);
    if (!try_to_compile() && !each->treats_all_alike()) work_on_pixels(given);
  }
  if (items_per_pixel == 1) {
    is_uniform = uniform_in(program.code);
    if (are_alike && !key.is_in_place) shuffle = Shuffle::of(program, key.source.format);
    // In 32-byte vectors, machine code moves 16-bit samples more slowly than a shuffle does.
    const bool shuffles_faster =
        shuffle && key.vector_bytes == 32 && key.source.format.sample != Sample::u8;
    if (!shuffles_faster && try_to_compile()) shuffle.reset();
  }
  if (!compiled) {
    has_block.assign(program.code.size(), true);
    if (key.source.is_sample_array) find_leading_mix();
    const Opcode last = program.code.back().opcode;
    writes_directly = sides.target.is_sample_array && !sides.target.has_interleaved_slots() &&
                      last != Opcode::input && last != Opcode::other && !is_uniform.back();
  }
  uses_blocks = !compiled || !compiled->writes_target;
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    if (!has_block[i]) continue;
    uses_blocks = true;
    loads_source =
        loads_source || (program.code[i].opcode == Opcode::input && leading_mix == no_value);
    loads_other = loads_other || program.code[i].opcode == Opcode::other;
  }
  assign_blocks();
}

void ProgramSetup::work_on_samples(const SampleProgram& each) {
  program = each.program;
  is_uniform = uniform_in(program.code);
  items_per_pixel = each.slots;
  keeps_last = each.keeps_last;
  by_slot = each.by_slot;
  for (SideLayout* const side : {&sides.source, &sides.target, &sides.other}) {
    side->format = {Channels::gray, side->format.sample};
    side->strides_bytes = {pixel_bytes(side->format)};
  }
}

void ProgramSetup::work_on_pixels(const Program& given) {
  sides = key;
  program = given;
  items_per_pixel = 1;
  keeps_last = false;
  by_slot.clear();
}

bool ProgramSetup::try_to_compile() {
  if (key.vector_bytes > 0) compiled = compile_part(*this, has_block);
  return compiled.has_value();
}

void ProgramSetup::find_leading_mix() {
  const auto is_input = [&](Value value) {
    return value != no_value && program.code[value].opcode == Opcode::input;
  };
  const auto reads_input = [&](const Instruction& instruction) {
    return std::ranges::any_of(instruction.operands, is_input);
  };
  if (sides.source.slots() < 3 || std::ranges::any_of(program.outputs, is_input) ||
      std::ranges::count_if(program.code, reads_input) != 1)
    return;
  const auto reader = std::ranges::find_if(program.code, reads_input);
  if (const auto weights = weights_by_slot(program, *reader); weights && (*weights)[3] == 0) {
    leading_mix = static_cast<Value>(reader - program.code.begin());
    std::copy_n(weights->begin(), leading_weights.size(), leading_weights.begin());
  }
}

// Gives each value that the interpreter computes a block of memory. A block is reused once its
// value has been read for the last time. Machine code reads its blocks after all others.
void ProgramSetup::assign_blocks() {
  const auto size = static_cast<Value>(program.code.size());
  std::vector<Value> last_use(size, no_value);
  for (Value i = 0; i < size; ++i) {
    for (const Value operand : program.code[i].operands) {
      if (operand != no_value)
        last_use[operand] = std::max(last_use[operand], has_block[i] ? i : size);
    }
  }
  for (const Value output : program.outputs) last_use[output] = size;

  const std::size_t first = result_slots + 4;
  block_count = first;
  places.resize(size);
  std::vector<std::size_t> spare;
  for (Value i = 0; i < size; ++i) {
    if (!has_block[i] && !is_uniform[i]) continue;
    if (spare.empty() || is_uniform[i]) spare.push_back(block_count++);
    places[i] = spare.back();
    spare.pop_back();
    for (const Value operand : program.code[i].operands) {
      if (operand == no_value || is_uniform[operand] || last_use[operand] != i) continue;
      spare.push_back(places[operand]);
      last_use[operand] = size;
    }
  }

  const bool streams = (writes_directly || key.target == SideLayout()) && size <= 4 &&
                       (leading_mix != no_value || !sides.source.has_interleaved_slots());
  block_bytes = !uses_blocks                        ? sizeof(float)
                : streams                           ? streaming_block_bytes
                : block_count - first <= few_blocks ? 2 * usual_block_bytes
                                                    : usual_block_bytes;
  block_pixels = block_bytes / widest_sample_bytes(program, key.source.format);
}

}  // namespace pixfuse::detail::cpu
