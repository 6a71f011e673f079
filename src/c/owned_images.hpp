#pragma once

// The C functions take views, which have no metadata. So each pxf_image is registered by its
// address, and a view's metadata is found by looking up the address of its pixels.

#include <memory>

#include <pixfuse/pixfuse.h>
#include <pixfuse/pipeline.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): C's name.
struct pxf_image {
  explicit pxf_image(pixfuse::Image&& pixels);
  pxf_image(const pxf_image&) = delete;
  pxf_image& operator=(const pxf_image&) = delete;
  ~pxf_image();

  pixfuse::Image image;  ///< Its metadata is moved to the registry; use `metadata_of`.
  pxf_view view;
};

namespace pixfuse::detail::c {

/// Returns the metadata of the pxf_image that the view shows, updated as for a crop if the view
/// shows only a part. Returns null if there is no such image, or if it has no metadata.
std::shared_ptr<const Metadata> metadata_of(const View& view);

/// Sets the metadata of the pxf_image that the view shows. Does nothing unless the view shows the
/// whole of one.
void set_metadata(const View& view, Metadata metadata);

/// If `output` is a pxf_image with s16 samples, records whether the run leaves them on the 8-bit
/// scale (see `Metadata::has_8_bit_levels`). Call it for runs that pass no other metadata on.
void note_levels(const Pipeline& pipeline, const View& input, const View& output,
                 const RunOptions& options);

}  // namespace pixfuse::detail::c
