#pragma once

// Removes the private metadata that a new file doesn't get by default: location, serial numbers,
// owner and maker notes.

#include <string_view>

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// Whether a property of this name, such as "GPSLatitude" or "Lens serial", is private.
bool is_private_name(std::string_view name);

/// Keeps only the standard fields that aren't private, since a manufacturer's own fields may hold
/// anything. Returns false if the XMP wasn't well-formed, and so had to be removed entirely.
bool remove_private(Metadata& metadata);

}  // namespace pixfuse::detail::io
