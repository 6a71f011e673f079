#pragma once

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// A file's metadata, made true of its picture once that has been turned from `orientation`.
Metadata upright(Metadata stored, int orientation);

}  // namespace pixfuse::detail::io
