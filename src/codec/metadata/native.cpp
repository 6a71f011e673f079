#include "codec/metadata/native.hpp"

#include "codec/metadata/directory.hpp"
#include "codec/metadata/embedded.hpp"
#include "codec/metadata/photoshop.hpp"

namespace pixfuse::detail {

void NativeBlocks::set_iptc(Bytes datasets) {
  constexpr unsigned character_set = 0x100 + 90;
  constexpr unsigned application = 0x200;
  constexpr unsigned first_object_record = 0x700;
  bool is_utf8 = false;
  iptc = io::filter_datasets(datasets, [&](unsigned number, Bytes data) {
    if (number == character_set) is_utf8 = text_of(data) == "\x1b%G";
    if (number == application + 116) add_credit(io::tag::copyright, text_of(data), is_utf8);
    if (number == application + 80) add_credit(io::tag::artist, text_of(data), is_utf8);
    if (number == application + 120) add_credit(io::tag::description, text_of(data), is_utf8);
    const bool is_preview = number >= application + 200 && number <= application + 202;
    return !is_preview && number < first_object_record && !io::holds_picture(data);
  });
}

void NativeBlocks::add_credit(unsigned exif_tag, std::string_view text, bool is_utf8) {
  // A long credit is left out, because all of a JPEG's EXIF must fit in 64 KB.
  constexpr std::size_t longest = 4096;
  if (text.empty() || text.size() > longest) return;
  std::string credit;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (is_utf8 || code < 0x80) {
      credit += c;
    } else {
      credit += {static_cast<char>(0xc0 | code >> 6), static_cast<char>(0x80 | (code & 0x3f))};
    }
  }
  credits.try_emplace(exif_tag, std::move(credit));
}

}  // namespace pixfuse::detail
