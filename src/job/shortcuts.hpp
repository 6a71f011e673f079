#pragma once

#include <pixfuse/run_file.hpp>

#include "codec/reader.hpp"

namespace pixfuse::detail::io {

struct Shortcuts {
  Pipeline rest;  ///< The steps that remain.
  /// What the reader divides the size by, if that takes the place of a whole step. Otherwise 1.
  int dropped_shrinking = 1;
};

/// Has a reader that hasn't begun do what it can of the first steps: shrink for a thumbnail, and in
/// a draft shrink for a resize and leave out colour too.
Shortcuts take_shortcuts(Reader& reader, const Pipeline& pipeline, const RunFileOptions& options);

}  // namespace pixfuse::detail::io
