#include "codec/png/deflate.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <igzip_lib.h>
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/buffer.hpp"
#include "base/fail.hpp"

namespace pixfuse::detail::io::png {
namespace {

using Room = std::span<std::uint8_t>;

void require(bool has_worked) {
  if (!has_worked) fail(ErrorCode::internal, "deflate failed");
}

auto compressor(int level) {
  std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> made(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!made) throw std::bad_alloc();
  return made;
}

class Zlib : public z_stream {
 public:
  Zlib(Bytes data, Room room) : z_stream{} {
    next_in = data.data();
    avail_in = data.size();
    next_out = room.data();
    avail_out = room.size();
  }
  Zlib(const Zlib&) = delete;
  Zlib& operator=(const Zlib&) = delete;
  ~Zlib() { end_(this); }

  void start_deflating(int level) {
    end_ = deflateEnd;
    if (deflateInit2(this, level, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_FILTERED) != Z_OK)
      throw std::bad_alloc();
  }

  void start_inflating() {
    if (inflateInit2(this, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }

 private:
  int (*end_)(z_streamp) = inflateEnd;
};

std::size_t with_isal(Bytes data, int level, bool is_last, Room room) {
  constexpr std::size_t work_bytes = ISAL_DEF_LVL2_DEFAULT;
  const Buffer work(sizeof(isal_zstream) + work_bytes);
  isal_zstream& stream = *new (work.data()) isal_zstream;
  isal_deflate_init(&stream);
  stream.level = level;
  stream.level_buf = work.data<std::uint8_t>() + sizeof stream;
  stream.level_buf_size = work_bytes;
  stream.flush = SYNC_FLUSH;
  stream.next_in = const_cast<std::uint8_t*>(data.data());
  stream.next_out = room.data();
  stream.avail_out = room.size();
  const auto feed = [&](std::size_t size, bool ends) {
    stream.avail_in = size;
    stream.end_of_stream = ends ? 1 : 0;
    require(isal_deflate(&stream) == COMP_OK && stream.avail_in == 0 && stream.avail_out > 0);
  };
  // ISA-L's x86 loop starts a stream by hashing the stream's address, so a few runs would give
  // other bytes. A first block too short for that loop avoids it.
  constexpr std::size_t first_bytes = 8;
  const std::size_t lead = data.size() > first_bytes ? first_bytes : 0;
  if (lead > 0) feed(lead, false);
  feed(data.size() - lead, is_last);
  return stream.total_out;
}

std::size_t with_zlib(Bytes data, int level, bool is_last, Room room) {
  Zlib stream(data, room);
  stream.start_deflating(level);
  require(deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK && stream.avail_out > 0);
  return stream.total_out;
}

// libdeflate always ends its stream. So this walks the blocks to find the last, clears its final
// bit, and reaches the next byte with an empty stored block.
std::size_t reopen(Room room, std::size_t size) {
  std::array<std::uint8_t, 1 << 15> discarded{};
  Zlib stream(room.first(size), discarded);
  stream.start_inflating();
  constexpr int in_last_block = 64;
  constexpr int between_blocks = 128;
  std::uint64_t last_block_bit = 0;
  std::uint64_t bit = 0;
  while ((~stream.data_type & (in_last_block | between_blocks)) != 0) {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    const int status = inflate(&stream, Z_BLOCK);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    require(status == Z_OK);
    if ((stream.data_type & between_blocks) == 0) continue;
    last_block_bit = bit;
    bit = 8 * std::uint64_t{stream.total_in} - (stream.data_type & (in_last_block - 1));
  }
  room[last_block_bit / 8] &= ~(1U << last_block_bit % 8);
  if (bit % 8 == 0) return bit / 8;
  room[bit / 8] &= (1U << bit % 8) - 1;
  room[bit / 8 + 1] = 0;
  constexpr int block_header_bits = 3;
  const std::size_t length_at = (bit + block_header_bits + 7) / 8;
  std::ranges::copy(std::array<std::uint8_t, 4>{0, 0, 0xff, 0xff}, &room[length_at]);
  return length_at + 4;
}

std::size_t with_libdeflate(Bytes data, int level, bool is_last, Room room) {
  const std::size_t size = libdeflate_deflate_compress(compressor(level).get(), data.data(),
                                                       data.size(), room.data(), room.size() - 8);
  require(size > 0);
  return is_last ? size : reopen(room, size);
}

std::size_t room_for(Bytes data) {
  return data.size() + data.size() / 8 + 1024;
}

}  // namespace

Blob deflate_piece(Bytes data, Method method, bool is_last) {
  const auto run = method.engine == Engine::isal   ? with_isal
                   : method.engine == Engine::zlib ? with_zlib
                                                   : with_libdeflate;
  // The libraries count in 32 bits, and one row can be longer.
  constexpr std::size_t most_bytes = 1 << 24;
  Blob piece;
  while (!data.empty()) {
    const Bytes part = data.first(std::min(data.size(), most_bytes));
    const Buffer buffer(room_for(part));
    const Room room(buffer.data<std::uint8_t>(), room_for(part));
    append(piece, room.first(run(part, method.level, is_last && part.size() == data.size(), room)));
    data = data.subspan(part.size());
  }
  return piece;
}

Blob compress(Bytes data) {
  Blob stream(room_for(data));
  stream.resize(libdeflate_zlib_compress(compressor(6).get(), data.data(), data.size(),
                                         stream.data(), stream.size()));
  require(!stream.empty());
  return stream;
}

}  // namespace pixfuse::detail::io::png
