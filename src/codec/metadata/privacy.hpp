#pragma once

// What a new file isn't given: location, serial numbers, owner and maker notes.

#include <string_view>

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// Whether a property of this name, such as "GPSLatitude" or "Lens serial", is private.
bool is_private_name(std::string_view name);

/// Keeps only the standard fields that aren't private, since a maker's own may hold anything.
/// Returns false if the XMP isn't well-formed, and so had to go whole.
bool remove_private(Metadata& metadata);

}  // namespace pixfuse::detail::io
