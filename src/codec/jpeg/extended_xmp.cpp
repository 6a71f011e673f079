#include "codec/jpeg/extended_xmp.hpp"

#include <algorithm>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "codec/jpeg/jpeg.hpp"
#include "codec/metadata/xmp.hpp"

namespace pixfuse::detail::io::jpeg {
namespace {

// After the prefix come the extension's name, its size and the part's offset.
constexpr std::size_t name_bytes = 32;
constexpr std::size_t part_header_bytes = extension_prefix.size() + name_bytes + 8;

Blob packet_naming(std::string_view extension) {
  return blob_of(bytes_of(fmt::format(
      R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">)"
      R"(<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" )"
      R"(xmpNote:HasExtendedXMP="{}"/></rdf:RDF></x:xmpmeta>)",
      extension)));
}

}  // namespace

void ExtendedXmpReader::add(Bytes segment) {
  if (segment.size() > part_header_bytes)
    parts_.emplace(big_at(segment, part_header_bytes - 4, 4),
                   blob_of(segment.subspan(part_header_bytes)));
}

Blob ExtendedXmpReader::joined() const {
  Blob whole;
  for (const auto& [offset, part] : parts_) append(whole, bytes_of(part));
  return whole;
}

bool join_xmp(Blob& packet, Bytes extension) {
  edit_xmp(packet, [](XmpProperty& property) { return property.schema != "xmpNote"; });
  if (extension.empty()) return true;
  // If the main packet only repeats a part of the extension, as `split_xmp` makes it, the extension
  // alone is the result.
  Blob whole = blob_of(extension);
  Blob repeated = split_xmp(whole).main;
  edit_xmp(repeated, [](XmpProperty& property) { return property.schema != "xmpNote"; });
  if (!packet.empty() && packet != repeated) return merge_xmp(packet, extension);
  packet = std::move(whole);
  return true;
}

SplitXmp split_xmp(const Blob& packet) {
  // Adobe names an extension by its MD5 digest, but readers use the name only as a label, so any
  // hash will do.
  const XXH128_hash_t hash = XXH3_128bits(packet.data(), packet.size());
  const std::string name = fmt::format("{:016X}{:016X}", hash.high64, hash.low64);

  constexpr std::size_t longest_repeated = 1024;
  SplitXmp split{packet, {}};
  const Blob naming = packet_naming(name);
  edit_xmp(split.main, [](XmpProperty& property) {
    return property.value.size() <= longest_repeated && property.name != "DocumentAncestors" &&
           property.name != "History";
  });
  if (!merge_xmp(split.main, bytes_of(naming)) ||
      xmp_prefix.size() + split.main.size() > most_segment_bytes)
    split.main = naming;

  constexpr std::size_t step = most_segment_bytes - part_header_bytes;
  for (std::size_t at = 0; at < packet.size(); at += step) {
    Blob& segment = split.extension.emplace_back(blob_of(bytes_of(extension_prefix)));
    append(segment, bytes_of(name));
    append_number(segment, 4, ByteOrder::big, packet.size());
    append_number(segment, 4, ByteOrder::big, at);
    append(segment, bytes_of(packet).subspan(at, std::min(step, packet.size() - at)));
  }
  return split;
}

}  // namespace pixfuse::detail::io::jpeg
