#pragma once

// Edits XMP packets, one property at a time.

#include <functional>
#include <string>

#include "base/bytes.hpp"

namespace pixfuse::detail::io {

/// An XML attribute or element of a packet, at any depth. RDF's own syntax, such as a list's items,
/// counts too.
struct XmpProperty {
  /// The usual prefix of its namespace, such as "dc", whichever prefix the packet gives it. For a
  /// namespace that isn't known here it is the namespace's URI.
  std::string_view schema;
  std::string name;
  std::string value;  ///< Empty for an element that holds others.
};

/// Calls `edit` for each property. It may change the name and the value, and returns false to
/// remove the property with all that it holds. A packet in which nothing changes keeps its bytes.
/// Returns false, and changes nothing, if the packet isn't well-formed XML.
bool edit_xmp(Blob& packet, const std::function<bool(XmpProperty&)>& edit);

/// Adds the properties of `more` to the packet. Returns false, and changes nothing, unless both are
/// well-formed XMP.
bool merge_xmp(Blob& packet, Bytes more);

}  // namespace pixfuse::detail::io
