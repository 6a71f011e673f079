#include "backend/cpu/jit/routine.hpp"

#include <mutex>

#include "backend/cpu/jit/x86.hpp"
#include "backend/cpu/pixel/blocks.hpp"

namespace pixfuse::detail::cpu::jit {
namespace {

std::size_t hash_of(const Recipe& recipe) {
  std::uint64_t hash = recipe.vector_bytes;
  const auto mix = [&](std::int64_t word) { hash = (hash + word) * 0x9e3779b97f4a7c15U; };
  for (const Instruction& instruction : recipe.code)
    mix(static_cast<int>(instruction.opcode) + 32 * static_cast<int>(instruction.type) +
        256 * (instruction.immediate + 256 * std::int64_t{instruction.operands[0]}));
  for (const Access& access : recipe.accesses) mix(16 * access.stride_bytes + access.offset_bytes);
  for (const Output& output : recipe.outputs)
    mix(output.values.front() + 256 * output.values.back());
  return static_cast<std::size_t>(hash >> 32);
}

}  // namespace

// A shelf that another thread holds is skipped: waiting could hang a forked child, in which that
// thread no longer exists.
std::shared_ptr<const Routine> Routine::of(const Recipe& recipe) {
  struct Entry {
    Recipe recipe;
    std::shared_ptr<const Routine> routine;
  };
  struct Shelf {
    std::mutex mutex;
    std::vector<Entry> entries;
  };
  constexpr std::size_t most_entries = 4;
  // Never destroyed: threads may outlive statics.
  static auto& shelves = *new std::array<Shelf, 128>();
  Shelf& shelf = shelves[hash_of(recipe) % shelves.size()];
  std::unique_lock lock(shelf.mutex, std::defer_lock);
  // A thread that is compiling holds the shelf for about as long as these tries take.
  for (int tries = 0; tries < 10000 && !lock.try_lock();) ++tries;
  if (!lock) return assemble(lower(recipe), recipe.number_count);
  const auto found = std::ranges::find(shelf.entries, recipe, &Entry::recipe);
  if (found != shelf.entries.end()) return found->routine;
  Entry entry{recipe, assemble(lower(recipe), recipe.number_count)};
  if (shelf.entries.size() == most_entries) shelf.entries.erase(shelf.entries.begin());
  return shelf.entries.emplace_back(std::move(entry)).routine;
}

int routine_vector_bytes() {
  return can_assemble ? x86_vector_bytes() : 0;
}

}  // namespace pixfuse::detail::cpu::jit
