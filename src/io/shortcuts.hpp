#pragma once

#include <pixfuse/run_file.hpp>

#include "io/reader.hpp"

namespace pixfuse::detail::io {

/// Has a reader that hasn't begun do what it can of the first steps: shrink for a thumbnail, and in
/// a draft shrink for a resize and leave out colour too. Returns the steps that remain.
Pipeline take_shortcuts(Reader& reader, const Pipeline& pipeline, const RunFileOptions& options);

}  // namespace pixfuse::detail::io
