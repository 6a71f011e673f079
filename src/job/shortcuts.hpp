#pragma once

#include <pixfuse/run_file.hpp>

#include "codec/reader.hpp"

namespace pixfuse::detail::io {

/// What is left of a pipeline once the reader has taken over some of its work.
struct Shortcuts {
  Pipeline rest;  ///< The steps that remain.
  /// The factor by which the reader shrinks the picture, if that replaces a whole step. Otherwise
  /// 1.
  int dropped_shrinking = 1;
};

/// Has the reader do what it can of the first steps while it decodes. It may shrink the picture for
/// `thumbnail`. With the `draft` option, it may also shrink for `resize`, and leave out colour for
/// `gray`. The reader must not have begun.
Shortcuts take_shortcuts(Reader& reader, const Pipeline& pipeline, const RunFileOptions& options);

}  // namespace pixfuse::detail::io
