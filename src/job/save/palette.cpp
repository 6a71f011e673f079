#include "job/save/palette.hpp"

#include <bit>
#include <unordered_map>

#include <pixfuse/pipeline.hpp>

#include "codec/rows.hpp"
#include "job/save/replacing.hpp"

namespace pixfuse::detail::io {

std::optional<Image> indices_into(const PaletteCoding& palette, const View& picture) {
  if (picture.format.sample != Sample::u8) return std::nullopt;
  struct Entry {
    unsigned index;
    bool is_ambiguous;
  };
  std::unordered_map<std::uint32_t, Entry> entries;
  for (unsigned index = 0; index < palette.count; ++index) {
    Entry& entry = entries
                       .try_emplace(std::bit_cast<std::uint32_t>(palette.colors.at(index)),
                                    Entry{index, false})
                       .first->second;
    if (entry.index == index || !palette.is_used.at(index)) continue;
    entry = palette.is_used.at(entry.index) ? Entry{entry.index, true} : Entry{index, false};
  }

  Image colors(picture.width, picture.height, rgba8);
  View pixels = picture;
  pixels.format = as_picture(picture.format);
  Pipeline().run(pixels, colors, {.device = device_to_reach(picture)});
  Image indices(picture.width, picture.height, gray8);
  const auto* const from = static_cast<const std::uint8_t*>(colors.data());
  bool is_ambiguous = false;
  for (std::size_t i = 0; i < indices.size_bytes(); ++i) {
    const auto found = entries.find(unaligned<std::uint32_t>(from + 4 * i));
    if (found == entries.end()) return std::nullopt;
    static_cast<std::uint8_t*>(indices.data())[i] = found->second.index;
    is_ambiguous = is_ambiguous || found->second.is_ambiguous;
  }
  if (is_ambiguous) refuse_to_lose("the indices of its palette, two of which have one colour");
  return indices;
}

}  // namespace pixfuse::detail::io
