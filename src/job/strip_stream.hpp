#pragma once

#include <filesystem>

#include <pixfuse/pipeline.hpp>

#include "codec/reader.hpp"
#include "job/save/saver.hpp"

namespace pixfuse::detail::io {

/// Sums over the threads.
struct StripTimes {
  double decode_ms = 0;
  double encode_ms = 0;
};

/// Passes an upright picture's rows from the reader, whose file is `path`, through the pipeline on
/// the CPU, to the saver. An output row may depend only on the rows within `halo` of it.
StripTimes stream_strips(Reader& reader, const std::filesystem::path& path,
                         const Pipeline& pipeline, std::int64_t halo, const RunOptions& options,
                         const Saver& saver);

}  // namespace pixfuse::detail::io
