#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codec/jpeg/gpu/huffman_math.hpp"

namespace pixfuse::detail::io::jpeg {

using math::jpeg::HuffmanTable;

/// Luma's DC and AC tables, and then chroma's.
using HuffmanTables = std::array<HuffmanTable, math::jpeg::table_count>;

/// The tables of the standard's Annex K, which also serve a file that has none of its own.
const HuffmanTables& standard_tables();

int symbol_count(const HuffmanTable& table);

/// Whether libjpeg accepts the table: its codes fit their lengths, none is all ones, and a DC
/// table's symbols are below 16.
bool is_valid(const HuffmanTable& table, bool is_ac);

/// Sets the word of each of a valid table's symbols to its code times 256, plus the code's length.
void assign_codes(const HuffmanTable& table, std::span<std::uint32_t> words);

/// The table that libjpeg makes for symbols that occur so often. At least one count isn't 0.
HuffmanTable optimal_table(std::span<const std::uint32_t> counts);

}  // namespace pixfuse::detail::io::jpeg
