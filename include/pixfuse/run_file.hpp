#pragma once

#include <cstdint>
#include <filesystem>

#include <pixfuse/export.hpp>
#include <pixfuse/io.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

struct RunFileOptions {
  LoadOptions load = {};
  RunOptions run = {};
  /// Without a format, the output's extension decides; with no extension either, the input's
  /// format.
  SaveOptions save = {};
  /// Whether the output has the input's format, whatever its name and the options say. It is then
  /// compressed if the input is, and a PBM whose result has grays becomes a PGM.
  bool keep_format = false;
  /// Lets a JPEG's decoder do the first steps, where they are `resize`, `thumbnail` or `gray`. That
  /// is faster, and the bytes differ a little from those that `load` would lead to.
  bool draft = false;
};

struct RunFileResult {
  /// The pipeline's result, before it is adapted to the file.
  std::int32_t width = 0;
  std::int32_t height = 0;
  Format format = {};
  /// Where strips go through on several threads, these and the pipeline's time are sums over them.
  double decode_ms = 0;
  double encode_ms = 0;
};

/// Writes the file that `save(pipeline(load(input)), output)` would. Where it can, it passes strips
/// of rows from one file to the other, which is faster and doesn't hold the picture. The two paths
/// may be the same, if nothing in the file is lost by that. A file whose pages or bands of data
/// would be left out is refused, unless `load.page` chooses one. The input may be empty if the
/// pipeline needs none, and the format is then PNG by default. Unlike `save`, it doesn't undo the
/// step `premultiply`.
PIXFUSE_API RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                                   const std::filesystem::path& output,
                                   const RunFileOptions& options = {});

}  // namespace pixfuse
