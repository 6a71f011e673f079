#include "codec/metadata/photoshop.hpp"

#include <algorithm>

#include "codec/metadata/embedded.hpp"

namespace pixfuse::detail::io {

// Each resource has a signature, an id, a name preceded by its length, a size and its data. The
// name and the data are padded to even lengths.
Blob filter_resources(Bytes resources, const std::function<bool(unsigned, Bytes)>& keep) {
  Blob kept;
  while (starts_with(resources, "8BIM")) {
    const std::uint64_t data_at = 10 + (big_at(resources, 6, 1) + 2) / 2 * 2;
    const std::uint64_t size = big_at(resources, data_at - 4, 4);
    if (data_at + size > resources.size()) break;
    if (keep(big_at(resources, 4, 2), resources.subspan(data_at, size))) {
      append(kept, resources.first(data_at + size));
      kept.resize(kept.size() + size % 2);
    }
    resources =
        resources.subspan(std::min<std::uint64_t>(data_at + size + size % 2, resources.size()));
  }
  return kept;
}

bool keeps_resource(unsigned id, Bytes data, SourceFile& source) {
  constexpr unsigned old_thumbnail = 0x409;
  constexpr unsigned thumbnail = 0x40c;
  constexpr unsigned first_path = 2000;
  constexpr unsigned last_path = 2997;
  if (id >= first_path && id <= last_path)
    source.add_loss({"its Photoshop paths", true, Change::moved});
  return id != old_thumbnail && id != thumbnail && !holds_picture(data);
}

Blob resource_of(unsigned id, Bytes data) {
  Blob resource = blob_of(bytes_of("8BIM"));
  append_number(resource, 2, ByteOrder::big, id);
  append_number(resource, 2, ByteOrder::big, 0);
  append_number(resource, 4, ByteOrder::big, data.size());
  append(resource, data);
  resource.resize(resource.size() + data.size() % 2);
  return resource;
}

// Each dataset has a marker, its number and a 16-bit size. If the size's top bit is set, its other
// bits give the length in bytes of the real size, which follows.
Blob filter_datasets(Bytes iptc, const std::function<bool(unsigned, Bytes)>& keep) {
  Blob kept;
  while (starts_with(iptc, "\x1c")) {
    std::uint64_t size = big_at(iptc, 3, 2);
    std::uint64_t data_at = 5;
    if (size >= 0x8000) {
      const auto length = static_cast<unsigned>(size - 0x8000);
      if (length > 4) break;
      size = big_at(iptc, data_at, length);
      data_at += length;
    }
    if (data_at + size > iptc.size()) break;
    if (keep(big_at(iptc, 1, 2), iptc.subspan(data_at, size)))
      append(kept, iptc.first(data_at + size));
    iptc = iptc.subspan(data_at + size);
  }
  return kept;
}

}  // namespace pixfuse::detail::io
