#include "base/file/text.hpp"

#include <array>
#include <string>

#include <rapidjson/encodedstream.h>

#include "base/fail.hpp"

namespace pixfuse::detail {
namespace {

// RapidJSON's streams define these names.
// NOLINTBEGIN(readability-identifier-naming)

// Presents an `Input` as a byte stream. Past the end, its bytes are zeros.
struct InputByteStream {
  using Ch = char;

  const Ch* Peek4() {
    input.copy(offset, first_bytes);
    return reinterpret_cast<const Ch*>(first_bytes.data());
  }

  Ch Take() {
    const Bytes byte = input.window(offset++, 1);
    is_past_end = byte.empty();
    return is_past_end ? '\0' : static_cast<Ch>(byte[0]);
  }

  Input& input;
  std::uint64_t offset = 0;
  bool is_past_end = false;
  std::array<std::uint8_t, 4> first_bytes = {};
};

struct StringByteStream {
  void Put(char byte) { text += byte; }

  std::string text;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

void read_text(Input& input, const std::function<void(std::string_view)>& take) {
  constexpr std::size_t piece_bytes = 1 << 16;
  InputByteStream bytes{input};
  rapidjson::AutoUTFInputStream<unsigned, InputByteStream> encoded(bytes);
  if (!encoded.HasBOM()) {
    std::uint64_t offset = 0;
    for (Bytes piece; !(piece = input.at_least(offset, 1)).empty(); offset += piece.size())
      take(text_of(piece));
    return;
  }
  // The stream reads one code unit ahead, so it is past the end once the last one is taken.
  while (!bytes.is_past_end) {
    StringByteStream piece;
    while (!bytes.is_past_end && piece.text.size() < piece_bytes) {
      using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
      if (ToUtf8::Transcode(encoded, piece)) continue;
      fail(ErrorCode::corrupt_file,
           "near byte {}, the text isn't in the encoding that its byte order mark states",
           bytes.offset);
    }
    take(piece.text);
  }
}

}  // namespace pixfuse::detail
