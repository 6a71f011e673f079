#pragma once

// Photoshop's image resources, and the IPTC datasets that one of those resources holds. Both occur
// in JPEGs and TIFFs.

#include <functional>

#include "base/bytes.hpp"
#include "codec/source_file.hpp"

namespace pixfuse::detail::io {

namespace resource {
inline constexpr unsigned resolution = 0x3ed;
inline constexpr unsigned iptc = 0x404;
}  // namespace resource

/// Returns the resources for which `keep(id, data)` is true. The list ends at the first bytes that
/// aren't a valid resource.
Blob filter_resources(Bytes resources, const std::function<bool(unsigned id, Bytes data)>& keep);

/// Whether to keep this resource when its file is replaced; previews aren't kept. For a Photoshop
/// path, it also records in `source` that moving the picture's pixels would lose the path.
bool keeps_resource(unsigned id, Bytes data, SourceFile& source);

/// Encodes `data` as a resource with this id and no name.
Blob resource_of(unsigned id, Bytes data);

/// Returns the IPTC datasets for which `keep(number, data)` is true. The record is the number's
/// high byte, so dataset 2:116 is 0x200 + 116.
Blob filter_datasets(Bytes iptc, const std::function<bool(unsigned number, Bytes data)>& keep);

}  // namespace pixfuse::detail::io
