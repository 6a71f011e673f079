#pragma once

#include <filesystem>

#include <pixfuse/pipeline.hpp>

#include "job/region_reader.hpp"
#include "job/save/saver.hpp"
#include "job/strip_layout.hpp"

namespace pixfuse::detail::io {

/// The time that a stream of strips took outside the pipeline, summed over its threads.
struct StripTimes {
  double decode_ms = 0;
  double encode_ms = 0;
};

/// Where a stream's rows come from: an upright picture's file. `reader` is null if a source step
/// makes the picture.
struct StripSource {
  Reader* reader;
  const std::filesystem::path& path;  ///< What errors call the file.
};

/// Runs a binding on the CPU, a strip at a time, as its input's rows are read. If the layout holds
/// the result, the binding's result must have memory, and `saver` is unused. Otherwise each strip
/// goes to the saver. The caller finishes the reader and the saver.
StripTimes stream_strips(const StripSource& source, Binding binding, const StripLayout& layout,
                         const RunOptions& options, const Saver* saver);

}  // namespace pixfuse::detail::io
