#pragma once

// How a pixel program is to be run between views of certain layouts. None of it depends on an
// item's numbers or addresses, so the program keeps it for later runs.

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/cpu/jit/routine.hpp"
#include "backend/cpu/pixel/sample_program.hpp"
#include "backend/cpu/pixel/shuffle.hpp"
#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// What matters of a view that a program reads or writes. All is 0 or false if there is no view.
struct SideLayout {
  SideLayout() = default;
  explicit SideLayout(const View& view);
  bool operator==(const SideLayout&) const = default;

  [[nodiscard]] int slots() const { return channel_count(format); }
  [[nodiscard]] bool has_interleaved_slots() const { return !is_planar && slots() > 1; }

  Format format = {};
  std::array<std::ptrdiff_t, 4> strides_bytes = {};  ///< From pixel to pixel, for each slot.
  bool is_planar = false;
  bool dense = false;
  bool mirrored = false;
  bool is_sample_array = false;
};

struct Layouts {
  Layouts(const Program& program, const BoundStage& bound, const View& from, const View* to);
  bool operator==(const Layouts&) const = default;

  SideLayout source;
  SideLayout target;
  SideLayout other;
  bool is_in_place = false;
  /// Whether each fetched picture of floats is held whole, and is small enough for 32-bit offsets.
  bool has_plain_tables = true;
  int vector_bytes = 0;  ///< Of machine code, or 0 if none is to be made.
};

/// The instructions that run as machine code, after any that are interpreted.
struct CompiledPart {
  struct Stream {
    enum class Kind : std::uint8_t { source, other, target, block, result_block, fetched, lookup };

    Kind kind;
    int index;  ///< The slot of a side or a result, a block's value, or a fetch's or a lookup's.
    int stride_bytes = 0;  ///< It is 0 for a table, which isn't walked along.
    int used_bytes = 0;    ///< Of each stride.
  };

  struct Number {
    enum class Kind : std::uint8_t {
      uniform,
      by_slot,      ///< A uniform value that differs between the slots, for the vector `phase`.
      level,        ///< That of an `above`. Packed lanes get the next higher, saturated.
      can_pass,     ///< All ones unless no unsigned sample is above that level.
      last_column,  ///< This and the next three describe what a `fetch` reads.
      last_row,
      column_stride,
      row_stride,
      lookup,  ///< A whole table of bytes, which runs on through the next three numbers.
      rest_of_lookup,
    };

    Kind kind;
    Value value;
    int phase = 0;
  };

  std::shared_ptr<const jit::Routine> routine;
  std::vector<Stream> streams;
  std::vector<Number> numbers;
  bool is_packed = false;
  bool writes_target = false;  ///< If not, it fills a block for each slot of the result.
};

struct ProgramSetup {
  static std::shared_ptr<const ProgramSetup> of(const Program& program, const Layouts& layouts);
  ProgramSetup(const Program& given, const Layouts& layouts);

  Layouts key;
  /// The layouts and the program as they are run, which is on gray pixels if `items_per_pixel`
  /// isn't 1.
  Layouts sides;
  Program program;
  /// The number of slots, if the program is that of a `SampleProgram`. Otherwise 1.
  int items_per_pixel = 1;
  /// These two are as in `SampleProgram`.
  bool keeps_last = false;
  std::map<Value, std::array<Value, 4>> by_slot;
  std::optional<Shuffle> shuffle;
  std::optional<CompiledPart> compiled;

  std::vector<bool> is_uniform;  ///< Whether a value is the same for every pixel.
  /// Whether the interpreter has a block of a value. It computes only one sample of a uniform value
  /// that no other needs.
  std::vector<bool> has_block;
  bool loads_source = false;
  bool loads_other = false;
  /// Set if this `mix` is the only instruction that uses the source's samples. It is then computed
  /// straight from the interleaved pixels.
  Value leading_mix = no_value;
  std::array<std::int32_t, 3> leading_weights = {};
  /// Whether the last instruction's result is the whole output, and goes straight to the target.
  bool writes_directly = false;

  // Memory is counted in blocks. The first few are for the sides' slots, as `FirstBlocks` says.
  enum FirstBlocks : std::size_t {
    staging = 0,
    source_slots = 4,
    other_slots = 8,
    result_slots = 12
  };
  bool uses_blocks = true;  ///< If not, machine code does all the work, on rows of any length.
  std::size_t block_bytes = 0;
  std::size_t block_pixels = 0;
  std::size_t block_count = 0;
  std::vector<std::size_t> places;  ///< Each value's block.

 private:
  void work_on_samples(const SampleProgram& each);
  void work_on_pixels(const Program& given);
  bool try_to_compile();
  void find_leading_mix();
  void assign_blocks();
};

/// Makes machine code of as much of a program as it can, and sets which values the interpreter must
/// still make blocks of. Returns nothing if the interpreter would do as well.
std::optional<CompiledPart> compile_part(const ProgramSetup& setup, std::vector<bool>& has_block);

}  // namespace pixfuse::detail::cpu
