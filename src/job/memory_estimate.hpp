#pragma once

// Whether a job from file to file can go through in strips, and the memory that it needs.

#include <pixfuse/pipeline.hpp>

#include "codec/codec.hpp"
#include "ir/plan.hpp"

namespace pixfuse::detail::io {

struct FileJobShape {
  const Pipeline& pipeline;
  const Plan& plan;
  const Reader* reader;  ///< Null if a source step makes the picture.
  const Codec& output;
  const RunOptions& running;
  const SaveOptions& saving;
  bool looks_at_colors;  ///< As `SavePlan::looks_at_colors`.
};

/// Why the picture must be held whole, or nothing if it needn't be.
std::string_view obstacle_to_strips(const FileJobShape& job);

MemoryNeed memory_need_of(const FileJobShape& job, bool writes_to_pipe);

}  // namespace pixfuse::detail::io
