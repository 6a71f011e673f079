#pragma once

#include <cstdint>
#include <span>

#include "codec/jpeg/gpu/decode_kernel_records.hpp"
#include "codec/jpeg/huffman_tables.hpp"

namespace pixfuse::detail::io::jpeg {

/// Walks again each piece whose entry state isn't the exit state of the piece before, in order, so
/// that all the states become the true ones. `scan` and `bytes` are in host memory, and `scan`
/// needn't have its lookup tables.
///
/// A wrong guess never falls into step where the scan repeats itself, as it does for a flat area.
/// Such pieces can only be walked one after another, which a CPU does many times as fast as a GPU.
void settle_states(const HuffmanTable* tables, math::jpeg::Scan scan, const std::uint8_t* bytes,
                   std::span<kernels::jpeg::Piece> pieces);

}  // namespace pixfuse::detail::io::jpeg
