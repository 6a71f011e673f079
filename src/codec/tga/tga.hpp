#pragma once

// What reading and writing a TGA share.

#include <memory>

#include "codec/writer.hpp"

namespace pixfuse::detail::io::tga {

inline constexpr std::size_t header_bytes = 18;
inline constexpr unsigned longest_run = 128;

enum Kind : unsigned { mapped = 1, true_color = 2, monochrome = 3, run_length_bit = 8 };
enum Descriptor : unsigned { alpha_bits = 0x0f, right_first = 0x10, top_first = 0x20 };

std::unique_ptr<Writer> open_writer(const Destination& destination);

}  // namespace pixfuse::detail::io::tga
