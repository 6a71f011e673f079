#include "codec/jpeg/cpu/code_lookup.hpp"

#include <algorithm>
#include <bit>

namespace pixfuse::detail::io::jpeg {

using math::jpeg::Symbol;

CodeLookup::CodeLookup(const HuffmanTable& table, bool is_ac) {
  const math::u8* symbol = table.symbols;
  for (int length = 1; length <= 16; ++length) {
    for (int i = 0; i < table.counts[length - 1]; ++i, ++symbol) {
      const int size = *symbol & 15;
      const int run = *symbol >> 4;
      const int passed = !is_ac ? 1 : size > 0 || run == 15 ? run + 1 : Symbol::end_of_block;
      const CodeMeaning meaning{static_cast<std::uint8_t>(length + size),
                                static_cast<std::uint8_t>(passed),
                                static_cast<std::uint16_t>((1 << size) - 1)};
      if (length > short_bits) {
        long_codes_.insert(long_codes_.end(), 1 << (16 - length), meaning);
        continue;
      }
      std::fill_n(&short_codes_[first_long_ >> (16 - short_bits)], 1 << (short_bits - length),
                  meaning);
      first_long_ += 1 << (16 - length);
    }
  }
  if (is_ac) find_runs();
}

void CodeLookup::find_runs() {
  for (std::size_t bits = 0; bits < runs_.size(); ++bits) {
    CodeMeaning run = short_codes_[bits];
    while (run.bits != 0 && run.bits < short_bits && run.passed <= most_passed_within_run) {
      const CodeMeaning next = short_codes_[(bits << run.bits) % runs_.size()];
      // The next code must lie within the known bits, though its value needn't.
      if (next.bits == 0 ||
          run.bits + next.bits - static_cast<int>(std::bit_width(next.mask)) > short_bits)
        break;
      run.bits += next.bits;
      run.passed += next.passed;
    }
    runs_[bits] = run;
  }
}

}  // namespace pixfuse::detail::io::jpeg
