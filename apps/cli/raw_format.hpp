#pragma once

// How raw frames lie in a stream: packed rows, top row first, with nothing between frames.

#include <cstdint>
#include <string>

#include <pixfuse/pixfuse.hpp>

namespace cli {

struct RawFormat {
  pixfuse::Format format;
  pixfuse::Layout layout = pixfuse::Layout::interleaved;
  /// Whether it is video whose name doesn't give its coding.
  bool is_bare = false;

  /// With a coding: that of `source` if that is video, and else what players assume of the height.
  [[nodiscard]] RawFormat settled(std::int32_t height, pixfuse::Format source = {}) const;

  friend bool operator==(const RawFormat&, const RawFormat&) = default;
};

struct RawShape {
  std::int32_t width = 0;
  std::int32_t height = 0;
  RawFormat pixels;

  [[nodiscard]] pixfuse::Image make_frame() const {
    return {width, height, pixels.format, pixfuse::cpu(), pixels.layout};
  }
};

/// Takes pixfuse's names and FFmpeg's. An error names the `option`.
RawFormat parse_raw_format(const std::string& text, const char* option);

/// What `--raw` was given.
RawShape parse_raw_shape(const std::string& text, std::uint64_t max_pixels);

}  // namespace cli
