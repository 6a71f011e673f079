#pragma once

// Saving and encoding a view whose metadata is kept apart from it.

#include <pixfuse/io.hpp>

#include "base/bytes.hpp"

namespace pixfuse::detail::io {

/// `layout` is the one that an NPY file gets, and `own` the picture's metadata.
Blob encode_with(const View& image, Layout layout, const Metadata& own, FileFormat format,
                 const SaveOptions& options);
void save_with(const View& image, Layout layout, const Metadata& own,
               const std::filesystem::path& path, const SaveOptions& options);

/// The picture as a checked view. A video frame becomes RGB, which `holder` then owns.
View picture_to_write(const View& image, Image& holder);

}  // namespace pixfuse::detail::io
