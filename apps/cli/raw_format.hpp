#pragma once

// The formats of raw frames. In a stream, rows are packed, the top row comes first, and nothing
// separates frames.

#include <cstdint>
#include <string>

#include <pixfuse/pixfuse.hpp>

namespace cli {

struct RawFormat {
  pixfuse::Format format;
  pixfuse::Layout layout = pixfuse::Layout::interleaved;
  /// Whether this is a YUV format whose name, such as `nv12`, doesn't give its matrix and range.
  bool is_bare = false;

  /// Returns this format, with a matrix and range if it lacks them. They are those of `source` if
  /// that is YUV, and otherwise those that players assume for this height.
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

/// Parses a format's name, pixfuse's or FFmpeg's. Errors name the `option` that it was given to.
RawFormat parse_raw_format(const std::string& text, const char* option);

/// Parses the value of `--raw`, such as 1920x1080:rgb8.
RawShape parse_raw_shape(const std::string& text, std::uint64_t max_pixels);

}  // namespace cli
