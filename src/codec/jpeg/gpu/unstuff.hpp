#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/bytes.hpp"

namespace pixfuse::detail::io::jpeg {

struct UnstuffedScan {
  std::size_t stored_bytes;  ///< The scan's size in its file, up to the marker that ends it.
  std::size_t size_bytes;
};

/// Copies the scan that starts `rest`, without its stuffed zeros and restart markers, and notes the
/// bit at which each restart interval ends. `to` has room for all of `rest`, which is below 2^29
/// bytes. Returns nothing if an interval is missing or empty, or a marker is out of order.
std::optional<UnstuffedScan> unstuff(Bytes rest, std::uint8_t* to,
                                     std::span<std::uint32_t> interval_ends);

}  // namespace pixfuse::detail::io::jpeg
