// Vector code that takes samples out of interleaved pixels, and puts them back. A vector's lanes
// are in groups of four, since x86 shuffles bytes quickly only within 16.

#include <functional>

#include "backend/cpu/jit/vector_builder.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::cpu::jit {
namespace {

constexpr std::uint8_t zero_byte = 0x80;

// Assembles a vector from the bytes of others, with one shuffle for each of them. A byte that was
// itself only moved is taken from where it first was.
class Picker {
 public:
  explicit Picker(VectorBuilder& builder) : builder_(builder) {}

  // Both places count from the start of the 16 bytes in which `to` lies.
  void pick(int to, Lanes source, int from) {
    if (!trace(source, to / 16 * 16, from)) return;
    const auto [place, is_new] = places_.try_emplace(source.id);
    if (is_new) place->second.fill(zero_byte);
    place->second[to] = static_cast<std::uint8_t>(from);
  }

  // `assembled` may hold some bytes already.
  [[nodiscard]] Lanes add_to(Lanes assembled = {}) const {
    for (const auto& [source, places] : places_) {
      const Lanes picked =
          apply(VectorOp::shuffle, {Lanes{&builder_, source}, builder_.constant(places)});
      assembled = assembled.builder != nullptr ? assembled | picked : picked;
    }
    return assembled.builder != nullptr ? assembled : builder_.vector_of(0);
  }

 private:
  // Follows a byte back through shuffles. Returns false if it is always 0.
  bool trace(Lanes& source, int group_start, int& from) const {
    const VectorInstruction maker = builder_.maker_of(source);
    Lanes first{&builder_, maker.operands[0]};
    Lanes second{&builder_, maker.operands[1]};
    if (maker.op == VectorOp::shuffle) {
      source = first;
      from = builder_.bytes_of(second)[group_start + from];
      return from != zero_byte;
    }
    if (maker.op != VectorOp::bits_or) return true;
    int first_from = from;
    int second_from = from;
    const bool is_in_first = trace(first, group_start, first_from);
    const bool is_in_second = trace(second, group_start, second_from);
    if (is_in_first == is_in_second) return is_in_first;
    source = is_in_first ? first : second;
    from = is_in_first ? first_from : second_from;
    return true;
  }

  VectorBuilder& builder_;
  std::map<int, VectorBytes> places_;
};

// Names a lane of one of several vectors.
struct Pick {
  int vector;
  int lane;
};

// Makes a 64-byte vector whose lane `i`, of `lane_bytes`, is pick(i). Each permutation adds one
// more source's lanes to those that are in place.
template <class Choose>
Lanes permuted(std::span<const Lanes> sources, int lane_bytes, const Choose& pick) {
  const int lanes = most_vector_bytes / lane_bytes;
  Lanes made = sources[0];
  for (int source = 1; source < std::ssize(sources); ++source) {
    VectorBytes places{};
    for (int i = 0; i < lanes; ++i) {
      const Pick own = pick(i);
      places[i * lane_bytes] = static_cast<std::uint8_t>(own.vector == source ? lanes + own.lane
                                                         : source == 1        ? own.lane
                                                                              : i);
    }
    made = apply(VectorOp::permute_two, {made.builder->constant(places), made, sources[source]},
                 lane_bytes);
  }
  return made;
}

// Whether pixels are parted and merged by permutations of whole vectors.
bool uses_permutations(const VectorBuilder& builder, int stride_bytes) {
  return 4 * builder.pixels() == most_vector_bytes && stride_bytes > 4;
}

// For each pixel, loads the aligned word that holds a byte of it.
Lanes load_words(VectorBuilder& builder, const Access& access) {
  const int span = builder.pixels() * access.stride_bytes;
  // The last vector moves back, so as to end with the last pixel.
  const auto start_of = [=](int vector) {
    return std::min(vector * most_vector_bytes, span - most_vector_bytes);
  };
  std::vector<Lanes> vectors;
  for (int i = 0; i < ceil_div(span, most_vector_bytes); ++i) {
    vectors.push_back(builder.append({.op = VectorOp::load,
                                      .stream = access.stream,
                                      .stride_bytes = access.stride_bytes,
                                      .offset_bytes = start_of(i)}));
  }
  return permuted(vectors, 4, [&](int pixel) {
    const int place = pixel * access.stride_bytes + access.offset_bytes;
    return Pick{place / most_vector_bytes, (place - start_of(place / most_vector_bytes)) / 4};
  });
}

void store_permuted(VectorBuilder& builder, int stream, Sample type, std::span<const Lanes> slots) {
  const int size = sample_bytes(type);
  const auto count = static_cast<int>(slots.size());
  // Samples of 16 bits first go two to a word.
  std::vector<Lanes> words;
  for (int slot = 0; slot < count; slot += 4 / size) {
    const bool is_pair = size == 2 && slot + 1 < count;
    words.push_back(!is_pair ? slots[slot]
                             : (type == Sample::s16 ? slots[slot] & 0xffff : slots[slot]) |
                                   slots[slot + 1] << 16);
  }
  const int span = builder.pixels() * count * size;
  for (int start = 0; start < span; start += most_vector_bytes) {
    const Lanes stored = permuted(words, size, [&](int lane) {
      const int pixel = (start / size + lane) / count % builder.pixels();
      const int byte = (start / size + lane) % count * size;
      return Pick{byte / 4, (4 * pixel + byte % 4) / size};
    });
    builder.append({VectorOp::store,
                    {stored.id, -1, -1, -1},
                    std::min(span - start, most_vector_bytes),
                    stream,
                    count * size,
                    start});
  }
}

// Whether a stream's pixels can each be loaded into a lane.
bool fills_lanes(int stride_bytes) {
  return stride_bytes <= 4 && stride_bytes != 3;
}

// Moves each group's first `words` words together.
Lanes without_gaps(Lanes groups, int words) {
  VectorBytes order{};
  for (int i = 0; i < most_vector_bytes / 16 * words; ++i)
    order[std::size_t{4} * i] = static_cast<std::uint8_t>(i / words * 4 + i % words);
  return apply(VectorOp::permute, {groups.builder->constant(order), groups});
}

// Loads sixteen pixels of three bytes, with each four at the start of a group.
Lanes load_triples(VectorBuilder& builder, int stream) {
  VectorBytes order{};
  for (std::size_t i = 0; i < most_vector_bytes / 4; ++i)
    order[4 * i] = static_cast<std::uint8_t>(i - i / 4);
  return apply(
      VectorOp::permute,
      {builder.constant(order),
       builder.append({.op = VectorOp::load_triples, .stream = stream, .stride_bytes = 3})});
}

// Eight pixels of three floats fill three 32-byte vectors, and one slot's samples all lie in
// different lanes of those. So a slot needs only one permutation, and blends do the rest.

constexpr int float_lanes = 8;

// Moves each pixel's sample of a slot from its lane among the interleaved samples, or to it.
Lanes moved_lanes(Lanes source, int slot, bool interleaves) {
  VectorBytes order{};
  for (int pixel = 0; pixel < float_lanes; ++pixel) {
    const int lane = (3 * pixel + slot) % float_lanes;
    order[std::size_t{4} * (interleaves ? lane : pixel)] =
        static_cast<std::uint8_t>(interleaves ? pixel : lane);
  }
  return apply(VectorOp::permute, {source.builder->constant(order), source});
}

// Makes a vector whose lane `i` is that of source(i), which is one of the three.
template <class Source>
Lanes blended(const std::array<Lanes, 3>& vectors, const Source& source) {
  Lanes made = vectors[0];
  for (int k = 1; k < 3; ++k) {
    int lanes = 0;
    for (int i = 0; i < float_lanes; ++i) lanes |= source(i) == k ? 1 << i : 0;
    made = apply(VectorOp::blend, {made, vectors[k]}, lanes);
  }
  return made;
}

Lanes load_of_three_floats(VectorBuilder& builder, const Access& access) {
  std::array<Lanes, 3> vectors;
  for (int k = 0; k < 3; ++k)
    vectors[k] = builder.append({.op = VectorOp::load,
                                 .stream = access.stream,
                                 .stride_bytes = 12,
                                 .offset_bytes = 32 * k});
  const int slot = access.offset_bytes / 4;
  return moved_lanes(blended(vectors, [=](int lane) { return (lane + 3 - slot) % 3; }), slot,
                     false);
}

void store_three_floats(VectorBuilder& builder, int stream, std::span<const Lanes> slots) {
  std::array<Lanes, 3> moved;
  for (int slot = 0; slot < 3; ++slot) moved[slot] = moved_lanes(slots[slot], slot, true);
  for (int k = 0; k < 3; ++k) {
    const Lanes stored = blended(moved, [=](int lane) { return (float_lanes * k + lane) % 3; });
    builder.append({VectorOp::store, {stored.id, -1, -1, -1}, 32, stream, 12, 32 * k});
  }
}

}  // namespace

Lanes load_samples(VectorBuilder& builder, const Access& access, Sample type) {
  const int stride = access.stride_bytes;
  const int size = sample_bytes(type);
  const auto loaded = [&](int chunk) {
    const VectorOp op = !fills_lanes(stride) ? VectorOp::load_chunks
                        : stride == 4        ? VectorOp::load
                                             : VectorOp::load_widened;
    return builder.append(
        {.op = op, .immediate = chunk, .stream = access.stream, .stride_bytes = stride});
  };
  if (stride == size) return type == Sample::s16 ? loaded(0) << 16 >> 16 : loaded(0);

  // Floats that lie six bytes apart straddle words.
  const bool has_words = uses_permutations(builder, stride) && stride % size == 0;
  if (has_words && size == 4) return load_words(builder, access);

  if (stride == 12 && size == 4) return load_of_three_floats(builder, access);

  // A signed sample goes to its lane's top, and is shifted down from there.
  const int first_byte = type == Sample::s16 ? 2 : 0;
  const Lanes words = has_words             ? load_words(builder, access)
                      : fills_lanes(stride) ? loaded(0)
                                            : Lanes{};
  const bool has_triples = stride == 3 && 4 * builder.pixels() == most_vector_bytes;
  Picker picker(builder);
  for (int pixel = 0; pixel < builder.pixels(); ++pixel) {
    for (int byte = 0; byte < size; ++byte) {
      const int to = 4 * pixel + first_byte + byte;
      const int place = pixel * stride + access.offset_bytes + byte;
      const int chunk = (place - pixel / 4 * 4 * stride) / 16;
      if (words.builder != nullptr) {
        picker.pick(to, words, pixel % 4 * 4 + (has_words ? place % 4 : place % stride));
      } else if (has_triples) {
        picker.pick(to, load_triples(builder, access.stream), place % 12);
      } else {
        picker.pick(to, loaded(chunk),
                    place - chunk_start(builder.pixels(), stride, pixel / 4, chunk));
      }
    }
  }
  const Lanes samples = picker.add_to();
  return type == Sample::s16 ? samples >> 16 : samples;
}

void store_narrowed(VectorBuilder& builder, int stream, Sample type,
                    std::span<const Lanes> vectors) {
  const auto narrowed = [](Lanes a, Lanes b, Sample to) {
    return apply(VectorOp::narrow, {a, b}, static_cast<int>(to));
  };
  // Narrowing saturates, so nothing need first be raised to 0.
  const auto at = [&](int i) {
    const int zero = builder.vector_of(0).id;
    const VectorInstruction& maker = builder.maker_of(vectors[i]);
    return maker.op == VectorOp::maximum && maker.operands[1] == zero
               ? Lanes{&builder, maker.operands[0]}
               : vectors[i];
  };
  const Lanes mixed = type == Sample::u16 ? narrowed(at(0), at(1), type)
                                          : narrowed(narrowed(at(0), at(1), Sample::s16),
                                                     narrowed(at(2), at(3), Sample::s16), type);
  // Each group now has four samples of each vector.
  const int size = sample_bytes(type);
  const int groups = builder.pixels() / 4;
  VectorBytes order{};
  for (int word = 0; word < builder.pixels(); ++word) {
    const int four = word / size;
    order[std::size_t{4} * word] =
        static_cast<std::uint8_t>(four % groups * 4 + four / groups * size + word % size);
  }
  const Lanes stored = apply(VectorOp::permute, {builder.constant(order), mixed});
  builder.append({VectorOp::store, {stored.id, -1, -1, -1}, 4 * builder.pixels(), stream, size});
}

void store_samples(VectorBuilder& builder, int stream, Sample type, std::span<const Lanes> slots) {
  const int size = sample_bytes(type);
  const int stride = size * static_cast<int>(slots.size());
  if (uses_permutations(builder, stride)) return store_permuted(builder, stream, type, slots);
  if (stride == 12) return store_three_floats(builder, stream, slots);
  for (int chunk = 0; chunk < ceil_div(stride, 4); ++chunk) {
    // An unsigned sample in the first slot of a word is in its place already.
    const bool has_first =
        stride == 4 && type != Sample::s16 && builder.maker_of(slots[0]).op != VectorOp::shuffle;
    Picker picker(builder);
    for (int slot = has_first ? 1 : 0; slot < std::ssize(slots); ++slot) {
      for (int pixel = 0; pixel < builder.pixels(); ++pixel) {
        for (int byte = 0; byte < size; ++byte) {
          const int place = pixel % 4 * stride + slot * size + byte;
          if (place / 16 == chunk)
            picker.pick(pixel / 4 * 16 + place % 16, slots[slot], pixel % 4 * 4 + byte);
        }
      }
    }
    const Lanes bytes = picker.add_to(has_first ? slots[0] : Lanes{});
    const Lanes stored = stride < 4 ? without_gaps(bytes, stride) : bytes;
    builder.append({stride > 4 ? VectorOp::store_chunks : VectorOp::store,
                    {stored.id, -1, -1, -1},
                    stride > 4 ? chunk : builder.pixels() * stride,
                    stream,
                    stride});
  }
}

}  // namespace pixfuse::detail::cpu::jit
