#pragma once

#include <string>
#include <vector>

#include "io/adapt.hpp"
#include "io/codec.hpp"

namespace pixfuse::detail::io {

/// Writes a picture of any format and layout, fitting it and its metadata to what the file holds.
class Saver {
 public:
  /// `metadata` is the picture's own, which the options may replace. A planar layout is kept where
  /// the file can hold it. Such a picture must be given to `write`, as must any for a codec that
  /// writes bottom up.
  Saver(Output& output, std::int32_t width, std::int32_t height, Format format, Layout layout,
        const Metadata& metadata, const Codec& codec, const SaveOptions& options,
        cuda::Nvjpeg* nvjpeg = nullptr);

  /// The format to give rows in, if it costs nothing to make: the picture's, or one that holds it.
  [[nodiscard]] Format best_format() const {
    return adapter_.changes().empty() ? to_.format : format_;
  }
  /// The rows that `prepare` should be given at a time. Any multiple will do.
  [[nodiscard]] std::int32_t band_rows() const;

  /// Takes the whole picture, as a checked view.
  void write(const View& picture) const;
  /// Takes a band as `Writer::prepare` does. Unless `y` is 0, `rows` starts with the row
  /// above it. The caller keeps `scratch` for one thread's use.
  [[nodiscard]] cpu::LastStep prepare(View rows, std::int32_t y, ScratchImage& scratch) const;
  /// Ends the file, and gives the warning if anything was lost.
  void finish();

 private:
  [[nodiscard]] bool is_as_stored(const View& rows) const;
  void write_from_gpu(const View& picture) const;
  void write_rows(const View& picture) const;

  const Codec& codec_;
  Format format_;
  int planes_;  // They are written as one tall gray picture.
  Metadata metadata_;
  Destination to_;
  Adapter adapter_;
  std::vector<std::string> changes_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace pixfuse::detail::io
