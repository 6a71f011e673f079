#pragma once

#include <string_view>

#include <pixfuse/pipeline.hpp>

#include "codec/codec.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::io {

// Whether a job from file to file can go through in strips, and the memory that it needs.

/// What is known of a job once the input's header has been read.
struct FileJobShape {
  const Binding& sizing;  ///< The pipeline, bound to the input's size but to no pixels.
  const Reader* reader;   ///< Null if the job has no input file.
  const Codec& output;
  const RunOptions& running;
  const SaveOptions& saving;
  bool looks_at_colors;  ///< The value of `SavePlan::looks_at_colors`.
};

/// Why the input and the result must both be held, or nothing if they can pass in strips.
std::string_view obstacle_to_strips(const FileJobShape& job);

/// Why the output file takes only a whole picture, or nothing if it takes strips.
std::string_view obstacle_to_writing_strips(const FileJobShape& job);

/// Estimates the job's memory in all, and gives the reason for the largest part of it.
MemoryNeed memory_need_of(const FileJobShape& job, bool writes_to_pipe);

}  // namespace pixfuse::detail::io
