#include "codec/jpeg/gpu/settle_states.hpp"

#include <vector>

namespace pixfuse::detail::io::jpeg {

void settle_states(const HuffmanTable* tables, math::jpeg::Scan scan, const std::uint8_t* bytes,
                   std::span<kernels::jpeg::Piece> pieces) {
  std::vector<math::u16> lookups;
  lookups.reserve(std::size_t{math::jpeg::table_count} * math::jpeg::lookup_entries);
  for (int table = 0; table < math::jpeg::table_count; ++table) {
    for (int entry = 0; entry < math::jpeg::lookup_entries; ++entry)
      lookups.push_back(math::jpeg::lookup_entry(tables[table], table % 2 != 0, entry));
  }
  scan.lookups = lookups.data();
  for (math::u32 i = 1; i < pieces.size(); ++i) {
    kernels::jpeg::Piece& piece = pieces[i];
    if (piece.entry == pieces[i - 1].exit) continue;
    piece.entry = pieces[i - 1].exit;
    const auto word = [first =
                           bytes + std::size_t{4} * math::jpeg::piece_words * i](math::u32 index) {
      const std::uint8_t* const own = first + std::size_t{4} * index;
      return math::u32{own[0]} << 24 | own[1] << 16 | own[2] << 8 | own[3];
    };
    math::jpeg::NoVisitor visitor;
    const math::jpeg::Cursor end = math::jpeg::walk_piece(scan, word, i, piece.entry, visitor);
    piece.exit = end.state_past((i + 1) * math::jpeg::piece_bits);
    piece.blocks = static_cast<math::u16>(end.finished);
  }
}

}  // namespace pixfuse::detail::io::jpeg
