#include "codec/jpeg/huffman_tables.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "codec/jpeg/jpeg.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

constexpr int longest_code = 16;

// The length of each symbol's Huffman code, by the standard's procedure K.1. Of equally rare trees,
// the one with the highest symbol is taken first. A symbol that doesn't occur gets the length 0.
std::vector<int> code_lengths(std::span<const std::uint64_t> counts) {
  struct Tree {
    std::uint64_t count;
    std::size_t symbol;
  };
  const auto is_later = [](const Tree& a, const Tree& b) {
    return a.count != b.count ? a.count > b.count : a.symbol < b.symbol;
  };
  std::vector<Tree> heap;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) heap.push_back({counts[symbol], symbol});
  }
  std::ranges::make_heap(heap, is_later);
  const auto take_rarest = [&] {
    std::ranges::pop_heap(heap, is_later);
    const Tree tree = heap.back();
    heap.pop_back();
    return tree;
  };
  std::vector<int> lengths(counts.size());
  // Each tree's symbols form a circular list, so swapping two links joins two trees.
  std::vector<std::size_t> next(counts.size());
  std::iota(next.begin(), next.end(), 0);
  while (heap.size() > 1) {
    const Tree first = take_rarest();
    const Tree second = take_rarest();
    std::swap(next[first.symbol], next[second.symbol]);
    ++lengths[first.symbol];
    for (std::size_t other = next[first.symbol]; other != first.symbol; other = next[other])
      ++lengths[other];
    heap.push_back({first.count + second.count, first.symbol});
    std::ranges::push_heap(heap, is_later);
  }
  return lengths;
}

}  // namespace

const HuffmanTables& standard_tables() {
  static const HuffmanTables tables = [] {
    Library<jpeg_compress_struct> library(nullptr);
    jpeg_compress_struct& state = library.state;
    library.call([&] {
      jpeg_create_compress(&state);
      state.in_color_space = JCS_RGB;
      jpeg_set_defaults(&state);
    });
    return HuffmanTables{table_of(*state.dc_huff_tbl_ptrs[0]), table_of(*state.ac_huff_tbl_ptrs[0]),
                         table_of(*state.dc_huff_tbl_ptrs[1]),
                         table_of(*state.ac_huff_tbl_ptrs[1])};
  }();
  return tables;
}

int symbol_count(const HuffmanTable& table) {
  return std::accumulate(std::begin(table.counts), std::end(table.counts), 0);
}

bool is_valid(const HuffmanTable& table, bool is_ac) {
  int codes = 0;
  for (const int count : table.counts) codes = 2 * codes + count;
  const int symbols = symbol_count(table);
  return codes < 1 << longest_code && symbols <= 256 &&
         (is_ac || std::all_of(table.symbols, table.symbols + symbols,
                               [](int symbol) { return symbol < 16; }));
}

void assign_codes(const HuffmanTable& table, std::span<std::uint32_t> words) {
  const std::uint8_t* symbol = table.symbols;
  std::uint32_t code = 0;
  for (int length = 1; length <= longest_code; ++length, code *= 2) {
    for (int i = 0; i < table.counts[length - 1]; ++i) words[*symbol++] = code++ << 8 | length;
  }
}

HuffmanTable optimal_table(std::span<const std::uint32_t> counts) {
  // One more symbol, the rarest, takes the code of all ones, which no real symbol may have.
  std::vector<std::uint64_t> all(counts.begin(), counts.end());
  all.push_back(1);
  const std::vector<int> lengths = code_lengths(all);
  std::vector<int> of_length(std::max(std::ranges::max(lengths), longest_code) + 1);
  for (const int length : lengths) ++of_length[length];

  // Procedure K.3: two codes that are too long give way to one a bit shorter, and to a sibling of
  // the longest code that is shorter still.
  for (std::size_t length = of_length.size() - 1; length > longest_code; --length) {
    for (; of_length[length] > 0; of_length[length] -= 2) {
      std::size_t shorter = length - 2;
      while (of_length[shorter] == 0) --shorter;
      ++of_length[length - 1];
      --of_length[shorter];
      of_length[shorter + 1] += 2;
    }
  }
  int longest = longest_code;
  while (of_length[longest] == 0) --longest;
  --of_length[longest];

  HuffmanTable table{};
  std::copy_n(of_length.begin() + 1, longest_code, table.counts);
  std::vector<std::pair<int, std::uint8_t>> by_length;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (lengths[symbol] > 0)
      by_length.emplace_back(lengths[symbol], static_cast<std::uint8_t>(symbol));
  }
  std::ranges::sort(by_length);
  std::ranges::transform(by_length, table.symbols, [](const auto& code) { return code.second; });
  return table;
}

}  // namespace pixfuse::detail::io::jpeg
