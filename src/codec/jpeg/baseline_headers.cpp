#include "codec/jpeg/baseline_headers.hpp"

#include <initializer_list>
#include <utility>

#include "codec/jpeg/zigzag.hpp"

namespace pixfuse::detail::io::jpeg {

namespace {

constexpr int quantisation_marker = 0xdb;
constexpr int baseline_frame_marker = 0xc0;
constexpr int huffman_marker = 0xc4;
constexpr int scan_marker = 0xda;

class SegmentList {
 public:
  void start(int marker, int data_bytes) {
    add({0xff, marker, (data_bytes + 2) >> 8, data_bytes + 2});
  }
  /// Adds the low byte of each value.
  void add(std::initializer_list<int> values) {
    for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  }

  Blob bytes;
};

}  // namespace

Blob baseline_headers(const jpeg_compress_struct& state, const HuffmanTables& tables) {
  const std::span parts(state.comp_info, static_cast<std::size_t>(state.num_components));
  SegmentList list;
  std::array<bool, NUM_QUANT_TBLS> is_written{};
  for (const jpeg_component_info& part : parts) {
    if (std::exchange(is_written.at(part.quant_tbl_no), true)) continue;
    list.start(quantisation_marker, 1 + DCTSIZE2);
    list.add({part.quant_tbl_no});
    for (const int place : zigzag_order)
      list.add({state.quant_tbl_ptrs[part.quant_tbl_no]->quantval[place]});
  }

  const auto width = static_cast<int>(state.image_width);
  const auto height = static_cast<int>(state.image_height);
  list.start(baseline_frame_marker, 6 + 3 * state.num_components);
  list.add({8, height >> 8, height, width >> 8, width, state.num_components});
  for (const jpeg_component_info& part : parts)
    list.add({part.component_id, part.h_samp_factor << 4 | part.v_samp_factor, part.quant_tbl_no});

  for (int i = 0; i < (parts.size() == 1 ? 2 : 4); ++i) {
    const HuffmanTable& table = tables.at(i);
    list.start(huffman_marker, 17 + symbol_count(table));
    list.add({i % 2 << 4 | i / 2});
    append(list.bytes, table.counts);
    append(list.bytes, Bytes(table.symbols).first(symbol_count(table)));
  }

  list.start(scan_marker, 4 + 2 * state.num_components);
  list.add({state.num_components});
  for (const jpeg_component_info& part : parts)
    list.add({part.component_id, part.dc_tbl_no << 4 | part.ac_tbl_no});
  list.add({0, DCTSIZE2 - 1, 0});
  return std::move(list.bytes);
}

}  // namespace pixfuse::detail::io::jpeg
