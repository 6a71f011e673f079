#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// The most samples that `add_block` takes at once.
inline constexpr std::size_t most_block_samples = 1 << 11;

/// Adds one channel's samples to its cells, which are its 64-bit totals, for any statistic but a
/// histogram. A count, a minimum or a maximum takes only the first cell. `math::Cells` lays out the
/// cells of the other statistics.
void add_block(math::Statistic statistic, Sample type, const std::byte* samples, std::size_t count,
               math::i64* cells);

}  // namespace pixfuse::detail::cpu
