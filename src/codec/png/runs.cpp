#include "codec/png/runs.hpp"

#include <bit>
#include <cstring>

#include "base/buffer.hpp"
#include "codec/png/deflate_math.hpp"

namespace pixfuse::detail::io::png {
namespace {

static_assert(std::endian::native == std::endian::little);

// Writes up to 8 bytes past its end.
struct BitStream {
  std::uint8_t* next;
  std::uint64_t waiting = 0;
  int waiting_bits = 0;

  void put(std::uint32_t bits, int count) {
    waiting |= std::uint64_t{bits} << waiting_bits;
    waiting_bits += count;
    std::memcpy(next, &waiting, sizeof waiting);
    next += waiting_bits >> 3;
    waiting >>= waiting_bits & ~7;
    waiting_bits &= 7;
  }
  [[nodiscard]] int spare_bits() const { return -waiting_bits & 7; }
};

}  // namespace

Blob deflate_runs(Bytes data) {
  namespace rules = math::deflate;
  const auto walk = [bytes = data.data(), size = static_cast<int>(data.size())](auto sink) {
    for (int segment = 0; segment < rules::block_segments; ++segment)
      rules::walk_segment(bytes, size, segment, sink);
  };
  rules::CodeMaker maker{};
  const auto count = [&](int symbol) { ++maker.counts[symbol]; };
  walk(rules::Counter<decltype(count)>{count});
  rules::Code code{};
  maker.make(code);

  const Buffer room(2 * data.size() + rules::header_bits);
  BitStream out{room.data<std::uint8_t>()};
  const rules::HuffmanWriter<BitStream> writer{code, out};
  writer.header();
  walk(writer);
  writer.end();
  return blob_of({room.data<std::uint8_t>(), out.next});
}

}  // namespace pixfuse::detail::io::png
