#pragma once

#include <functional>
#include <span>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace bench {

using JpegFile = std::vector<std::byte>;

// Each of these returns NVIDIA's nvJPEG's ways of doing some work, from host bytes to RGB on the
// GPU or back. A way waits for the GPU. Its buffers are allocated beforehand.

/// The ways that this GPU has to decode the files into images that have their sizes.
std::vector<std::function<void()>> nvjpeg_decodings(std::span<const JpegFile> files,
                                                    std::span<pixfuse::Image> images);
/// Encodes each image at quality 90, as 4:2:0 with the standard tables.
std::function<void()> nvjpeg_encoding(std::span<pixfuse::Image> images);

}  // namespace bench
