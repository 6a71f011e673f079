#pragma once

// Photoshop's resources, and the IPTC captions that one of them holds. JPEGs and TIFFs have both.

#include <functional>

#include "base/bytes.hpp"
#include "codec/source_file.hpp"

namespace pixfuse::detail::io {

namespace resource {
inline constexpr unsigned resolution = 0x3ed;
inline constexpr unsigned iptc = 0x404;
}  // namespace resource

/// The resources for which keep(id, data) is true. Bytes that aren't a resource end the list.
Blob filter_resources(Bytes resources, const std::function<bool(unsigned id, Bytes data)>& keep);

/// Whether a file's replacement is given this resource, which it isn't if that is a preview.
/// Records one that is true only while the picture isn't moved.
bool keeps_resource(unsigned id, Bytes data, SourceFile& source);

/// A resource that holds `data`.
Blob resource_of(unsigned id, Bytes data);

/// IPTC's datasets for which keep(number, data) is true. Dataset 2:116 has the number 0x200 + 116.
Blob filter_datasets(Bytes iptc, const std::function<bool(unsigned number, Bytes data)>& keep);

}  // namespace pixfuse::detail::io
