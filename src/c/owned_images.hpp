#pragma once

// C's functions take views, so an owned image's metadata is found by where a view's pixels lie.

#include <memory>

#include <pixfuse/pixfuse.h>
#include <pixfuse/pipeline.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): C's name.
struct pxf_image {
  explicit pxf_image(pixfuse::Image&& pixels);
  pxf_image(const pxf_image&) = delete;
  pxf_image& operator=(const pxf_image&) = delete;
  ~pxf_image();

  pixfuse::Image image;  ///< Its metadata is kept apart, for `metadata_of`.
  pxf_view view;
};

namespace pixfuse::detail::c {

/// That of the owned image that the view shows, in whole or in part. Null if there is none.
std::shared_ptr<const Metadata> metadata_of(const View& view);

/// Gives the metadata to the owned image that the view shows whole, if there is one.
void set_metadata(const View& view, Metadata metadata);

/// For a run that passes no metadata on: records, in an owned output, whether it is given s16 with
/// the levels of 8 bits.
void note_levels(const Pipeline& pipeline, const View& input, const View& output,
                 const RunOptions& options);

}  // namespace pixfuse::detail::c
