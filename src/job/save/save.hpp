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

/// A picture of a batch, with what `encode_with` takes of it.
struct PictureToEncode {
  View view;
  Layout layout;
  const Metadata* metadata;  ///< It may be null.
};

/// Does the work of the public `encode` of many pictures.
std::vector<Blob> encode_batch(std::span<const PictureToEncode> pictures, FileFormat format,
                               const SaveOptions& options);

/// The picture as a checked view. A video frame becomes RGB, which `holder` then owns.
View picture_to_write(const View& image, Image& holder);
Layout layout_to_write(const Image& image);

}  // namespace pixfuse::detail::io
